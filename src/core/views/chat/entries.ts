import { chargeOf, totalsOf } from '../../accounting/bill/cost.ts';
import { marksOf } from '../../accounting/bill/marks.ts';
import { asObjects, parseJson } from '../../calls/json.ts';
import { emptyAnswer } from '../../calls/response-reader.ts';
import type { Json, JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import type { CallRecord, ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { clip } from '../../text/format.ts';
import { argumentsGist, toolDurationMs } from '../events/tool-rows.ts';
import { editedArguments } from '../tool-effects.ts';
import type { Slot, TurnFold } from './fold.ts';
import type { AnswerEntry, Entry, ToolEntry, ToolState } from './views.ts';

/** The arguments that say the most about a call, best first. Without one, its first string is used. */
const TELLING_ARGUMENTS = [
  'pattern',
  'file_path',
  'path',
  'query',
  'question',
  'description',
  'command',
  'url',
  'title',
];

export function entryOf(index: SessionIndex, { key, seq, parent, subject, turn }: Slot): Entry {
  const listed = { key, seq, parent: parent?.key };
  switch (subject.kind) {
    case 'prompt':
    case 'note':
      return { ...listed, ...subject };
    case 'answer':
      return { ...listed, ...answerOf(index, subject.call) };
    case 'tool':
      return { ...listed, ...toolOf(index, subject.tool, turn) };
    case 'logged': {
      const { event } = subject;
      if (event.kind === 'graph.state')
        return { ...listed, kind: 'state', values: parseJson(index.readText(event.values)) ?? null };
      return {
        ...listed,
        kind: 'answer',
        text: index.readText(event.text),
        reasoning: '',
        streaming: false,
        preparing: [],
      };
    }
    case 'compaction': {
      const { replacedMessages, keptMessages, by } = subject.event;
      const afterTurn = by !== undefined;
      return { ...listed, kind: 'compaction', replacedMessages, keptMessages, automatic: !afterTurn, afterTurn };
    }
  }
}

function answerOf(index: SessionIndex, call: CallRecord): Omit<AnswerEntry, 'key' | 'seq'> {
  // A call that turned out to be the summarizer's said nothing to the user.
  const { text, reasoning, toolCalls } = call.exchange.purpose ? emptyAnswer() : call.response;
  const streaming = !call.exchange.end && !call.exchange.paused;
  const preparing = streaming ? toolCalls.map(({ name }) => name) : [];
  return {
    kind: 'answer',
    text,
    reasoning,
    streaming,
    preparing,
    problem: problemOf(index, call),
    marks: marksOf(call.exchange),
  };
}

function problemOf(index: SessionIndex, { exchange, response }: CallRecord): string | undefined {
  const { end, http, replayed } = exchange;
  const status = http?.status;
  // The program got a whole answer where a person wrote one.
  if (!end || exchange.unsent || exchange.answerEdit) return undefined;
  if (chargeOf(index, exchange).state === 'done') {
    if (response.finish === 'length') return 'The answer reached the limit on output tokens.';
    if (response.finish === 'filtered') return 'The provider’s filter stopped the answer.';
    const isEmpty = response.text === '' && response.reasoning === '' && response.toolCalls.length === 0;
    return isEmpty && response.finish === 'stop' && exchange.turn ? 'The model’s answer was empty.' : undefined;
  }
  if (status !== undefined && status >= 300)
    return clip(`HTTP ${status}${response.error ? `: ${response.error}` : ''}`);
  if (end.outcome === 'aborted') return 'Stopped before the answer ended.';
  if (http && status === undefined) return replayed ? 'The recording has no answer.' : 'The server was not reached.';
  return response.error ? clip(response.error) : 'The stream broke off.';
}

function toolOf(index: SessionIndex, tool: ToolRecord, turn: TurnFold): Omit<ToolEntry, 'key'> {
  const { name, started, gate, subLane } = tool;
  const decided = gate?.decided && { decision: gate.decided.decision, by: gate.decided.by };
  return {
    kind: 'tool',
    seq: started?.seq ?? gate?.seq ?? tool.seq,
    name,
    summary: summaryOf(editedArguments(tool) ?? tool.args),
    state: stateOf(tool, !turn.record || turn.record.end !== undefined || !index.can.grow),
    durationMs: toolDurationMs(tool),
    decided,
    ...(gate?.gate.type === 'question' && decided?.decision.type === 'reject' && { isDeclined: true }),
    subagent: subLane && { name: subLane.name, totals: totalsOf(index, subLane.calls) },
  };
}

function stateOf({ gate, rule, started, ended, carried }: ToolRecord, isOver: boolean): ToolState {
  if (gate && !gate.decided && !gate.lapsed) return 'waiting';
  if (gate?.decided?.decision.type === 'reject') return 'rejected';
  if (rule === 'deny') return 'denied';
  if (ended) return ended.outcome;
  if (carried) return carried.isError ? 'error' : 'ok';
  if (gate?.decided?.decision.type === 'answer') return 'ok';
  if (isOver) return 'unanswered';
  return started ? 'running' : 'pending';
}

function summaryOf(args: Json): string {
  // Arguments that are not whole JSON are kept as text.
  if (typeof args === 'string') return clip(args);
  if (!isRecord(args)) return clip(JSON.stringify(args));
  if (Array.isArray(args.todos)) return planSummary(asObjects(args.todos));
  if (Array.isArray(args.command)) return argumentsGist(args.command);
  if (typeof args.action === 'string') return argumentsGist(args);
  const telling = [...TELLING_ARGUMENTS.map((name) => args[name]), ...Object.values(args)];
  const text = telling.find((value) => typeof value === 'string' && value !== '');
  if (typeof text === 'string') return clip(text);
  const brief = (value: Json) => (Array.isArray(value) ? `${value.length}` : JSON.stringify(value));
  return clip(
    Object.entries(args)
      .map(([name, value]) => `${name}: ${brief(value)}`)
      .join(', '),
  );
}

function planSummary(todos: JsonObject[]): string {
  const progress = `${todos.filter(({ status }) => status === 'completed').length} of ${todos.length} done`;
  const current = todos.find(({ status }) => status === 'in_progress')?.content;
  return clip(typeof current === 'string' ? `${progress} · ${current}` : progress);
}
