import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../src/core/log/user-error.ts';
import type { QueryState } from '../../bridge/index.ts';

/**
 * Loads once for each `key`, unlike a query, which is asked again with every event. The last value stays until the next
 * arrives. `signal` aborts when the value is no longer wanted.
 */
export function useLoaded<Value>(key: string, load: (signal: AbortSignal) => Promise<Value>): QueryState<Value> {
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<{ key?: string; value?: Value; error?: string }>({});
  useEffect(() => {
    const wanted = new AbortController();
    const settle = (result: typeof answer) => wanted.signal.aborted || setAnswer({ key, ...result });
    load(wanted.signal).then(
      (value) => settle({ value }),
      (error: unknown) => settle({ error: messageOf(error) }),
    );
    return () => wanted.abort();
  }, [key, attempt]);
  const busy = answer.key !== key;
  return { value: answer.value, error: busy ? undefined : answer.error, busy, retry: () => setAttempt(attempt + 1) };
}
