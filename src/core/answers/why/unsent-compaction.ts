/** A compaction that no call has followed yet: no request shows its effect, so that is worked out from its event. */
import { piecesOf } from '../../accounting/rows/layouts.ts';
import type { Piece } from '../../accounting/rows/pieces.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import { MAIN_LANE } from '../../log/events.ts';
import type { CallRecord } from '../../session/records.ts';
import type { Sightings } from './sightings.ts';

const COUNTED = new Set(['user', 'assistant', 'results']);

export interface UnsentCompaction {
  seq: number;
  /** The phrase is in the summary, or in something that the summary does not replace. */
  keepsPhrase: boolean;
  /** Only the provider can read the summary. */
  isSealed: boolean;
}

/** `last` is the latest step of its conversation. */
export function compactionAfter(seen: Sightings, last: CallRecord): UnsentCompaction | undefined {
  const { index } = seen;
  const compactions = index
    .eventsOf('context.compacted')
    .filter(
      (event) => event.seq > last.seq && (event.lane ?? MAIN_LANE) === last.lane && index.branches.includes(event),
    );
  const latest = compactions.at(-1);
  if (!latest) return undefined;

  const replaced = sumOf(compactions, ({ replacedMessages }) => replacedMessages);
  const pieces = piecesOf(index, last);
  // A compaction in the model's own node is logged after the call that already carried its summary.
  const isCarried = ({ band, text }: Piece) => band === 'summary' && text.includes(index.readText(latest.summary));
  if (latest.by === undefined && pieces.some(isCarried)) return undefined;
  // A log's counts leave out what the program wrote for itself.
  const messages = messagesOf(pieces.filter(({ band }) => !last.reader.isAgentLog || COUNTED.has(band)));
  // Beside an encrypted summary, a provider keeps the user's messages and not the latest ones.
  const prompts = messages.filter(([first]) => first?.band === 'user');
  const left = latest.sealed
    ? prompts.slice(Math.max(0, prompts.length - latest.keptMessages))
    : messages.slice(replaced);
  const kept = [...pieces.filter(({ kind }) => kind !== 'message'), ...left.flat()];
  const keepsAnswer = !latest.sealed && replaced <= messages.length;
  const sighting =
    seen.inText(latest.summary.hash, () => index.readText(latest.summary)) ??
    kept.find((piece) => seen.inPiece(piece)) ??
    (keepsAnswer ? seen.inAnswer(last) : undefined);
  return { seq: latest.seq, keepsPhrase: sighting !== undefined, isSealed: latest.sealed === true };
}

/** As the harness counts them: all parts of one answer are one message, and an earlier summary is none. */
function messagesOf(pieces: Piece[]): Piece[][] {
  const messages: Piece[][] = [];
  for (const piece of pieces) {
    if (piece.kind !== 'message' || piece.band === 'summary') continue;
    const open = messages.at(-1);
    if (piece.band === 'assistant' && open?.[0]?.band === 'assistant') open.push(piece);
    else messages.push([piece]);
  }
  return messages;
}
