import type { QueryName, QueryParams } from '../../src/core/protocol/queries.ts';
import { useQuery } from '../bridge/index.ts';

/**
 * `useQuery`, but until a long session has been read the value comes from the start of its log, and `isEarly` says so.
 * That suits a list in order of time, and never a total.
 */
export function useEarlyQuery<N extends QueryName>(name: N, params: QueryParams<N> | null, allowed = true) {
  const whole = useQuery(name, params);
  const isWaiting = allowed && params !== null && whole.value === undefined && whole.error === undefined;
  const early = useQuery(name, isWaiting ? { ...params, early: true } : null).value;
  return { ...whole, value: early ?? whole.value, isEarly: early !== undefined };
}
