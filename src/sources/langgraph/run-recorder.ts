/**
 * Turns a server's `tasks` and `messages` streams into the events that a local session writes. Everything is keyed by
 * task id, so a stream that is read again, or a history that overlaps it, adds only what the log lacks.
 */
import { asList, asObject, asObjects, asText } from '../../core/calls/json.ts';
import { messageText, roleOf } from '../../core/calls/langchain.ts';
import { type Json, type JsonObject, type LogWriter, MAIN_LANE } from '../../core/log/events.ts';
import { type Observation, SafeWriter } from '../../core/log/safe-writer.ts';
import { type Turn, toolKey } from '../../core/session/turn.ts';
import { laneOf } from '../harness/current-task.ts';
import { GraphRecorder } from '../harness/graph-recorder.ts';
import { newMessages } from '../harness/plain-update.ts';
import { CallRecorder, type CallRecorderParts, type Task } from './call-recorder.ts';
import { compactedState, stateOf, toolCallsRunBy, withWholeFiles, writesOf } from './task-state.ts';

const TOOLS_NODE = 'tools';
export const INPUT_NODE = '__start__';

interface RunRecorderLog extends LogWriter {
  now: () => number;
  /** The model calls that it already holds. */
  calls: CallRecorderParts['logged'];
}

export class RunRecorder {
  readonly writer: SafeWriter;
  /** The innermost task that raised each interrupt, by the interrupt's id. */
  readonly askers = new Map<string, Task>();
  private readonly turn: Turn;
  private readonly graph: GraphRecorder;
  private readonly calls: CallRecorder;
  private readonly running = new Map<string, Task>();
  /** The `subagent_type` that each tool call asked for, by the call's id. */
  private readonly subagentTypes = new Map<string, string>();

  constructor(log: RunRecorderLog, turn: Turn, source: Pick<CallRecorderParts, 'tap' | 'areEarlier' | 'wording'>) {
    this.turn = turn;
    this.writer = new SafeWriter(log, turn.place, log.now);
    this.graph = new GraphRecorder(this.writer, turn, source.wording);
    this.calls = new CallRecorder({ writer: this.writer, logged: log.calls, ...source });
  }

  /** `event` is a stream's mode, then the namespace of the subgraph, joined by bars. */
  record(event: string, data: Json): void {
    const [mode, ...namespace] = event.split('|');
    this.writer.note('A step of the graph', () => {
      if (mode === 'tasks') return this.observeTask(namespace, asObject(data));
      if (mode === 'messages') this.observeChunk(asList(data));
      return [];
    });
  }

  close(goesOn: boolean): void {
    this.calls.close(goesOn);
    this.writer.close();
  }

  private observeChunk([message, about]: Json[]): void {
    const [chunk, metadata] = [asObject(message), asObject(about)];
    const task = this.running.get(laneOf(asText(metadata.langgraph_checkpoint_ns).split('|')));
    // The stream also carries the messages that a node merely returns.
    const isModels = Boolean(metadata.ls_provider ?? metadata.ls_model_type);
    if (task && isModels && roleOf(chunk) === 'assistant') this.calls.streamed(task, chunk, metadata);
  }

  private *observeTask(namespace: string[], chunk: JsonObject): Generator<Observation, void, void> {
    const id = asText(chunk.id);
    if (this.turn.has('end', id)) return;
    yield* this.openLane(namespace);
    const task = this.running.get(id) ?? {
      id,
      lane: laneOf(namespace),
      node: asText(chunk.name),
      state: stateOf(chunk.input),
    };
    if ('result' in chunk || chunk.error) return yield* this.endTask(namespace, task, chunk);

    this.running.set(id, task);
    this.calls.taskStarted(task);
    this.graph.record([namespace, 'tasks', { id, name: task.node, input: task.state }]);
    if (task.node !== TOOLS_NODE) return;
    for (const { id: toolCallId, name: tool, arguments: args } of toolCallsRunBy(chunk.input)) {
      const { lane } = task;
      this.subagentTypes.set(toolCallId, asText(asObject(args).subagent_type));
      if (this.turn.openTools.has(toolKey({ lane, toolCallId }))) continue;
      yield {
        kind: 'tool.started',
        lane,
        taskId: id,
        toolCallId,
        tool,
        args: this.writer.putText(JSON.stringify(args)),
      };
    }
  }

  private *endTask(namespace: string[], task: Task, chunk: JsonObject): Generator<Observation, void, void> {
    const { id, lane, node } = task;
    const interrupts = asObjects(chunk.interrupts);
    const error = chunk.error ? {} : undefined;
    const writes = writesOf(chunk.result);
    // A subgraph hands its messages up to its node, and they are in its own lane already.
    const own = this.turn.has('lane', id) || node === INPUT_NODE ? [] : newMessages(writes, task.state);
    this.running.delete(id);
    for (const interrupt of interrupts) {
      if (!this.askers.has(asText(interrupt.id))) this.askers.set(asText(interrupt.id), task);
    }

    const answers = own.filter((message) => roleOf(message) === 'assistant');
    const handWritten = this.calls.taskEnded(task, answers, error !== undefined, compactedState(task.state, writes));
    for (const text of handWritten.map((message) => messageText(message))) {
      if (text !== '') yield { kind: 'graph.said', lane, node, text: this.writer.putText(text) };
    }
    this.graph.record([namespace, 'tasks', { id, name: node, result: withWholeFiles(writes), interrupts, error }]);
    if (node === TOOLS_NODE) return;
    // A tool node may have any name, and a hook answers for a call that a person rejected.
    for (const message of own.filter((each) => roleOf(each) === 'tool')) {
      const call = { lane, toolCallId: asText(message.tool_call_id), tool: asText(message.name) };
      const outcome = message.status === 'error' ? 'error' : 'ok';
      yield { kind: 'tool.ended', ...call, outcome, result: this.writer.putText(messageText(message)) };
    }
  }

  /** A graph that runs inside a task is a lane: a subagent's where a tool started it, else a subgraph's. */
  private *openLane(namespace: string[]): Generator<Observation, void, void> {
    const lane = laneOf(namespace);
    if (lane === MAIN_LANE || this.turn.has('lane', lane)) return;
    const depth = namespace.findLastIndex((segment) => segment.endsWith(`:${lane}`));
    const [node = lane] = namespace[depth]?.split(':') ?? [];
    const parent = laneOf(namespace.slice(0, depth));
    const [tool, ...others] = [...this.turn.openTools.values()].filter(({ taskId }) => taskId === lane);
    if (!tool || others.length > 0) return yield { kind: 'lane.opened', lane, parent, name: node };
    const name = this.subagentTypes.get(tool.toolCallId) || tool.tool;
    yield { kind: 'lane.opened', lane, parent, name, toolCallId: tool.toolCallId };
  }
}
