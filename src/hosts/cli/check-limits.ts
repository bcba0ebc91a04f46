/** A limit holds only where the file shows that it does: a figure that is not known fails it. */
import { type Charge, chargesOf, sumCharges, unpricedModels } from '../../core/accounting/bill/cost.ts';
import { describeUnread, feesNote, noUsageRemedy, unreadOf } from '../../core/accounting/bill/unread.ts';
import { layoutOf } from '../../core/accounting/rows/layouts.ts';
import { sumOf } from '../../core/accounting/tokens/apportion.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { formatCount, plural } from '../../core/text/format.ts';

/** A sum of prices that equals its limit must not fail on the last bits of a float. */
const ROUNDING = 1e-12;

export interface Limits {
  maxCost?: number;
  maxInput?: number;
  maxCallInput?: number;
  minCache?: number;
  /** Holds only what could be read to the limits. A model with no price still fails a cost limit. */
  allowUnread?: boolean;
}

interface Result {
  holds: boolean;
  text: string;
}

interface Input {
  charge: Charge;
  tokens: number;
  estimated: boolean;
}

export function checkLimits(index: SessionIndex, limits: Limits): Result[] {
  const { maxCost, maxInput, maxCallInput, minCache, allowUnread = false } = limits;
  const unread = describeUnread(unreadOf(index, true)).map((phrase) => ({
    holds: allowUnread,
    text: `not counted: ${phrase}; ${allowUnread ? 'allowed by --allow-unread' : 'pass --allow-unread to accept that'}`,
  }));
  const charges = chargesOf(index).filter(({ state }) => state !== 'refused');
  const hasLimit = (maxCost ?? maxInput ?? maxCallInput ?? minCache) !== undefined;
  if (!hasLimit || charges.length === 0) {
    // Unread spending is a breach whatever the limits are.
    if (unread.length > 0 && (hasLimit || !allowUnread)) return unread;
    const cause = hasLimit
      ? 'There is no model call that was answered, so there is nothing to check.'
      : 'Give a limit: --max-cost, --max-input, --max-call-input or --min-cache.';
    throw new UserError('invalid', cause);
  }
  const inputs = () => charges.map((charge) => inputOf(index, charge));
  return [
    maxCost !== undefined && checkCost(index, charges, maxCost, allowUnread, unread.length > 0),
    maxInput !== undefined && checkInput(inputs(), maxInput),
    maxCallInput !== undefined && checkCallInput(inputs(), maxCallInput),
    minCache !== undefined && checkCache(charges, minCache),
    ...unread,
  ].filter((result) => result !== false);
}

function checkCost(
  index: SessionIndex,
  charges: Charge[],
  limit: number,
  allowUnread: boolean,
  hasUnread: boolean,
): Result {
  const usd = sumCharges(charges).usd ?? 0;
  const isWithin = usd <= limit + ROUNDING;
  const models = unpricedModels(charges).map((model) => model || 'an unnamed model');
  const unreported = charges.filter((charge) => charge.usd === null && !charge.usage).length;
  if (models.length === 0 && (unreported === 0 || allowUnread)) {
    const fees = feesNote(charges);
    const subject = hasUnread || fees || unreported > 0 ? 'counted cost' : 'cost';
    const note = unreported > 0 ? ` (without ${plural(unreported, 'call')} that reported no usage)` : '';
    const text = `${subject} $${exact(usd)} is ${relation(isWithin)} $${exact(limit)}${note}`;
    return { holds: isWithin, text: fees ? `${text}. ${fees}` : text };
  }
  const causes = [
    models.length > 0 && `no price for ${models.join(', ')} (give one with --prices)`,
    unreported > 0 && `${plural(unreported, 'call')} reported no usage`,
  ].filter(Boolean);
  const verdict = isWithin
    ? `cost is unknown (at least $${exact(usd)}), so it may be`
    : `cost of at least $${exact(usd)} is`;
  const text = `${verdict} ${relation(false)} $${exact(limit)}: ${causes.join('; ')}`;
  const remedy = noUsageRemedy(index);
  return { holds: false, text: remedy ? `${text}. ${remedy}` : text };
}

function checkInput(inputs: Input[], limit: number): Result {
  const total = sumOf(inputs, ({ tokens }) => tokens);
  const holds = total <= limit;
  const subject = `input of ${plural(total, 'token')} in ${plural(inputs.length, 'call')}`;
  return { holds, text: `${subject} is ${relation(holds)} ${formatCount(limit)}${estimateNote(inputs)}` };
}

function checkCallInput(all: Input[], limit: number): Result {
  // A batch of embeddings fills no window.
  const inputs = all.filter(({ charge }) => charge.exchange.call?.reader.api !== 'embeddings');
  if (inputs.length === 0)
    return { holds: true, text: 'there are only embeddings, which --max-call-input does not limit' };
  const { charge, tokens } = inputs.reduce((most, input) => (input.tokens > most.tokens ? input : most));
  const holds = tokens <= limit;
  const { call } = charge.exchange;
  const subject = `largest input, ${plural(tokens, 'token')} in ${call ? `call ${call.number}` : 'an image request'},`;
  return { holds, text: `${subject} is ${relation(holds)} ${formatCount(limit)}${estimateNote(inputs)}` };
}

function checkCache(charges: Charge[], limit: number): Result {
  const { cacheShare, input } = sumCharges(charges);
  const percent = (share: number) => `${exact(share * 100, 4)}%`;
  if (input === 0) return { holds: false, text: 'cache share is unknown: no call reported its input' };
  if (cacheShare === null)
    return { holds: limit === 0, text: 'cache share is unknown: no call reported a cached count' };
  const holds = cacheShare >= limit - ROUNDING;
  const unreported = charges.filter(({ usage }) => !usage).length;
  const note = unreported > 0 ? ` (without ${plural(unreported, 'call')} that reported no usage)` : '';
  const verdict = holds ? 'meets' : 'is under';
  return { holds, text: `cache share ${percent(cacheShare)} ${verdict} the minimum of ${percent(limit)}${note}` };
}

function inputOf(index: SessionIndex, charge: Charge): Input {
  const { usage, exchange } = charge;
  if (usage || !exchange.call) return { charge, tokens: usage?.input ?? 0, estimated: false };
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
