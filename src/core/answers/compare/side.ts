/** One side's figures. They are the Ledger's, for one branch. */
import { chargesOf, lacksUsage } from '../../accounting/bill/cost.ts';
import { activeMs, runMarksOf } from '../../accounting/bill/marks.ts';
import { sessionTotals, unreadItemsOf } from '../../accounting/bill/unread.ts';
import { rowsOf } from '../../accounting/rows/rows.ts';
import type { Band } from '../../accounting/rows/views.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { Usage } from '../../calls/billing.ts';
import { UserError } from '../../log/user-error.ts';
import { Memo } from '../../session/memo.ts';
import { type CallRecord, durationOf, type ExchangeRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import type { Shortfall } from '../../text/comparison.ts';
import { oneLine } from '../../text/format.ts';
import type { SideView } from './views.ts';

export interface Side {
  index: SessionIndex;
  branch: string;
}

const callBands = new Memo<Usage, SideView['bands']>();

export function sideOf(index: SessionIndex, branch = index.branches.current): Side {
  if (!index.branches.all.has(branch)) throw new UserError('not-found', `The session has no branch "${branch}".`);
  return { index, branch };
}

export function describeSide(side: Side): SideView {
  const { index, branch } = side;
  const charges = chargesOf(index, branch);
  const calls = charges.flatMap(({ exchange }) => exchange.call ?? []);
  const inputs = calls
    .filter(({ reader }) => reader.api !== 'embeddings')
    .flatMap(({ response }) => response.usage?.input ?? []);
  const timed = charges.map(({ exchange }) => exchange).filter((exchange) => durationOf(exchange) !== undefined);
  return {
    branch,
    totals: sessionTotals(index, branch),
    ...shortfallOf(side),
    marks: runMarksOf(charges),
    models: [...new Set(charges.map(({ model }) => oneLine(model)))].filter(Boolean),
    scripted: index.created?.scripted ?? false,
    toolCalls: sumOf(calls, ({ tools }) => tools.length),
    largestInput: inputs.length > 0 ? inputs.reduce((most, input) => Math.max(most, input)) : null,
    bands: sumByBand(calls.flatMap((call) => bandsOf(index, call))),
    imageInput: sumOf(charges, ({ exchange, usage }) => (exchange.call ? 0 : (usage?.input ?? 0))),
    elapsedMs: timed.length > 0 ? elapsedMs(side, timed) : null,
    modelMs: timed.length > 0 ? sumOf(timed, (exchange) => durationOf(exchange) ?? 0) : null,
  };
}

export function shortfallOf({ index, branch }: Side): Shortfall {
  const charges = chargesOf(index, branch);
  return {
    unreadCount: unreadItemsOf(index).filter(({ source }) => index.branches.includes(source, branch)).length,
    unreportedCalls: charges.filter(lacksUsage).length,
    unpricedFees: charges.filter(({ feesLeftOut }) => feesLeftOut).length,
  };
}

/** Below 0 where `a` ran first, and 0 where the logs do not tell. It goes by when they ran, not when they were stored. */
export function orderOf(a: Side, b: Side): number {
  const [first, second] = [startOf(a), startOf(b)];
  return Math.sign(a.index === b.index ? first.seq - second.seq : first.at - second.at);
}

/** A branch begins with the rewind that made it. */
function startOf({ index, branch }: Side): { seq: number; at: number } {
  const rewind = index.eventsOf('branch.created').find((event) => event.branch === branch);
  return rewind ?? { seq: 0, at: index.calls[0]?.at ?? index.created?.at ?? 0 };
}

function bandsOf(index: SessionIndex, call: CallRecord): SideView['bands'] {
  const { usage } = call.response;
  return usage ? callBands.get(usage, () => sumByBand(rowsOf(index, call))) : [];
}

function sumByBand(parts: { band: Band; tokens: number }[]): SideView['bands'] {
  return [...Map.groupBy(parts, ({ band }) => band)]
    .map(([band, members]) => ({ band, tokens: sumOf(members, ({ tokens }) => tokens) }))
    .filter(({ tokens }) => tokens > 0);
}

/** The time between turns is the user's, and is left out. */
function elapsedMs({ index, branch }: Side, timed: ExchangeRecord[]): number {
  const lastAt = timed.reduce((last, { at, end }) => Math.max(last, end?.at ?? at), 0);
  const turns = index.turnsOn(branch);
  if (turns.length === 0) return activeMs(timed, lastAt);
  return sumOf(turns, ({ at, end }) => Math.max(0, (end?.at ?? lastAt) - at));
}
