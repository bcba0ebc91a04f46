/**
 * Turns the assistant messages of a run into model calls. Where a tap saw the call, the real exchange is logged in the
 * message's lane. Otherwise the call is rebuilt from the node's state and the streamed chunks, as `model.*` events.
 */
import { asObject, asObjects, asText } from '../../core/calls/json.ts';
import { messageText, modelNameOf, toolCallsOf } from '../../core/calls/langchain.ts';
import type { Chunk, JsonObject } from '../../core/log/events.ts';
import type { SafeWriter } from '../../core/log/safe-writer.ts';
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
  tap?: WireTap;
  /** The calls are read from history: made earlier, by whoever ran the thread. */
  areEarlier?: boolean;
}

export class CallRecorder {
  private readonly parts: CallRecorderParts;
  private readonly byTask = new Map<string, Call[]>();
  private readonly taskStarts = new Map<string, number>();
  private readonly released: HeldExchange[] = [];
  private timer?: NodeJS.Timeout;

  constructor(parts: CallRecorderParts) {
    this.parts = parts;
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

  /** `answers` are the assistant messages that the task added to the state. Returns those that no model wrote. */
  taskEnded(task: Task, answers: JsonObject[], hasFailed: boolean): JsonObject[] {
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
    }
    for (const call of this.byTask.get(task.id) ?? []) this.end(call, hasFailed ? 'aborted' : 'complete');
    this.byTask.delete(task.id);
    if (hasFailed) this.release(this.parts.tap?.takeFailures() ?? [], { lane: task.lane, node: task.node });
    return handWritten;
  }

  /** Calls that no node's messages named are no step of the conversation, but they are on the bill. */
  addUnjoined(exchanges: HeldExchange[], lane: string): void {
    this.release(exchanges, { lane, purpose: 'tool' });
  }

  /** Where the run `goesOn` without us, its open calls stay open for whoever takes it up. */
  close(goesOn: boolean): void {
    this.flush();
    for (const exchange of this.released) exchange.end('aborted');
    if (!goesOn) for (const call of [...this.byTask.values()].flat()) this.end(call, 'aborted');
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
    for (const exchange of exchanges)
      exchange.release((now) => recordExchange(writer, { ...writer.place, ...labels }, now));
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
    const { exchange, model, purpose, startedAt: at, task } = call;
    const { lane, node } = task;
    const chunks = call.unwritten.splice(0);
    writer.note('A model call', function* () {
      if (!logged.has(exchange)) {
        const given = writer.putText(JSON.stringify({ model, messages: messagesInView(task.state) }));
        yield { kind: 'model.called', at, lane, exchange, node, purpose, given, earlier: areEarlier };
      }
      if (chunks.length > 0) yield { kind: 'model.streamed', lane, exchange, chunks };
    });
  }

  private end(call: Call, outcome: 'complete' | 'aborted'): void {
    if (call.phase === 'settled') return;
    this.write(call);
    call.phase = 'settled';
    const { exchange, task } = call;
    this.parts.writer.note("A model call's end", () => [{ kind: 'model.ended', lane: task.lane, exchange, outcome }]);
  }
}

/** Deep Agents keeps compacted messages in the state, and sends the model their summary instead. */
function messagesInView(state: JsonObject): JsonObject[] {
  const messages = asObjects(state.messages);
  const event = asObject(state._summarizationEvent ?? state._summarization_event);
  const cutoff = event.cutoffIndex ?? event.cutoff_index;
  if (typeof cutoff !== 'number') return messages;
  return [...asObjects(event.summaryMessage ?? event.summary_message), ...messages.slice(cutoff)];
}

export interface LoggedCall {
  chunks: number;
  outcome?: string;
}
