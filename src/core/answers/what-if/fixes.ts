/** The change that answers each finding, with a size that suits the run. */
import { lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { possibleBreakOf } from '../../accounting/cache/cache-break.ts';
import { modelOf, priceOf } from '../../accounting/prices/prices.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import { windowOf } from '../../accounting/window.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import type { Finding } from '../findings/finding.ts';
import type { Changes, Fix } from './views.ts';
import { whatIfOf } from './what-if.ts';

const LEAST_CAP_TOKENS = 100;
const LEAST_COMPACT_TOKENS = 1000;
/** Room is left for the answer. */
const USABLE_WINDOW = 0.9;

/** Undefined where no change to the requests would help, as with an answer that was cut off. */
export function fixOf(index: SessionIndex, { kind, evidence }: Finding): Changes | undefined {
  switch (kind) {
    case 'unused-schemas':
      return { dropUnusedTools: true };
    case 'resent-results':
      return { capResults: capOf(index) };
    case 'broken-cache':
      return cacheFixOf(index, index.calls[(evidence[0]?.call ?? 0) - 1]);
    case 'duplicate-content':
    case 'repeated-requests':
    case 'repeated-tool-calls':
      return { dropRepeats: true };
    case 'full-window':
      return { compactAt: smallerSizeOf(index) };
    // This is what it would cost to remember.
    case 'forgetting':
      return { compactAt: largerSizeOf(index, 10) };
    default:
      return undefined;
  }
}

/** Each change but another model, with what it would save alone. */
export function fixesOf(index: SessionIndex): Fix[] {
  const all: Changes[] = [
    { cache: 'best' },
    { dropUnusedTools: true },
    { capResults: capOf(index) },
    { compactAt: smallerSizeOf(index) },
    { dropRepeats: true },
  ];
  return all.map((changes) => ({ changes, saving: whatIfOf(index, changes).saving }));
}

/** `call` is that of the costliest miss. No marks help a window that slides, or a change of model. */
function cacheFixOf(index: SessionIndex, call: CallRecord | undefined): Changes {
  const miss = call && possibleBreakOf(index, call);
  if (miss?.change === 'window') return { cache: 'best', compactAt: largerSizeOf(index, 3) };
  const both = miss?.cause === 'model' && call?.previous ? [call.previous, call] : [];
  const rateOf = (each: CallRecord) => priceOf(index, each)?.rates?.input ?? Infinity;
  const [cheaper] = both.filter((each) => rateOf(each) < Infinity).sort((a, b) => rateOf(a) - rateOf(b));
  return cheaper ? { model: modelOf(index, cheaper) } : { cache: 'best' };
}

/** At most half of the size of result on which the middle token was spent, as 1, 2 or 5 times a power of ten. */
function capOf(index: SessionIndex): number {
  const results = [...lifetimesOf(index).rows.values()].filter(({ band }) => band === 'results');
  let rest = sumOf(results, ({ all }) => all.tokens) / 2;
  const middle = results.sort((a, b) => a.sizeTokens - b.sizeTokens).find(({ all }) => (rest -= all.tokens) <= 0);
  const half = Math.max(LEAST_CAP_TOKENS, (middle?.sizeTokens ?? 0) / 2);
  const power = 10 ** Math.floor(Math.log10(half));
  return power * ([5, 2].find((digit) => digit * power <= half) ?? 1);
}

/** Halfway from the first request of the largest conversation to its largest. */
function smallerSizeOf(index: SessionIndex): number {
  const largest = largestOf(index);
  const first = index.calls.find((call) => call.lane === largest?.lane && inputOf(call) > 0);
  return roundSize((inputOf(first) + inputOf(largest)) / 2);
}

function largerSizeOf(index: SessionIndex, times: number): number {
  const largest = largestOf(index);
  const room = USABLE_WINDOW * ((largest && windowOf(index, largest)) ?? Infinity);
  return roundSize(Math.max(inputOf(largest), Math.min(times * inputOf(largest), room)));
}

function largestOf({ calls }: SessionIndex): CallRecord | undefined {
  return calls.reduce((most, call) => (inputOf(call) > inputOf(most) ? call : most), calls[0]);
}

function inputOf(call: CallRecord | undefined): number {
  return call?.response.usage?.input ?? 0;
}

function roundSize(tokens: number): number {
  return Math.max(LEAST_COMPACT_TOKENS, Number(tokens.toPrecision(2)));
}
