/** What a breakpoint says, and whether a call that the debugger holds meets it. */
import { chargeOf, chargesOf, sumCharges } from '../accounting/bill/cost.ts';
import { cacheBreakOf } from '../accounting/cache/cache-break.ts';
import { layoutOf } from '../accounting/rows/layouts.ts';
import { loopsOf } from '../answers/findings/loops.ts';
import { Sightings } from '../answers/why/sightings.ts';
import { judge } from '../answers/why/verdict.ts';
import type { Side } from '../log/events.ts';
import { UserError } from '../log/user-error.ts';
import type { CallRecord } from '../session/records.ts';
import type { SessionIndex } from '../session/session-index.ts';
import { sideCallOf, stepBefore } from '../session/side-calls.ts';
import { clip, formatCost, formatCount, formatUsd } from '../text/format.ts';

export type Condition =
  | { type: 'call'; number: number }
  | { type: 'tool'; name: string }
  | { type: 'cost'; usd: number }
  | { type: 'input'; tokens: number }
  | { type: 'contains' | 'lost'; phrase: string }
  | { type: 'error' | 'cache-miss' | 'loop' };

const FORMS = {
  call: 'call 7',
  tool: 'tool write_file',
  cost: 'cost > 0.50',
  input: 'input > 100000',
  contains: 'contains "text"',
  lost: 'lost "text"',
};
const SCALES: Record<string, number> = { k: 1e3, m: 1e6 };
const PHRASE_CHARS = 60;

/** Throws a `UserError` that shows the form. */
export function parseBreakpoint(text: string): Condition {
  const [, word = '', rest = ''] = /^([a-z]*)\s*(.*)$/is.exec(text.trim()) ?? [];
  const type = word.toLowerCase();
  const condition = readCondition(type, rest);
  if (condition) return condition;
  const form = Object.entries(FORMS).find(([name]) => name === type)?.[1];
  throw new UserError('invalid', form ? `Write it as ${form}` : `Write one of: ${Object.values(FORMS).join(', ')}`);
}

function readCondition(type: string, rest: string): Condition | undefined {
  if (type === 'call') return /^[1-9]\d*$/.test(rest) ? { type, number: Number(rest) } : undefined;
  if (type === 'cost') {
    const usd = /^>\s*\$?(\d+\.?\d*|\.\d+)$/.exec(rest)?.[1];
    return usd === undefined ? undefined : { type, usd: Number(usd) };
  }
  if (type === 'input') {
    const [, count, scale = ''] = /^>\s*(\d[\d,_]*(?:\.\d+)?)([km]?)$/.exec(rest.toLowerCase()) ?? [];
    return count ? { type, tokens: Math.round(Number(count.replace(/[,_]/g, '')) * (SCALES[scale] ?? 1)) } : undefined;
  }
  const quoted = /^["“'](.*\S.*)["”']$/s.exec(rest)?.[1]?.replace(/\\(["'\\])/g, '$1');
  if (type === 'tool') return /^(?:[^\s"'*]+\*?|\*)$/.test(quoted ?? rest) ? { type, name: quoted ?? rest } : undefined;
  return quoted && (type === 'contains' || type === 'lost') ? { type, phrase: quoted } : undefined;
}

/** An answer that one of these must see is held back until it is whole. */
export function looksAtAnswers({ type }: Condition): boolean {
  return ['tool', 'cost', 'input', 'error', 'cache-miss'].includes(type);
}

/** Judges the calls of one run. */
export class BreakpointCheck {
  readonly #index: SessionIndex;
  readonly #warn: (message: string) => void;
  readonly #sightings = new Map<string, Sightings>();
  readonly #passedLimits = new Set<number>();

  constructor(index: SessionIndex, warn: (message: string) => void) {
    this.#index = index;
    this.#warn = warn;
  }

  /** A sentence on why the call stops here, or undefined. */
  reason(condition: Condition, call: CallRecord, side: Side): string | undefined {
    return (side === 'request' ? this.#atRequest(condition, call) : this.#atAnswer(condition, call)) || undefined;
  }

  #atRequest(condition: Condition, call: CallRecord): string | false | undefined {
    if (condition.type === 'call') return call.number === condition.number && `Call ${call.number} is about to be sent`;
    if (condition.type === 'input') {
      const { estimate } = layoutOf(this.#index, call);
      return estimate > condition.tokens && `The request has an estimated ${formatCount(estimate)} tokens`;
    }
    if (condition.type === 'loop') {
      const loop = loopsOf(this.#index).find((tools) => tools.at(-1)?.carried?.call === call);
      return loop && `${clip(loop[0]?.name ?? '')} has now given the same result ${loop.length} times`;
    }
    if (condition.type !== 'contains' && condition.type !== 'lost') return undefined;
    const seen = this.#sightings.get(condition.phrase) ?? new Sightings(this.#index, condition.phrase);
    this.#sightings.set(condition.phrase, seen);
    const phrase = `"${clip(condition.phrase, PHRASE_CHARS)}"`;
    if (condition.type === 'contains') return seen.inRequest(call) && `The request contains ${phrase}`;
    const holder = holderBefore(seen, call);
    return holder && `${phrase} was in call ${holder.number}, and is not in this request`;
  }

  #atAnswer(condition: Condition, call: CallRecord): string | false | undefined {
    const { response, exchange } = call;
    if (condition.type === 'tool') {
      const isNamed = (name: string) =>
        condition.name.endsWith('*') ? name.startsWith(condition.name.slice(0, -1)) : name === condition.name;
      const asked = response.toolCalls.find(({ name }) => isNamed(name));
      return asked && `The answer asks for ${clip(asked.name)}`;
    }
    if (condition.type === 'cost') return this.#passesCost(condition.usd, call);
    if (condition.type === 'input') {
      // Where the estimate was over the limit, the request has stopped already.
      const billed = response.usage?.input ?? 0;
      const wasMissed = billed > condition.tokens && layoutOf(this.#index, call).estimate <= condition.tokens;
      return wasMissed && `The request was billed as ${formatCount(billed)} tokens`;
    }
    if (condition.type === 'cache-miss') {
      const miss = cacheBreakOf(this.#index, call);
      return miss !== null && miss.lostTokens > 0 && `The cache missed. ${clip(miss.reason)}`;
    }
    if (condition.type !== 'error' || chargeOf(this.#index, exchange).state === 'done') return undefined;
    const status = exchange.http?.status ?? 0;
    const cause = clip(response.error ?? exchange.end?.error ?? 'the answer ended early');
    return `The call failed${status >= 300 ? ` with status ${status}` : ''}: ${cause}`;
  }

  #passesCost(limitUsd: number, call: CallRecord): string | false {
    if (this.#passedLimits.has(limitUsd)) return false;
    const { usd, model, usage } = chargeOf(this.#index, call.exchange);
    if (usd === null) {
      const cause = usage ? 'has no known price' : 'reported no usage';
      this.#warn(`A call to ${clip(model) || 'a model'} ${cause}, so a breakpoint on cost leaves it out.`);
    }
    const total = sumCharges(chargesOf(this.#index));
    if ((total.usd ?? 0) <= limitUsd) return false;
    this.#passedLimits.add(limitUsd);
    return `The run has cost ${formatCost(total)}, which is over ${formatUsd(limitUsd)}`;
  }
}

/** The last call to have a phrase that this one is the first to lack. */
function holderBefore(seen: Sightings, call: CallRecord): CallRecord | undefined {
  const { index } = seen;
  if (seen.inRequest(call) || sideCallOf(index, call)) return undefined;
  const { loss, cause } = judge(seen);
  if (loss?.call === call && cause === 'unseen') return undefined;
  const holder = loss?.call === call ? loss.holder : stepBefore(index, call);
  if (!holder || !seen.holds(holder)) return undefined;
  // What a person put into one request, the program never had to lose.
  const edit = holder.exchange.requestEdit;
  const wasLent = edit?.original && !edit.kept && seen.inRequest(holder) && !seen.find(index.readText(edit.original));
  return wasLent ? undefined : holder;
}
