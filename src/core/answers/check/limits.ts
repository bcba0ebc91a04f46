/** A limit holds only where the file shows that it does: a figure that is not known fails it. */
import { type Charge, chargesOf, sumCharges, unpricedModels } from '../../accounting/bill/cost.ts';
import { describeUnread, feesNote, noUsageRemedy, unreadOf } from '../../accounting/bill/unread.ts';
import { layoutOf } from '../../accounting/rows/layouts.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import { UserError } from '../../log/user-error.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { struckTextOf } from '../../session/struck.ts';
import { formatCount, plural } from '../../text/format.ts';
import { findingsOf } from '../findings/findings.ts';
import type { FindingKind } from './kinds.ts';

/** A sum of prices that equals its limit must not fail on the last bits of a float. */
const ROUNDING = 1e-12;
/** The kinds that are found by what was said, and those that need at least the rows of a request. */
const NEED_WORDS: FindingKind[] = ['forgetting', 'repeated-tool-calls'];
const NEED_ROWS: FindingKind[] = [...NEED_WORDS, 'duplicate-content', 'resent-results', 'unused-schemas'];

export interface Limits {
  maxCost?: number;
  maxInput?: number;
  maxCallInput?: number;
  minCache?: number;
  /** The most that the cost may rise above the baseline's: 0.1 is a tenth. */
  increase?: { baseline: SessionIndex; maxShare: number };
  failOn?: FindingKind[];
  /** Holds only what could be read to the limits. A model with no price still fails a cost limit. */
  allowUnread?: boolean;
}

/** Programs read it, so fields are added and never changed. */
export interface CheckResult {
  /** Named as its flag is. */
  check: 'max-cost' | 'max-input' | 'max-call-input' | 'min-cache' | 'max-increase' | 'fail-on' | 'unread';
  holds: boolean;
  /** What was held to `limit`, in its unit. Null where that is unknown. */
  value: number | null;
  limit: number;
  kind?: FindingKind;
  text: string;
}

interface Input {
  charge: Charge;
  tokens: number;
  estimated: boolean;
}

export function checkLimits(index: SessionIndex, limits: Limits): CheckResult[] {
  const { maxCost, maxInput, maxCallInput, minCache, increase, failOn = [], allowUnread = false } = limits;
  const unread = checkUnread(index, allowUnread, 'not counted');
  const charges = answered(index);
  const hasLimit = (maxCost ?? maxInput ?? maxCallInput ?? minCache ?? increase ?? failOn[0]) !== undefined;
  if (!hasLimit || charges.length === 0) {
    // Unread spending is a breach whatever the limits are.
    if (unread.length > 0 && (hasLimit || !allowUnread)) return unread;
    const cause = hasLimit
      ? 'There is no model call that was answered, so there is nothing to check.'
      : 'Give a limit: --max-cost, --max-input, --max-call-input, --min-cache, --max-increase or --fail-on.';
    throw new UserError('invalid', cause);
  }
  const inputs = () => charges.map((charge) => inputOf(index, charge));
  return [
    maxCost !== undefined && checkCost(index, maxCost, allowUnread),
    maxInput !== undefined && checkInput(inputs(), maxInput),
    maxCallInput !== undefined && checkCallInput(inputs(), maxCallInput),
    minCache !== undefined && checkCache(charges, minCache),
    increase !== undefined && checkIncrease(index, increase, allowUnread),
    ...[...new Set(failOn)].map((kind) => checkFindings(index, kind)),
    ...unread,
    ...(increase ? checkUnread(increase.baseline, allowUnread, 'not counted in the baseline') : []),
  ].filter((result) => result !== false);
}

function answered(index: SessionIndex): Charge[] {
  return chargesOf(index).filter(({ state }) => state !== 'refused');
}

function checkUnread(index: SessionIndex, holds: boolean, subject: string): CheckResult[] {
  const remedy = holds ? 'allowed by --allow-unread' : 'pass --allow-unread to accept that';
  return [...Map.groupBy(unreadOf(index, true), ({ reason }) => reason).values()].map((alike) => {
    const text = `${subject}: ${describeUnread(alike).join()}; ${remedy}`;
    return { check: 'unread', holds, value: sumOf(alike, ({ count }) => count), limit: 0, text };
  });
}

/** `unknown` says why `usd` cannot be held to a limit, and `without` what it leaves out where it can. */
function costOf(index: SessionIndex, allowUnread: boolean) {
  const charges = answered(index);
  const models = unpricedModels(charges).map((model) => model || 'an unnamed model');
  const unreported = charges.filter((charge) => charge.usd === null && !charge.usage).length;
  const causes = [
    models.length > 0 && `no price for ${models.join(', ')} (give one with --prices)`,
    unreported > 0 && `${plural(unreported, 'call')} reported no usage`,
  ].filter(Boolean);
  const isKnown = models.length === 0 && (unreported === 0 || allowUnread);
  const fees = feesNote(charges);
  return {
    usd: sumCharges(charges).usd ?? 0,
    subject: unreadOf(index, true).length > 0 || fees || unreported > 0 ? 'counted cost' : 'cost',
    unknown: isKnown ? undefined : [causes.join('; '), noUsageRemedy(index)].filter(Boolean).join('. '),
    without: unreported > 0 ? ` (without ${plural(unreported, 'call')} that reported no usage)` : '',
    fees,
  };
}

function checkCost(index: SessionIndex, limit: number, allowUnread: boolean): CheckResult {
  const { usd, subject, unknown, without, fees } = costOf(index, allowUnread);
  const isWithin = usd <= limit + ROUNDING;
  if (unknown === undefined) {
    const text = `${subject} $${exact(usd)} is ${relation(isWithin)} $${exact(limit)}${without}`;
    return { check: 'max-cost', holds: isWithin, value: usd, limit, text: fees ? `${text}. ${fees}` : text };
  }
  const verdict = isWithin
    ? `cost is unknown (at least $${exact(usd)}), so it may be`
    : `cost of at least $${exact(usd)} is`;
  const text = `${verdict} ${relation(false)} $${exact(limit)}: ${unknown}`;
  return { check: 'max-cost', holds: false, value: null, limit, text };
}

function checkIncrease(
  index: SessionIndex,
  { baseline, maxShare: limit }: NonNullable<Limits['increase']>,
  allowUnread: boolean,
): CheckResult {
  if (answered(baseline).length === 0 && unreadOf(baseline, true).length === 0)
    throw new UserError('invalid', 'The baseline has no model call that was answered, so it has no cost.');
  const [now, before] = [costOf(index, allowUnread), costOf(baseline, allowUnread)];
  const unknown = [
    now.unknown && `in this run, ${now.unknown}`,
    before.unknown && `in the baseline, ${before.unknown}`,
  ];
  if (unknown.some(Boolean)) {
    const text = `change in cost is unknown, so it may be ${relation(false)} +${percent(limit)}: ${unknown.filter(Boolean).join('; ')}`;
    return { check: 'max-increase', holds: false, value: null, limit, text };
  }
  const holds = now.usd <= before.usd * (1 + limit) + ROUNDING;
  const isSame = Math.abs(now.usd - before.usd) <= ROUNDING;
  // No share of nothing makes something.
  const value = isSame ? 0 : before.usd > 0 ? now.usd / before.usd - 1 : null;
  const change = value === null ? 'above' : `${percent(Math.abs(value))} ${value > 0 ? 'above' : 'below'}`;
  const text = [
    `${now.subject} $${exact(now.usd)}${now.without} is ${isSame ? 'the same as' : change} the baseline's ` +
      `$${exact(before.usd)}${before.without}, ${relation(holds)} +${percent(limit)}`,
    now.fees && `. ${now.fees}`,
    before.fees && `${now.fees ? '' : '.'} In the baseline, ${before.fees}`,
  ];
  return { check: 'max-increase', holds, value, limit, text: text.filter(Boolean).join('') };
}

function checkFindings(index: SessionIndex, kind: FindingKind): CheckResult {
  const titles = findingsOf(index).findings.flatMap((finding) => (finding.kind === kind ? finding.title : []));
  const obstacle = titles.length === 0 && obstacleTo(index, kind);
  if (obstacle) {
    const text = `findings of the kind ${kind} could not be looked for: ${obstacle}`;
    return { check: 'fail-on', holds: false, value: null, limit: 0, kind, text };
  }
  const text = titles.length > 0 ? `${kind}: ${titles.join('; ')}` : `no finding of the kind ${kind}`;
  return { check: 'fail-on', holds: titles.length === 0, value: titles.length, limit: 0, kind, text };
}

function obstacleTo(index: SessionIndex, kind: FindingKind): string | undefined {
  if (NEED_WORDS.includes(kind) && struckTextOf(index) === 'all') return 'this copy was shared with no content';
  const hasOnlyCounts = index.calls.length > 0 && index.calls.every(({ seen }) => seen === 'counts');
  return NEED_ROWS.includes(kind) && hasOnlyCounts ? 'only the counts of its calls were kept' : undefined;
}

function checkInput(inputs: Input[], limit: number): CheckResult {
  const total = sumOf(inputs, ({ tokens }) => tokens);
  const holds = total <= limit;
  const subject = `input of ${plural(total, 'token')} in ${plural(inputs.length, 'call')}`;
  const text = `${subject} is ${relation(holds)} ${formatCount(limit)}${estimateNote(inputs)}`;
  return { check: 'max-input', holds, value: total, limit, text };
}

function checkCallInput(all: Input[], limit: number): CheckResult {
  // A batch of embeddings fills no window.
  const inputs = all.filter(({ charge }) => charge.exchange.call?.reader.api !== 'embeddings');
  if (inputs.length === 0) {
    const text = 'there are only embeddings, which --max-call-input does not limit';
    return { check: 'max-call-input', holds: true, value: 0, limit, text };
  }
  const { charge, tokens } = inputs.reduce((most, input) => (input.tokens > most.tokens ? input : most));
  const holds = tokens <= limit;
  const { call } = charge.exchange;
  const subject = `largest input, ${plural(tokens, 'token')} in ${call ? `call ${call.number}` : 'an image request'},`;
  const text = `${subject} is ${relation(holds)} ${formatCount(limit)}${estimateNote(inputs)}`;
  return { check: 'max-call-input', holds, value: tokens, limit, text };
}

function checkCache(charges: Charge[], limit: number): CheckResult {
  const { cacheShare, input } = sumCharges(charges);
  const figures = { check: 'min-cache', value: cacheShare, limit } as const;
  if (input === 0) return { ...figures, holds: false, text: 'cache share is unknown: no call reported its input' };
  if (cacheShare === null)
    return { ...figures, holds: limit === 0, text: 'cache share is unknown: no call reported a cached count' };
  const holds = cacheShare >= limit - ROUNDING;
  const unreported = charges.filter(({ usage, exchange }) => !usage && !exchange.unsent).length;
  const note = unreported > 0 ? ` (without ${plural(unreported, 'call')} that reported no usage)` : '';
  const verdict = holds ? 'meets' : 'is under';
  return {
    ...figures,
    holds,
    text: `cache share ${percent(cacheShare)} ${verdict} the minimum of ${percent(limit)}${note}`,
  };
}

function inputOf(index: SessionIndex, charge: Charge): Input {
  const { usage, exchange } = charge;
  if (usage || !exchange.call || exchange.unsent) return { charge, tokens: usage?.input ?? 0, estimated: false };
  return { charge, tokens: layoutOf(index, exchange.call).estimate, estimated: true };
}

function estimateNote(inputs: Input[]): string {
  const count = inputs.filter(({ estimated }) => estimated).length;
  return count > 0 ? ` (estimated for ${plural(count, 'call')} with no usage)` : '';
}

function relation(isWithin: boolean): string {
  return isWithin ? 'within the limit of' : 'over the limit of';
}

/** More digits than the panels show, so that a figure just over its limit does not read as equal to it. */
function exact(value: number, maximumSignificantDigits = 6): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits });
}

function percent(share: number): string {
  return `${exact(share * 100, 4)}%`;
}
