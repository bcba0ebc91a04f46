/** Sends requests through a simulated cache, and prices what comes out as a real bill is priced. */
import { priceCall } from '../../accounting/prices/prices.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { Usage } from '../../calls/billing.ts';
import type { PriceOverrides } from '../../log/price-overrides.ts';
import type { CallRecord } from '../../session/records.ts';
import { type CacheUse, NO_USE, SimulatedCache } from './cache.ts';
import { agentsOf, bestMarks, sentMarks } from './marks.ts';
import { inputOf, type Mark, type Request } from './request.ts';
import type { Server } from './servers.ts';
import type { Changes } from './views.ts';

export interface Simulated {
  request: Request;
  usage: Usage;
  usd: number | null;
  isLong: boolean;
}

export interface Setting {
  prices: PriceOverrides;
  serverOf(call: CallRecord): Server;
  cache: Changes['cache'];
}

export function simulate(requests: Request[], setting: Setting): Simulated[] {
  const asSent = (request: Request) => sentMarks(request, setting.serverOf(request.call).isLong(request.call));
  if (setting.cache !== 'best') return send(requests, setting, asSent);

  return agentsOf(requests).flatMap((own) => {
    const counts = bestMarks(own);
    const best = (isLong: boolean) => (_: Request, at: number) =>
      (counts[at] ?? []).map((count) => ({ count, isLong }));
    const choices = [asSent, best(false), best(true), () => []].map((marksOf) => send(own, setting, marksOf));
    // The program's own marks stay, unless others beat them by more than a rounding.
    return choices.reduce((least, choice) => (costOf(choice) < costOf(least) * (1 - 1e-9) ? choice : least));
  });
}

/** For choosing among ways to send a run. With no price, the one that reads most from the cache is the cheapest. */
export function costOf(calls: Simulated[]): number {
  return sumOf(calls, ({ usd, usage }) => usd ?? usage.input - usage.cacheRead);
}

function send(requests: Request[], setting: Setting, marksOf: (request: Request, at: number) => Mark[]): Simulated[] {
  const cache = new SimulatedCache();
  return requests.map((request, at) => {
    const { call, billed, role } = request;
    const server = setting.serverOf(call);
    const input = inputOf(request);
    const hasCache = setting.cache !== 'none' && server.caches(request, setting.cache === 'best');
    const warmTokens = role === 'step' ? input * server.warmShare(call) : 0;
    const simulated = hasCache ? cache.send(request, marksOf(request, at), warmTokens) : NO_USE;
    const use = billed && setting.cache !== 'none' ? asBilled(call, billed, input) : simulated;
    return price(request, input, server.billsWrites(request.model) ? use : { ...NO_USE, read: use.read }, setting);
  });
}

function asBilled({ response }: CallRecord, usage: Usage, input: number): CacheUse {
  const share = input / usage.input;
  const writtenLong = (response.cacheWriteLongTokens ?? 0) * share;
  return { read: usage.cacheRead * share, written: usage.cacheWrite * share, writtenLong };
}

function price(request: Request, input: number, use: CacheUse, { prices }: Setting): Simulated {
  const { call, model, url, role, output } = request;
  const { serviceTier, modalities, feeUses, ranHostedTools, advisors } = call.response;
  const cacheRead = Math.round(use.read);
  const usage = {
    input: Math.round(input),
    cacheRead,
    cacheWrite: Math.round(use.read + use.written) - cacheRead,
    output: Math.round(output),
    reasoning: 0,
  };
  const extras = role === 'step' ? { modalities, feeUses, ranHostedTools, advisors } : {};
  const priced = { ...extras, url, model, at: call.at, usage, cacheWriteLongTokens: use.writtenLong };
  // Another model may not be offered in the tier that the run had.
  const cost =
    priceCall({ ...priced, serviceTier }, prices) ?? (url === call.exchange.url ? null : priceCall(priced, prices));
  return { request, usage, usd: cost && cost.usd * request.priceRatio, isLong: use.writtenLong > 0 };
}
