import { chargeOf, chargesOf, isBilled, sumCharges, type Totals } from '../../core/accounting/bill/cost.ts';
import { sessionTotals, uncountedNotes } from '../../core/accounting/bill/unread.ts';
import { sumOf } from '../../core/accounting/tokens/apportion.ts';
import { endsExchange, type JsonObject, type LogEvent, MAIN_LANE, startsExchange } from '../../core/log/events.ts';
import { MemoryLog } from '../../core/log/memory-log.ts';
import { priceOverridesSchema } from '../../core/log/price-overrides.ts';
import { gatherExchanges } from '../../core/log/recorded.ts';
import type { CallRecord } from '../../core/session/records.ts';
import { SessionIndex } from '../../core/session/session-index.ts';
import { formatCost, formatCount, formatShare, plural } from '../../core/text/format.ts';
import { Follower } from './follower.ts';

const MAX_LISTED_REQUESTS = 3;
/** Tokenizing more would hold up the end. `inspect` has the estimate of a run of any length. */
const MAX_ESTIMATED_BYTES = 1 << 20;

/** The lines that end a capture: the bill, or what to check when there is none. Calls are priced as they end. */
export class Summary {
  readonly #log: MemoryLog;
  readonly #store: { prices?: JsonObject };
  readonly #follower: Follower;
  #index: SessionIndex | undefined;

  constructor(log: MemoryLog, store: { prices?: JsonObject }) {
    this.#log = log;
    this.#store = store;
    this.#follower = new Follower(
      log.events,
      (event) => this.#apply(event),
      () => store.prices !== undefined,
    );
  }

  async lines(advice: string[]): Promise<string[]> {
    this.#follower.finish();
    const index = this.#open();
    const bill = billLines(index);
    return [
      ...(bill.length > 0 ? bill : [...otherRequests(index), ...advice]),
      ...uncountedNotes(index, await estimatorFor(index), true),
      ...index.eventsOf('gap').map(({ message }) => message),
    ];
  }

  #open(): SessionIndex {
    return (this.#index ??= new SessionIndex(
      this.#log.readBlob,
      priceOverridesSchema.safeParse(this.#store.prices).data,
    ));
  }

  #apply(event: LogEvent): void {
    const index = this.#open();
    // The bill needs no lanes, and finding them would mean parsing every request.
    index.apply(startsExchange(event) ? { ...event, lane: MAIN_LANE } : event);
    const ended = endsExchange(event) ? index.exchanges.get(event.exchange) : undefined;
    if (ended && isBilled(ended)) chargeOf(index, ended);
  }
}

/** A capture's summary of only those exchanges that went upstream, and how many others there were. */
export async function sumUpLive(log: MemoryLog, store: { prices?: JsonObject }, advice: string[] = []) {
  const free = gatherExchanges(log.events).filter(({ request, unsent }) => request.replayed ?? unsent);
  const ids = new Set(free.map(({ request }) => request.exchange));
  const paid = new MemoryLog(log.title, log.blobs);
  for (const event of log.events) if (!('exchange' in event && ids.has(event.exchange))) paid.append(event);
  const replayed = free.filter(({ request }) => request.replayed).length;
  const lines = await new Summary(paid, store).lines(free.length > 0 ? [] : advice);
  return { lines, replayed, unsent: free.length - replayed };
}

function billLines(index: SessionIndex): string[] {
  const charges = chargesOf(index);
  const total = sessionTotals(index);
  const byModel = [...Map.groupBy(charges, (charge) => charge.model || 'unknown model')];
  const lines = byModel.map(([model, own]) => `${model}: ${describe(byModel.length > 1 ? sumCharges(own) : total)}`);
  if (byModel.length > 1) lines.push(`Total: ${describe(total)}`);

  const failed = charges.filter(({ state }) => state !== 'done');
  if (failed[0]) {
    const { http, end, call } = failed[0].exchange;
    const otherwise = failed[0].endedEarly ? 'its answer ended early' : `status ${http?.status}`;
    const reason = end?.error ?? call?.response.error ?? (end?.outcome === 'aborted' ? 'aborted' : otherwise);
    lines.push(`${plural(failed.length, 'call')} did not succeed. The first: ${reason.slice(0, 200)}`);
  }
  return lines;
}

function describe(totals: Totals): string {
  const { calls, input, output, cacheShare } = totals;
  const cached = cacheShare ? ` (${formatShare(cacheShare)} cached)` : '';
  const tokens = input + output > 0 ? [`${plural(input, 'token')} in${cached}`, `${formatCount(output)} out`] : [];
  return [plural(calls, 'call'), ...tokens, totals.usd === null ? 'cost unknown' : formatCost(totals)].join(', ');
}

function otherRequests(index: SessionIndex): string[] {
  const others = [...index.exchanges.values()].map(({ http, url }) => `${http?.method} ${url}`);
  if (others.length === 0) return [];
  const examples = [...new Set(others)].slice(0, MAX_LISTED_REQUESTS).join(', ');
  return [`No model call arrived, only ${plural(others.length, 'other request')}: ${examples}`];
}

async function estimatorFor(index: SessionIndex): Promise<((call: CallRecord) => number) | undefined> {
  const unreported = index.calls.filter(
    ({ exchange, response }) => !response.usage && chargeOf(index, exchange).usd === null,
  );
  const sizeBytes = sumOf(unreported, ({ exchange }) => exchange.body?.sizeBytes ?? 0);
  if (sizeBytes === 0 || sizeBytes > MAX_ESTIMATED_BYTES) return undefined;
  const { layoutOf } = await import('../../core/accounting/rows/layouts.ts');
  return (call) => layoutOf(index, call).estimate;
}
