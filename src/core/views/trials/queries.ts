/** What a trial can be worked out from the log alone. The daemon sends it, and answers `trials.list`. */
import { z } from 'zod';
import { chargeOf } from '../../accounting/bill/cost.ts';
import { UserError } from '../../log/user-error.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { originOf } from '../../text/trials.ts';
import { defineQuery } from '../query.ts';
import { applyEdit, baseOf, parseRequest, recordedOf } from './draft.ts';
import { planOf } from './plan.ts';
import { keysOf, saidIn } from './said.ts';
import { editShape, orderShape } from './shapes.ts';
import type { Original, TrialDraft, TrialField, TrialPlan } from './views.ts';

const { seq } = editShape;
const json = z.string().optional();
const to = z.object({
  api: z.enum(['openai-responses', 'openai-chat', 'anthropic-messages']),
  baseUrl: z.string().max(4096),
  model: z.string().max(200),
});

export const trialQueries = {
  'trial.draft': defineQuery({ seq, json }, (index, params) => draftOf(index, callAt(index, params.seq), params.json)),

  'trial.row': defineQuery({ seq, json, key: z.string() }, (index, params): TrialField[] => {
    const row = baseOf(index, callAt(index, params.seq), params.json).rows.find(({ key }) => key === params.key);
    if (!row) throw new UserError('not-found', 'The request has no such row.');
    // A prompt's blocks may have blank ones between them.
    return row.fields.filter(({ text }) => !/^\s+$/.test(text)).map(({ key, label, text }) => ({ key, label, text }));
  }),

  'trial.json': defineQuery(editShape, (index, params) => {
    const { text } = applyEdit(index, callAt(index, params.seq), params.edit);
    return JSON.stringify(parseRequest(text), null, 2);
  }),

  'trial.plan': defineQuery({ ...orderShape, to }, (index, order): TrialPlan => {
    const { body: _, headers: __, ...plan } = planOf(index, callAt(index, order.seq), order);
    return plan;
  }),

  'trial.request': defineQuery({ ...orderShape, to }, (index, order) => planOf(index, callAt(index, order.seq), order)),

  'trial.original': defineQuery({ seq }, (index, params) => {
    const call = callAt(index, params.seq);
    return { seq: call.seq, original: originalOf(index, call) };
  }),
};

function callAt(index: SessionIndex, at: number): CallRecord {
  const call = index.callAt(at);
  if (!call) throw new UserError('not-found', 'There is no model call at that point of the session.');
  return call;
}

function draftOf(index: SessionIndex, call: CallRecord, edited: string | undefined): TrialDraft {
  const { model } = index.requestOf(call);
  const origin = originOf(call.exchange.url);
  const draft: TrialDraft = { seq: call.seq, number: call.number, api: call.reader.api, origin, model, rows: [] };
  let blamed: 'obstacle' | 'fault' = 'obstacle';
  try {
    recordedOf(index, call);
    blamed = 'fault';
    return { ...draft, rows: baseOf(index, call, edited).rows.map(({ path: _, fields: __, ...row }) => row) };
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== 'invalid') throw error;
    return { ...draft, [blamed]: error.message };
  }
}

/** What the model said, even where the debugger gave the program something else. */
function originalOf(index: SessionIndex, call: CallRecord): Original {
  const { answerEdit, unsent, end } = call.exchange;
  const response = answerEdit && !unsent ? answerEdit.original : call.response;
  const { state, model, usage, usd } = chargeOf(index, call.exchange);
  return {
    ...saidIn(response),
    ...(state === 'done' && keysOf(response)),
    state: unsent && !answerEdit ? 'unsent' : state === 'refused' ? 'failed' : state,
    error: state === 'done' ? undefined : (response.error ?? end?.error),
    finish: response.finish,
    durationMs: call.durationMs,
    model,
    usage,
    usd,
    madeBy: answerEdit && unsent ? 'debugger' : index.created?.scripted ? 'script' : undefined,
  };
}
