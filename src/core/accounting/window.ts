import type { LogEvent, StatedWindow } from '../log/events.ts';
import type { CallRecord } from '../session/records.ts';
import type { Projection, SessionIndex } from '../session/session-index.ts';
import { formatCount } from '../text/format.ts';
import { contextWindow, modelOf } from './prices/prices.ts';

const statements: Projection<LogEvent<'window.stated'>[]> = () => {
  const state: LogEvent<'window.stated'>[] = [];
  return {
    state,
    apply(event) {
      if (event.kind === 'window.stated') state.push(event);
    },
  };
};

/** The window that the harness went by for this call, in tokens. */
function statedWindowOf(index: SessionIndex, call: CallRecord): number | undefined {
  return index.project(statements).findLast(({ seq }) => seq < call.seq)?.window?.tokens;
}

export function describeWindow(window: StatedWindow | undefined): string {
  if (!window) return 'not stated by its server';
  const source = { list: "the server's list of models", setting: 'your settings' }[window.source as string];
  return `${formatCount(window.tokens)} tokens, according to ${source ?? window.source}`;
}

export function windowOf(index: SessionIndex, call: CallRecord): number | null {
  return contextWindow(modelOf(index, call), call.exchange.url, index.prices, statedWindowOf(index, call));
}
