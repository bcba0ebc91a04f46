import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Change, Subscription } from '../../src/core/protocol/client.ts';
import type { QueryName, QueryParams, QueryResult } from '../../src/core/protocol/queries.ts';
import { client } from './connect.ts';
import { type Answer, LiveQuery } from './live-query.ts';

export interface QueryState<Value> {
  /** The last answer. It stays while other parameters are asked, but never carries over to another session. */
  value: Value | undefined;
  /** The current parameters have no answer yet. A refresh behind a live run does not count. */
  busy: boolean;
  error: string | undefined;
  retry: () => void;
}

const watchers = new Set<(change: Change) => void>();
let subscription: Subscription | undefined;

function watch(watcher: (change: Change) => void): () => void {
  subscription ??= client.watch((change) => {
    for (const each of watchers) each(change);
  });
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

function concerns(change: Change, name: QueryName, sessionId: string | undefined): boolean {
  if (change.topic === 'sidecar') return name.startsWith('sidecar.') || name.startsWith('trials.');
  if (change.topic === 'logs') return name.startsWith('logs.') || name === 'spend.report';
  if (change.topic === 'session') return change.sessionId === sessionId;
  // The kernel holds the prices, which session queries use.
  return change.topic === 'kernel' || sessionId === undefined;
}

/** Asks now, and again whenever the answer may have changed. Null parameters ask nothing. */
export function useQuery<N extends QueryName>(name: N, params: QueryParams<N> | null): QueryState<QueryResult<N>> {
  type Value = QueryResult<N>;
  const sessionId = (params as { sessionId?: string } | null)?.sessionId;
  const subject = params ? JSON.stringify([name, sessionId]) : '';
  const key = subject + JSON.stringify(params);
  const [answer, setAnswer] = useState<Answer<Value>>({ key: '' });
  const isAbout = (given: Answer<Value>) => params !== null && given.key.startsWith(subject);

  const query = useMemo(
    () =>
      new LiveQuery<Value>((next) =>
        setAnswer((last) => (next.error !== undefined && isAbout(last) ? { ...next, value: last.value } : next)),
      ),
    [subject],
  );
  useLayoutEffect(() => {
    if (!params) return undefined;
    // A comparison changes with either of its runs.
    const ids = [sessionId, (params as { other?: { sessionId?: string } }).other?.sessionId ?? sessionId];
    const stop = watch((change) => ids.some((id) => concerns(change, name, id)) && query.refresh());
    return () => {
      stop();
      query.set(undefined);
    };
  }, [query]);
  useLayoutEffect(() => {
    if (params) query.set({ key, ask: () => client.query(name, params) });
  }, [query, key]);

  return {
    value: isAbout(answer) ? answer.value : undefined,
    busy: params !== null && answer.key !== key,
    error: answer.key === key ? answer.error : undefined,
    retry: () => query.askNow(),
  };
}
