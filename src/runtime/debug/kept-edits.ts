/** The edits that a person has kept for the rest of a run. Each is for the agent whose request it changed. */
import { repeatEdit } from '../../core/debug/kept-edit.ts';
import type { JsonObject } from '../../core/log/events.ts';
import { messageOf } from '../../core/log/user-error.ts';
import type { CallRecord } from '../../core/session/records.ts';
import type { Draft } from './draft.ts';

interface Kept {
  call: CallRecord;
  before: JsonObject;
  edited: JsonObject;
}

export class KeptEdits {
  readonly #edits: Kept[];

  constructor(edits: Kept[] = []) {
    this.#edits = edits;
  }

  get isEmpty(): boolean {
    return this.#edits.length === 0;
  }

  add({ call, arrived, request }: Draft): void {
    this.#edits.push({ call, before: arrived, edited: request });
  }

  /** For a restart, which takes back the call itself and all that came after. */
  before(call: number): KeptEdits {
    return new KeptEdits(this.#edits.filter((kept) => kept.call.number < call));
  }

  apply(draft: Draft, warn: (message: string) => void): void {
    for (const { call, before, edited } of this.#edits.filter((kept) => isSameAgent(kept.call, draft.call))) {
      const name = `The edit that you kept in call ${call.number}`;
      const { body, isWhole } = repeatEdit(before, edited, draft.request);
      if (!isWhole) warn(`${name} changed something that the program no longer sends, so that part is gone too.`);
      try {
        draft.repeatEdit(body);
      } catch (error) {
        warn(`${name} was left out of call ${draft.call.number}. ${messageOf(error)}`);
      }
    }
  }
}

function isSameAgent(kept: CallRecord, call: CallRecord): boolean {
  const [first, second] = [kept.wire?.speaker, call.wire?.speaker];
  const isAlike = first?.prompt === second?.prompt && first?.tools === second?.tools;
  return kept.reader.api === call.reader.api && (kept.lane === call.lane || isAlike);
}
