/** What `show` answers: a call as `inspect` gives it, with the text of its rows. Fields are added and never changed. */
import { cacheBreakOf } from '../../accounting/cache/cache-break.ts';
import { rowText } from '../../accounting/rows/request-text.ts';
import { rowsOf } from '../../accounting/rows/rows.ts';
import { UserError } from '../../log/user-error.ts';
import { unseenNoteOf } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { summarizeCall } from './report.ts';

export type ShownCall = ReturnType<typeof showCall>;

/** Calls count from 1. With `indented`, schemas and arguments are laid out for a person, and not as they were sent. */
export function showCall(index: SessionIndex, number: number, indented = false) {
  const call = index.calls[number - 1];
  if (!call) {
    const { length } = index.calls;
    const range = length === 0 ? 'It has no model call' : length === 1 ? 'It has only call 1' : `It has 1 to ${length}`;
    throw new UserError('not-found', `The run has no call ${number}. ${range}.`);
  }
  const rows = rowsOf(index, call).map((row) => {
    const { kind, label, tokens, cached, usd, held } = row;
    return { kind, label, tokens, cached, usd, ...(held && { held }), text: indented ? rowText(row) : row.text };
  });
  return {
    ...summarizeCall(index, call),
    reasoning: call.response.reasoning,
    cacheUnstated: call.response.cacheUnstated,
    unseenNote: unseenNoteOf(call),
    cacheBreak: cacheBreakOf(index, call),
    rows,
  };
}
