/** The change that answers each finding, with a size that suits the run. */
import { lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import type { Finding } from '../findings/finding.ts';
import type { Changes, Fix } from './views.ts';
import { whatIfOf } from './what-if.ts';

const LEAST_CAP_TOKENS = 100;
const LEAST_COMPACT_TOKENS = 1000;

/** Undefined where no change to the requests would help, as with an answer that was cut off. */
export function fixOf(index: SessionIndex, { kind }: Pick<Finding, 'kind' | 'id'>): Changes | undefined {
  switch (kind) {
    case 'unused-schemas':
      return { dropUnusedTools: true };
    case 'resent-results':
      return { capResults: capOf(index) };
    case 'broken-cache':
      return { cache: 'best' };
    case 'duplicate-content':
    case 'repeated-requests':
    case 'repeated-tool-calls':
      return { dropRepeats: true };
    case 'full-window':
      return { compactAt: smallerSizeOf(index) };
    // What it would cost to remember.
    case 'forgetting':
      return { compactAt: Math.max(LEAST_COMPACT_TOKENS, roundDown(4 * largestInputOf(index))) };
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

/** At most half of the size of result on which the middle token was spent. */
function capOf(index: SessionIndex): number {
  const results = [...lifetimesOf(index).rows.values()].filter(({ band }) => band === 'results');
  let rest = sumOf(results, ({ all }) => all.tokens) / 2;
  const middle = results.sort((a, b) => a.sizeTokens - b.sizeTokens).find(({ all }) => (rest -= all.tokens) <= 0);
  return Math.max(LEAST_CAP_TOKENS, roundDown((middle?.sizeTokens ?? 0) / 2));
}

function smallerSizeOf(index: SessionIndex): number {
  const least =
    lifetimesOf(index).calls.find(({ lane }) => lane === largestOf(index)?.lane)?.response.usage?.input ?? 0;
  const halfway = (least + largestInputOf(index)) / 2;
  const step = 10 ** Math.floor(Math.log10(Math.max(1, halfway)) - 1);
  return Math.max(LEAST_COMPACT_TOKENS, Math.round(halfway / step) * step);
}

function largestOf(index: SessionIndex) {
  const inputOf = ({ response }: SessionIndex['calls'][number]) => response.usage?.input ?? 0;
  return index.calls.reduce((most, call) => (most && inputOf(most) >= inputOf(call) ? most : call), index.calls[0]);
}

function largestInputOf(index: SessionIndex): number {
  return largestOf(index)?.response.usage?.input ?? 0;
}

/** To 1, 2 or 5 times a power of ten. */
function roundDown(tokens: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, tokens)));
  return power * ([5, 2].find((digit) => digit * power <= tokens) ?? 1);
}
