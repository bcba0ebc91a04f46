/**
 * Turns the assistant messages of a run into model calls. Where a tap saw the call, the real exchange is logged in the
 * message's lane. Otherwise the call is rebuilt from the node's state and the streamed chunks, as `model.*` events.
 */
import { findApi } from '../../core/calls/apis.ts';
import { asObject, asObjects, asText } from '../../core/calls/json.ts';
import { messageText, modelNameOf, toolCallsOf } from '../../core/calls/langchain.ts';
import { type BlobRef, type Chunk, type JsonObject, MAIN_LANE } from '../../core/log/events.ts';
import type { WireRequest } from '../../core/log/exchange.ts';
import type { SafeWriter } from '../../core/log/safe-writer.ts';
import { SUMMARIZER_OPENINGS, textOf } from '../../core/session/outline.ts';
import { messagesInView, type SummaryWording } from '../harness/compaction.ts';
import { type ExchangeLabels, recordExchange } from '../http/exchange-recorder.ts';
import type { HeldExchange, WireTap } from './wire-tap.ts';

const BATCH_MS = 50;

export interface Task {
  id: string;
  lane: string;
  node: string;
  /** The state that it was given. */
  state: JsonObject;
}

interface Call {
  task: Task;
  messageId: string;
  exchange: string;
  model: string;
  purpose?: 'summary';
  /** What it was sent, where the end of its task shows that this was not the task's own state. */
  sent?: JsonObject[];
  startedAt: number;
  lastAt: number;
  /** `unsure` waits for the tap to have it. Nothing more is logged of one that is `settled`. */
  phase: 'unsure' | 'rebuilt' | 'settled';
  text: string;
  unwritten: Chunk[];
  /** Chunks that a stream read again from its start will repeat. */
  repeats: number;
}

export interface CallRecorderParts {
  writer: SafeWriter;
  logged: ReadonlyMap<string, LoggedCall>;
  wording: SummaryWording;
  tap?: WireTap;
  /** The calls are read from history: made earlier, by whoever ran the thread. */
  areEarlier?: boolean;
}

export class CallRecorder {
  private readonly parts: CallRecorderParts;
  private readonly byTask = new Map<string, Call[]>();
  private readonly taskStarts = new Map<string, number>();
  private readonly released: HeldExchange[] = [];
  private readonly stopWatching;
  private timer?: NodeJS.Timeout;

  constructor(parts: CallRecorderParts) {
    this.parts = parts;
    this.stopWatching = parts.tap?.watch();
  }

  taskStarted(task: Task): void {
    this.taskStarts.set(task.id, this.parts.writer.now());
  }

  streamed(task: Task, chunk: JsonObject, metadata: JsonObject): void {
    const known = this.byTask.get(task.id)?.find(({ messageId }) => messageId === asText(chunk.id));
    const call = known ?? this.begin(task, chunk, metadata);
    call.text += messageText(chunk);
    this.join(call, chunk);
    this.add(call, { chunk });
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  /**
   * `answers` are the assistant messages that the task added to the state. Returns those that no model wrote.
   * `compacted` is the task's state with the summary that it wrote, if it wrote one.
   */
  taskEnded(task: Task, answers: JsonObject[], hasFailed: boolean, compacted?: JsonObject): JsonObject[] {
    const calls = this.byTask.get(task.id) ?? [];
    const spare = calls.filter(({ purpose, messageId }) => !purpose && !answers.some(({ id }) => id === messageId));
    const handWritten: JsonObject[] = [];
    for (const message of answers) {
      const isModels = Boolean(message.usage_metadata) || modelNameOf(message) !== '';
      // A message may be given its id only after it was streamed.
      const known = calls.find(({ messageId }) => messageId === message.id) ?? (isModels ? spare.pop() : undefined);
      if (!known && !isModels) {
        handWritten.push(message);
        continue;
      }
      const call = known ?? this.begin(task, message, {});
      call.text = messageText(message);
      this.join(call, message);
      this.add(call, { message });
      if (compacted) call.sent = messagesInView(compacted, this.parts.wording);
    }
    if (compacted) this.findSummarizer(task, spare, compacted);
    for (const call of this.byTask.get(task.id) ?? []) this.end(call, hasFailed ? 'aborted' : 'complete');
    this.byTask.delete(task.id);
    if (hasFailed) this.release(this.parts.tap?.takeFailures() ?? [], { lane: task.lane, node: task.node });
    return handWritten;
  }

  /** Where the run `goesOn` without us, its open calls stay open for whoever takes it up. */
  close(goesOn: boolean): void {
    // Calls that no node's messages named are no step of the conversation, but they are on the bill.
    this.release(this.stopWatching?.() ?? [], { lane: MAIN_LANE, purpose: 'tool' });
    this.flush();
    for (const exchange of this.released) exchange.end('aborted');
    if (!goesOn) for (const call of [...this.byTask.values()].flat()) this.end(call, 'aborted');
  }

  /** The stock middleware summarizes in the model's own node, so its call is the other one whose words are in the summary. */
  private findSummarizer(task: Task, calls: Call[], compacted: JsonObject): void {
    const { wording } = this.parts;
    const [summary = {}, ...kept] = messagesInView(compacted, wording);
    const call = calls.findLast(
      ({ text }) => text.trim() !== '' && squeeze(messageText(summary)).includes(squeeze(text)),
    );
    const seen = messagesInView(task.state, wording);
    if (call) Object.assign(call, { purpose: 'summary', sent: seen.slice(0, seen.length - kept.length) });
  }

  private begin(task: Task, first: JsonObject, metadata: JsonObject): Call {
    const { logged, writer, tap } = this.parts;
    const siblings = this.byTask.get(task.id) ?? [];
    const messageId = asText(first.id);
    // Named after the message, so that reading a stream twice logs it once.
    let exchange = `${task.id}:${messageId || siblings.length}`;
    while (logged.get(exchange)?.outcome === 'aborted') exchange += '+';
    const before = logged.get(exchange);
    const call: Call = {
      task,
      messageId,
      exchange,
      model: asText(metadata.ls_model_name) || modelNameOf(first),
      purpose: metadata.lc_source === 'summarization' ? 'summary' : undefined,
      startedAt: siblings.at(-1)?.lastAt ?? this.taskStarts.get(task.id) ?? writer.now(),
      lastAt: writer.now(),
      phase: before?.outcome ? 'settled' : before || !tap ? 'rebuilt' : 'unsure',
      text: '',
      unwritten: [],
      repeats: before?.chunks ?? 0,
    };
    this.byTask.set(task.id, [...siblings, call]);
    return call;
  }

  private join(call: Call, message: JsonObject): void {
    if (call.phase !== 'unsure') return;
    const ids = [message, asObject(message.response_metadata), ...asObjects(message.tool_call_chunks)];
    const clues = { ids: [...ids, ...toolCallsOf(message)].map(({ id }) => asText(id)), text: call.text };
    const attempts = this.parts.tap?.takeAnswer(clues) ?? [];
    if (attempts.length === 0) return;
    const labels = { lane: call.task.lane, node: call.task.node, purpose: call.purpose };
    const isTaken = this.parts.logged.has(call.exchange);
    this.release(attempts.slice(0, -1), labels);
    this.release(attempts.slice(-1), { ...labels, exchange: isTaken ? undefined : call.exchange });
    call.phase = 'settled';
  }

  private release(exchanges: HeldExchange[], labels: ExchangeLabels): void {
    const { writer } = this.parts;
    for (const exchange of exchanges) {
      const purpose = asksForSummary(exchange.request) ? 'summary' : labels.purpose;
      exchange.release((now) => recordExchange(writer, { ...writer.place, ...labels, purpose }, now));
    }
    this.released.push(...exchanges);
  }

  private add(call: Call, frame: JsonObject): void {
    call.lastAt = this.parts.writer.now();
    if (call.phase === 'settled') return;
    if (frame.chunk && call.repeats-- > 0) return;
    call.unwritten.push({ afterMs: call.lastAt - call.startedAt, text: `data: ${JSON.stringify(frame)}\n\n` });
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const call of [...this.byTask.values()].flat()) if (call.phase === 'rebuilt') this.write(call);
  }

  private write(call: Call): void {
    const { writer, logged, areEarlier } = this.parts;
    const { exchange, purpose, startedAt: at, task } = call;
    const { lane, node } = task;
    const chunks = call.unwritten.splice(0);
    const given = () => this.putGiven(call);
    writer.note('A model call', function* () {
      if (!logged.has(exchange))
        yield { kind: 'model.called', at, lane, exchange, node, purpose, given: given(), earlier: areEarlier };
      if (chunks.length > 0) yield { kind: 'model.streamed', lane, exchange, chunks };
    });
  }

  private end(call: Call, outcome: 'complete' | 'aborted'): void {
    if (call.phase === 'settled') return;
    const { exchange, task, purpose } = call;
    const isMisstated = call.sent && this.parts.logged.has(exchange);
    this.write(call);
    call.phase = 'settled';
    this.parts.writer.note("A model call's end", () => [
      {
        kind: 'model.ended',
        lane: task.lane,
        exchange,
        outcome,
        ...(isMisstated && { given: this.putGiven(call), purpose }),
      },
    ]);
  }

  private putGiven({ model, task, sent }: Call): BlobRef {
    const { writer, wording } = this.parts;
    return writer.putText(JSON.stringify({ model, messages: sent ?? messagesInView(task.state, wording) }));
  }
}

/** The middleware indents a summary as it wraps it. */
const squeeze = (text: string) => text.replace(/\s+/g, '');

/** The stock summarizer does not mark its call, but its prompt gives it away. */
function asksForSummary({ method, url, body }: WireRequest): boolean {
  const [first] = (body && findApi(method, url)?.readRequest(url, body).messages) ?? [];
  return SUMMARIZER_OPENINGS.test(textOf(first?.parts ?? []));
}

export interface LoggedCall {
  chunks: number;
  outcome?: string;
}
