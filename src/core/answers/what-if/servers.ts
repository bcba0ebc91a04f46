/**
 * What only the bill tells of the server behind each model: whether it has a cache at all, what that held before the
 * run began, and in a log, the lifetime that the agent asked for. No other cached count enters a simulation.
 */
import type { CallRecord } from '../../session/records.ts';
import type { Request } from './request.ts';

export interface Server {
  /** The request may be for another model. `atBest` is for a program that would mend what keeps it from the cache. */
  caches(request: Request, atBest: boolean): boolean;
  billsWrites(model: string): boolean;
  /** The share of a call's input that was cached before the run began. */
  warmShare(call: CallRecord): number;
  isLong(call: CallRecord): boolean;
}

export function serversOf(requests: Request[]): (call: CallRecord) => Server {
  const servers = new Map<CallRecord, Server>();
  for (const own of Map.groupBy(requests, ({ model }) => model).values()) {
    const server = serverOf(own);
    for (const { call } of own) servers.set(call, server);
  }
  return (call) => servers.get(call) ?? serverOf([]);
}

function serverOf(requests: Request[]): Server {
  const [first] = requests;
  const responses = requests.map(({ call }) => call.response);
  const hasRead = responses.some(({ usage }) => usage?.cacheRead);
  const hasWritten = responses.some(({ usage }) => usage?.cacheWrite);
  // A gateway may pass on no discount, and a program that a trace shows may set no marks.
  const isUncached = requests.every(
    ({ call, rules, marks }) => call.response.cacheUnstated || (rules.needsMarks && !marks && !call.reader.isAgentLog),
  );
  const unmarked = requests.filter(({ marks }) => !marks).map(({ call }) => call);
  const longLanes = new Set(unmarked.filter(({ response }) => response.cacheWriteLongTokens).map(({ lane }) => lane));
  return {
    caches: ({ rules, model }, atBest) => {
      if (!rules.isKnown) return model === first?.model && (hasRead || hasWritten);
      return hasRead || hasWritten || atBest || !isUncached || !first?.rules.isKnown;
    },
    billsWrites: (model) => hasWritten || model !== first?.model || first.rules.needsMarks,
    warmShare: (call) => {
      const usage = call === first?.call ? call.response.usage : null;
      return usage ? Math.min(1, usage.cacheRead / usage.input) : 0;
    },
    isLong: ({ lane }) => longLanes.has(lane),
  };
}
