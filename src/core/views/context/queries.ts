import { z } from 'zod';
import { changesOf } from '../../accounting/rows/changes.ts';
import { pageOf, rawRequest, rowText } from '../../accounting/rows/request-text.ts';
import { rowsOf } from '../../accounting/rows/rows.ts';
import { UserError } from '../../log/user-error.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { defineQuery } from '../query.ts';
import { callViewOf } from './call-view.ts';
import { chartOf, gaugeOf } from './chart.ts';

const whole = z.number().int().nonnegative();
const upTo = (most: number, usual: number) => whole.min(1).max(most).default(usual);
const range = { offset: whole.default(0), limit: upTo(64_000_000, 20_000) };

/** `seq` is any event of the call, or a later one; without it, the latest call. */
function findCall(index: SessionIndex, seq: number | undefined): CallRecord | undefined {
  return seq === undefined ? index.calls.findLast((call) => index.branches.includes(call)) : index.callAt(seq);
}

function requireCall(index: SessionIndex, seq: number | undefined): CallRecord {
  const call = findCall(index, seq);
  if (!call) throw new UserError('not-found', 'There is no model call at that point of the session.');
  return call;
}

export const contextQueries = {
  'context.chart': defineQuery(
    { offset: whole.optional(), limit: upTo(2000, 120), lane: z.string().optional(), around: whole.optional() },
    chartOf,
  ),
  'context.call': defineQuery({ seq: whole.optional(), rowLimit: upTo(100_000, 400) }, (index, { seq, rowLimit }) => {
    const call = findCall(index, seq);
    return call ? callViewOf(index, call, rowLimit) : null;
  }),
  'context.row': defineQuery({ seq: whole, key: z.string(), ...range }, (index, { seq, key, offset, limit }) => {
    const row = rowsOf(index, requireCall(index, seq)).find((candidate) => candidate.key === key);
    if (!row) throw new UserError('not-found', 'That call does not carry this row.');
    return pageOf(rowText(row), offset, limit);
  }),
  'context.raw': defineQuery({ seq: whole, pretty: z.boolean().default(true), ...range }, (index, params) =>
    pageOf(rawRequest(index, requireCall(index, params.seq), params.pretty), params.offset, params.limit),
  ),
  'context.gauge': defineQuery({}, gaugeOf),
  'context.changes': defineQuery({ seq: whole.optional(), withText: z.boolean().default(false) }, (index, params) =>
    changesOf(index, requireCall(index, params.seq), params.withText),
  ),
};
