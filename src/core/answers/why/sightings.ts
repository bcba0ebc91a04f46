import { layoutOf } from '../../accounting/rows/layouts.ts';
import type { Piece } from '../../accounting/rows/pieces.ts';
import { Memo } from '../../session/memo.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { type Excerpt, type Finder, finderOf } from './phrase.ts';

export interface Sighting {
  piece: Piece;
  excerpt: Excerpt;
}

const latest = new Memo<SessionIndex, Sightings>();

/** Where one phrase stands in a session. Each distinct text is searched once, however many calls carry it. */
export class Sightings {
  readonly index: SessionIndex;
  readonly find: Finder;
  private readonly pieces = new Map<Piece, Sighting | undefined>();
  private readonly requests = new Memo<CallRecord, Sighting | undefined>();
  private readonly texts = new Map<unknown, Excerpt | undefined>();

  constructor(index: SessionIndex, phrase: string) {
    this.index = index;
    this.find = finderOf(phrase);
  }

  /** The last phrase is remembered, since a panel asks for it again on every event. */
  static of(index: SessionIndex, phrase: string): Sightings {
    return latest.get(index, () => new Sightings(index, phrase), phrase);
  }

  /** The first row of the call's context that holds the phrase. */
  inRequest(call: CallRecord): Sighting | undefined {
    const layout = layoutOf(this.index, call);
    const first = () => {
      const slot = layout.slots.find(({ piece }) => this.inPiece(piece));
      return slot && this.inPiece(slot.piece);
    };
    return this.requests.get(call, first, layout);
  }

  inAnswer({ response, exchange }: CallRecord): Excerpt | undefined {
    const read = () => [response.text, ...response.toolCalls.map((tool) => JSON.stringify(tool.arguments))].join('\n');
    return exchange.end ? this.inText(response, read) : this.find(read());
  }

  holds(call: CallRecord): boolean {
    return (this.inRequest(call) ?? this.inAnswer(call)) !== undefined;
  }

  /** `key` names a text that does not change. */
  inText(key: unknown, read: () => string): Excerpt | undefined {
    if (!this.texts.has(key)) this.texts.set(key, this.find(read()));
    return this.texts.get(key);
  }

  inPiece(piece: Piece): Sighting | undefined {
    if (!this.pieces.has(piece)) {
      // The text of these is our own description, and was not sent.
      const isOurs = piece.kind === 'overhead' || piece.source?.type === 'media';
      const excerpt = isOurs ? undefined : this.find(piece.text);
      this.pieces.set(piece, excerpt && { piece, excerpt });
    }
    return this.pieces.get(piece);
  }
}
