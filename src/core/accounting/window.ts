import type { StatedWindow } from '../log/events.ts';
import { headerValue } from '../log/exchange.ts';
import type { CallRecord } from '../session/records.ts';
import type { SessionIndex } from '../session/session-index.ts';
import { formatCount } from '../text/format.ts';
import { contextWindow, modelOf } from './prices/prices.ts';

const LONG_WINDOW_TOKENS = 1_000_000;

export function describeWindow(window: StatedWindow | undefined): string {
  if (!window) return 'not stated by its server';
  const source = { list: "the server's list of models", setting: 'your settings', log: 'its log' }[
    window.source as string
  ];
  return `${formatCount(window.tokens)} tokens, according to ${source ?? window.source}`;
}

export function windowOf(index: SessionIndex, call: CallRecord): number | null {
  // The window that the harness went by for this call.
  const stated = index.eventsOf('window.stated').findLast(({ seq }) => seq < call.seq)?.window?.tokens;
  const asked = asksForLongWindow(call) ? LONG_WINDOW_TOKENS : undefined;
  return contextWindow(modelOf(index, call), call.exchange.url, index.prices, stated ?? asked);
}

/** Some Claude models have a longer window for the requests that ask for it. */
export function asksForLongWindow({ exchange }: CallRecord): boolean {
  return headerValue(exchange.http?.headers ?? [], 'anthropic-beta')?.includes('context-1m') ?? false;
}
