/** The edits that a person has kept for the rest of a run. Each is for the agent whose request it changed. */
import { ALIKE, likeness } from '../../core/accounting/rows/compare.ts';
import { repeatEdit } from '../../core/debug/kept-edit.ts';
import { readBody } from '../../core/debug/request-body.ts';
import type { JsonObject } from '../../core/log/events.ts';
import { messageOf } from '../../core/log/user-error.ts';
import type { CallRecord } from '../../core/session/records.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { bodyOf, type Draft } from './draft.ts';

interface Kept {
  call: CallRecord;
  /** The call that the person made it in. A log tells only that this was before `call`. */
  madeIn: number;
  before: JsonObject;
  edited: JsonObject;
}

export class KeptEdits {
  #edits: Kept[];

  constructor(edits: Kept[] = []) {
    this.#edits = edits;
  }

  /** Those that a stored run was still making at this call, as its log shows them. */
  static inLog(index: SessionIndex, number: number): KeptEdits {
    const repeats = index.eventsOf('debug.edited').filter(({ kept }) => kept);
    const made = new Map(repeats.map(({ exchange, body }) => [index.exchanges.get(exchange)?.call, body]));
    const edits: Kept[] = [];
    const lanes = new Set<string>();
    for (const call of index.calls.slice(0, number).reverse()) {
      const body = lanes.has(call.lane) ? undefined : made.get(call);
      lanes.add(call.lane);
      if (!body) continue;
      const before = bodyOf(index, call.exchange.requestEdit?.original);
      if (edits.some((kept) => isSameAgent(kept, call, before))) continue;
      edits.push({ call, madeIn: 0, before, edited: bodyOf(index, body) });
    }
    return new KeptEdits(edits);
  }

  get isEmpty(): boolean {
    return this.#edits.length === 0;
  }

  add({ call, arrived, request }: Draft): void {
    this.#edits.push({ call, madeIn: call.number, before: arrived, edited: request });
  }

  end({ keptFrom }: Draft): void {
    this.#edits = this.#edits.filter(({ call }) => !keptFrom.includes(call.number));
  }

  /** For a restart, which takes back the call itself and all that came after. */
  before(call: number): KeptEdits {
    return new KeptEdits(this.#edits.filter(({ madeIn }) => madeIn < call));
  }

  apply(draft: Draft, warn: (message: string) => void): void {
    for (const kept of this.#edits) {
      const { request } = draft;
      if (!isSameAgent(kept, draft.call, request)) continue;
      const name = `The edit that you kept in call ${kept.call.number}`;
      const { body, isWhole } = repeatEdit(kept.before, kept.edited, request);
      if (!isWhole) warn(`${name} changed something that the program no longer sends, so that part is gone too.`);
      if (kept.call.lane !== draft.call.lane) warn(`${name} is also made in other conversations of that agent.`);
      try {
        draft.repeatEdit(body);
        draft.keptFrom.push(kept.call.number);
      } catch (error) {
        warn(`${name} was left out of call ${draft.call.number}. ${messageOf(error)}`);
      }
    }
  }
}

/** The same conversation, or another under the same tools and much the same system prompt. */
function isSameAgent({ call: first, before }: Kept, call: CallRecord, body: JsonObject): boolean {
  if (first.reader.api !== call.reader.api) return false;
  const isInLane = first.lane === call.lane;
  // After a restart, a lane's id may be another agent's.
  for (let step = call.previous; isInLane && step; step = step.previous) if (step === first) return true;
  const [was, is] = [readBody(first, before), readBody(call, body)].map(({ system, tools }) => ({
    prompt: system.map(({ text }) => text).join(''),
    tools: tools.map(({ name }) => name).join(),
  }));
  if (!was || !is || (!isInLane && was.tools !== is.tools)) return false;
  return was.prompt === '' && is.prompt === '' ? isInLane || is.tools !== '' : likeness(was.prompt, is.prompt) >= ALIKE;
}
