/** Requests that count as the same, though a program built each afresh, with a new clock and new ids. */
import { hashOf } from '#bytes';
import { parseBody } from '../../core/calls/define-api.ts';
import { Memo } from '../../core/session/memo.ts';
import type { Intercepted } from '../../sources/proxy/intercept.ts';
import { maskOf } from '../../sources/proxy/replay-mask.ts';
import type { Flight } from './flight.ts';

export const VOLATILE = [':date', ':uuid', 'metadata', 'user', 'safety_identifier', 'prompt_cache_key'];

const mask = maskOf(VOLATILE);
const keys = new Memo<Intercepted, string>();

/** The calls that keep their program waiting, and of which this request may be a retry. */
export function twinsOf(incoming: Intercepted, flights: Flight[]): Flight[] {
  return flights.filter(({ keepsWaiting, sent }) => keepsWaiting && keyOf(sent) === keyOf(incoming));
}

function keyOf(intercepted: Intercepted): string {
  const { url, body } = intercepted.request;
  return keys.get(intercepted, () => {
    const json = parseBody(body);
    return `${url} ${hashOf(json === undefined ? body : JSON.stringify(mask(json)))}`;
  });
}
