/** A limit holds only where the file shows that it does: a figure that is not known fails it. */
import { type Charge, chargesOf, sumCharges } from '../../core/accounting/bill/cost.ts';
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

export function checkLimits(index: SessionIndex, { maxCost, maxInput, maxCallInput, minCache }: Limits): Result[] {
  const charges = chargesOf(index).filter(({ state }) => state !== 'refused');
  if (charges.length === 0) {
    throw new UserError('invalid', 'There is no model call that was answered, so there is nothing to check.');
  }
  const inputs = () => charges.map((charge) => inputOf(index, charge));
  return [
    maxCost !== undefined && checkCost(charges, maxCost),
    maxInput !== undefined && checkInput(inputs(), maxInput),
    maxCallInput !== undefined && checkCallInput(inputs(), maxCallInput),
    minCache !== undefined && checkCache(charges, minCache),
  ].filter((result) => result !== false);
}

function checkCost(charges: Charge[], limit: number): Result {
  const usd = sumCharges(charges).usd ?? 0;
  const isWithin = usd <= limit + ROUNDING;
  const unknown = charges.filter((charge) => charge.usd === null);
  if (unknown.length === 0) {
    return { holds: isWithin, text: `cost $${exact(usd)} is ${relation(isWithin)} $${exact(limit)}` };
  }
  const models = [...new Set(unknown.filter(({ usage }) => usage).map(({ model }) => model || 'an unnamed model'))];
  const unreported = unknown.filter(({ usage }) => !usage).length;
  const causes = [
    models.length > 0 && `no price for ${models.join(', ')} (give one with --prices)`,
    unreported > 0 && `${plural(unreported, 'call')} reported no usage`,
  ].filter(Boolean);
  const verdict = isWithin
    ? `cost is unknown (at least $${exact(usd)}), so it may be`
    : `cost of at least $${exact(usd)} is`;
  return { holds: false, text: `${verdict} ${relation(false)} $${exact(limit)}: ${causes.join('; ')}` };
}

function checkInput(inputs: Input[], limit: number): Result {
  const total = sumOf(inputs, ({ tokens }) => tokens);
  const holds = total <= limit;
  const subject = `input of ${plural(total, 'token')} in ${plural(inputs.length, 'call')}`;
  return { holds, text: `${subject} is ${relation(holds)} ${formatCount(limit)}${estimateNote(inputs)}` };
}

function checkCallInput(inputs: Input[], limit: number): Result {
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
