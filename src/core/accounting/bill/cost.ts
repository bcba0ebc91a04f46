/** What each request cost, and the sums. A cost that is not known is null, never 0, and makes its total partial. */
import type { Usage } from '../../calls/billing.ts';
import type { CallResponse } from '../../calls/call.ts';
import { omitsUsage } from '../../calls/openai-chat.ts';
import type { CallRecord, ExchangeRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { modelOf, priceOf } from '../prices/prices.ts';
import { isStandardTier } from '../prices/tiers.ts';
import { sumOf } from '../tokens/apportion.ts';
import { type Bill, imageBill, isImageRequest } from './images.ts';

export const NEVER_CONNECTED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|CONNECT_TIMEOUT/;

/** One line of the bill: an attempt at a model call or an image. */
export interface Charge extends Bill, Pick<CallResponse, 'cacheUnstated'> {
  exchange: ExchangeRecord;
  /** A `refused` attempt was turned away or never arrived, and is free. A `failed` one may have been billed. */
  state: 'running' | 'done' | 'refused' | 'failed';
  /** Its answer broke off, so the provider may have billed more than it had reported by then. */
  endedEarly: boolean;
  /** It ran hosted tools whose fees are not in `usd`. */
  feesLeftOut: boolean;
  /** False where the cost is only a record of what somebody paid before, or the model is scripted. */
  spent: boolean;
}

export interface Totals extends Usage {
  calls: number;
  /** The part of `calls` that asked for an image. */
  images: number;
  /** The sum of the known costs; null where some cost is unknown and the rest are nothing. */
  usd: number | null;
  /** Some finished call has no known cost, or ended early, so `usd` is a lower bound. */
  partial: boolean;
  unpricedCalls: number;
  /** The part of `usd` that this session itself spent. */
  spentUsd: number;
  /** Of the input, from 0 to 1; null where no call stated a cached count. */
  cacheShare: number | null;
}

/** A background response changes after its exchange has ended, so a charge is kept with the answer that it priced. */
const settled = new WeakMap<ExchangeRecord, { answer: unknown; charge: Charge }>();

export function isBilled(exchange: ExchangeRecord): boolean {
  return exchange.call !== undefined || isImageRequest(exchange);
}

export function chargeOf(index: SessionIndex, exchange: ExchangeRecord): Charge {
  const { call, replayed } = exchange;
  const known = settled.get(exchange);
  if (known && known.answer === call?.response) return known.charge;

  const price = call && priceOf(index, call);
  const bill = call
    ? { model: modelOf(index, call), usage: call.response.usage, usd: price?.usd ?? null }
    : imageBill(index, exchange);
  const state = lostItsUsage(index, exchange) ? 'failed' : stateOf(exchange, bill);
  const spent = !replayed && !index.created?.scripted && index.can.grow;
  const cacheUnstated = call?.response.cacheUnstated;
  const endedEarly = state === 'failed' && !isTurnedAway(exchange) && (!call?.response.error || endsEarly(exchange));
  const usd = state === 'refused' || exchange.unsent ? 0 : bill.usd;
  const charge = {
    ...bill,
    usd,
    cacheUnstated,
    exchange,
    state,
    endedEarly,
    feesLeftOut: price?.feesLeftOut ?? false,
    spent,
  };
  if (exchange.end) settled.set(exchange, { answer: call?.response, charge });
  return charge;
}

/** The server refused it, or it never arrived. */
export function isTurnedAway({ http, replayed, unsent, answerEdit, end }: ExchangeRecord): boolean {
  // A request that a replay has no answer for is sent nowhere, nor is one whose run ends while it is paused.
  const neverSent = (unsent ? !answerEdit : replayed === true) || NEVER_CONNECTED.test(end?.error ?? '');
  return http !== undefined && (http.status === undefined ? neverSent : http.status >= 300);
}

/** Off the wire, a source may simply not say how an answer finished. */
function endsEarly({ http, call }: ExchangeRecord): boolean {
  return http !== undefined && call?.response.endsEarly === true;
}

/** A chat stream sends the usage that it was asked for after its finish, so it can be cut between the two. */
function lostItsUsage(index: SessionIndex, { http, call }: ExchangeRecord): boolean {
  if (!http || call?.reader.api !== 'openai-chat' || !call.response.mayLackTail) return false;
  const request = index.requestOf(call);
  return request.stream && !omitsUsage(request);
}

function stateOf(exchange: ExchangeRecord, { usage }: Bill): Charge['state'] {
  const { end, call } = exchange;
  if (!end) return 'running';
  const turnedAway = isTurnedAway(exchange);
  if (turnedAway && !usage) return 'refused';
  // An SDK hangs up as soon as it has the last frame, so an abort after a finished answer is no failure.
  // Usage may follow the finish, so without it a broken connection may have lost some; but many servers send none.
  const hasAll = usage !== null || end.outcome === 'aborted';
  const whole = end.outcome === 'complete' || (hasAll && call?.response.finish !== undefined);
  return whole && !turnedAway && !call?.response.error && !endsEarly(exchange) ? 'done' : 'failed';
}

/** It went out and has ended, and nobody said how many tokens it took. */
export function lacksUsage({ usage, state, exchange }: Charge): boolean {
  return !usage && !exchange.unsent && (state === 'done' || state === 'failed');
}

/** Undefined where the server stated no cached count, which is not the same as stating that nothing was cached. */
export function cacheReadOf({
  usage,
  cacheUnstated,
}: Pick<CallResponse, 'usage' | 'cacheUnstated'>): number | undefined {
  return usage && !cacheUnstated ? usage.cacheRead : undefined;
}

export function totalsOf(index: SessionIndex, calls: readonly CallRecord[]): Totals {
  return sumCharges(calls.map((call) => chargeOf(index, call.exchange)));
}

/** Every charge of the session, or of one branch, images included, in order of request. */
export function chargesOf(index: SessionIndex, branch?: string): Charge[] {
  return [...index.exchanges.values()]
    .filter((exchange) => isBilled(exchange) && (branch === undefined || index.branches.includes(exchange, branch)))
    .map((exchange) => chargeOf(index, exchange));
}

export function sumCharges(charges: readonly Charge[]): Totals {
  const sum = (part: (charge: Charge) => number | null | undefined) => sumOf(charges, (charge) => part(charge) ?? 0);
  const input = sum(({ usage }) => usage?.input);
  const cacheRead = sum(({ usage }) => usage && Math.min(usage.cacheRead, usage.input));
  const unpricedCalls = sum(({ usd, state }) => Number(usd === null && state !== 'running'));
  const usd = sum((charge) => charge.usd);
  return {
    calls: charges.length,
    images: sum(({ exchange }) => Number(!exchange.call)),
    input,
    cacheRead,
    cacheWrite: sum(({ usage }) => usage?.cacheWrite),
    output: sum(({ usage }) => usage?.output),
    reasoning: sum(({ usage }) => usage?.reasoning),
    usd: unpricedCalls > 0 && usd === 0 ? null : usd,
    partial: unpricedCalls > 0 || charges.some(({ endedEarly }) => endedEarly),
    unpricedCalls,
    spentUsd: sum((charge) => (charge.spent ? charge.usd : 0)),
    cacheShare: input > 0 && charges.some((charge) => cacheReadOf(charge) !== undefined) ? cacheRead / input : null,
  };
}

/** The models that reported usage and have no price, each with its tier where that may be the cause. */
export function unpricedModels(charges: readonly Charge[]): string[] {
  const names = charges.flatMap(({ usage, usd, model, exchange }) => {
    if (!usage || usd !== null) return [];
    const tier = exchange.call?.response.serviceTier;
    const name = model || 'a model that is not named';
    return isStandardTier(tier) ? name : `${name} in the ${tier} tier`;
  });
  return [...new Set(names)];
}
