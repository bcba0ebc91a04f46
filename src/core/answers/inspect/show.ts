/** What `show` answers: a call as `inspect` gives it, with the text of its rows. Fields are added and never changed. */
import { structuredPatch } from 'diff';
import { isEdited } from '../../accounting/bill/marks.ts';
import { cacheBreakOf } from '../../accounting/cache/cache-break.ts';
import { editsOf, originalRequest, type Versions } from '../../accounting/rows/edits.ts';
import { rawRequest, rowText } from '../../accounting/rows/request-text.ts';
import { rowsOf } from '../../accounting/rows/rows.ts';
import type { CallResponse } from '../../calls/call.ts';
import { parseJson } from '../../calls/json.ts';
import { UserError } from '../../log/user-error.ts';
import { type CallRecord, unseenNoteOf } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { summarizeCall } from './report.ts';

const MOST_CHANGED_LINES = 4000;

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
    ...(isEdited(call.exchange) && { edits: showEdits(index, call) }),
  };
}

/** `original` is the program's request or the provider's answer, which is null where it gave none. */
function showEdits(index: SessionIndex, call: CallRecord) {
  const { request, answer } = editsOf(index, call);
  const { answerEdit, unsent } = call.exchange;
  const body = (text: string) => parseJson(text) ?? text;
  const said = ({ text, toolCalls, error }: CallResponse) => ({ text, toolCalls, ...(error && { error }) });
  return {
    request: request && {
      original: body(originalRequest(index, call)),
      edited: body(rawRequest(index, call, false)),
      diff: diffOf(request),
    },
    answer: answer &&
      answerEdit && {
        original: unsent ? null : said(answerEdit.original),
        edited: said(call.response),
        diff: diffOf(answer),
      },
  };
}

function diffOf({ before, after }: Versions): string {
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: MOST_CHANGED_LINES });
  return patch?.hunks.map(({ lines }) => lines.join('\n')).join('\n…\n') ?? 'Too many lines differ to list them.';
}
