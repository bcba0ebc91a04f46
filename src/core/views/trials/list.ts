/** Stored trials as they are shown: priced, summed, and with identical answers under one letter. */
import { priceCall } from '../../accounting/prices/prices.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { PriceOverrides } from '../../log/price-overrides.ts';
import { isOpen } from '../../text/trials.ts';
import { clipped } from './said.ts';
import type { Answer, Original, Outcome, Said, SendRecord, TrialQueries, TrialRecord, TrialTotals } from './views.ts';

interface Sources {
  /** All of the session's, oldest first. */
  records: TrialRecord[];
  call?: { seq: number; original: Original };
  saidIn: (id: string, send: number) => Said;
  prices: PriceOverrides;
  limit: number;
}

export function listTrials({ records, call, saidIn, prices, limit }: Sources): TrialQueries['trials.list'] {
  const byCall = Map.groupBy(records, ({ seq }) => seq);
  const own = (call && byCall.get(call.seq)) ?? [];
  const mark = markerFor([call?.original ?? [], ...own.map(({ sends }) => sends)].flat());
  const trials = own.slice(-limit).map((record) => ({
    ...record,
    isRunning: record.sends.some(isOpen),
    totals: totalsOf([record], prices),
    sends: record.sends.map((send, at): Answer => {
      const { bill, ...outcome } = send;
      const said = clipped(saidIn(record.id, at));
      return { ...outcome, ...said, ...mark(send), usage: bill?.usage ?? null, usd: costOf(send, prices) };
    }),
  }));
  return {
    original: call && { ...call.original, ...clipped(call.original), ...mark(call.original) },
    trials: trials.reverse(),
    counts: Object.fromEntries([...byCall].map(([seq, each]) => [seq, each.length])),
    totals: totalsOf(records, prices),
  };
}

function costOf({ bill }: SendRecord, prices: PriceOverrides): number | null {
  return bill ? (priceCall(bill, prices)?.usd ?? null) : 0;
}

function totalsOf(records: TrialRecord[], prices: PriceOverrides): TrialTotals {
  const ended = records.flatMap(({ sends }) => sends).filter((send) => !isOpen(send) && send.state !== 'unsent');
  const costs = ended.map((send) => costOf(send, prices));
  const usd = sumOf(costs, (cost) => cost ?? 0);
  const isUnknown = costs.includes(null);
  return {
    trials: records.length,
    sends: ended.length,
    input: sumOf(ended, ({ bill }) => bill?.usage?.input ?? 0),
    output: sumOf(ended, ({ bill }) => bill?.usage?.output ?? 0),
    usd: isUnknown && usd === 0 ? null : usd,
    partial: isUnknown || ended.some(({ bill, state }) => bill && state !== 'done'),
  };
}

function markerFor(all: Outcome[]): (outcome: Outcome) => Pick<Answer, 'letter' | 'sameCallsAs'> {
  const letters = new Map<string | undefined, string>();
  const firstWithCalls = new Map<string | undefined, string>();
  for (const { answerKey, callsKey } of all) {
    if (answerKey === undefined || letters.has(answerKey)) continue;
    const letter = letterAt(letters.size);
    letters.set(answerKey, letter);
    if (callsKey !== undefined && !firstWithCalls.has(callsKey)) firstWithCalls.set(callsKey, letter);
  }
  return ({ answerKey, callsKey }) => {
    const [letter, first] = [letters.get(answerKey), firstWithCalls.get(callsKey)];
    return { letter, sameCallsAs: first === letter ? undefined : first };
  };
}

/** A to Z, and then AA, as a spreadsheet names its columns. */
function letterAt(position: number): string {
  const last = String.fromCharCode(65 + (position % 26));
  return position < 26 ? last : letterAt(Math.floor(position / 26) - 1) + last;
}
