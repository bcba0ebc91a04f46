/** A thread's checkpoints. They hold each task of the main graph with its result, but nothing of a subgraph's. */
import { asList, asObject, asObjects, asText, without } from '../../core/calls/json.ts';
import { messageText, roleOf } from '../../core/calls/langchain.ts';
import type { Json, JsonObject } from '../../core/log/events.ts';
import type { SafeWriter } from '../../core/log/safe-writer.ts';
import { newMessages } from '../../sources/harness/plain-update.ts';
import { INPUT_NODE, type RunRecorder } from '../../sources/langgraph/run-recorder.ts';
import { pendingToolCalls, writesOf } from '../../sources/langgraph/task-state.ts';
import type { SessionState } from '../turns/state.ts';
import type { Server } from './server.ts';
import { isDeepAgent } from './topology.ts';

const PAGE_CHECKPOINTS = 100;
/** Each checkpoint holds the whole state, so a thread's history grows with the square of its length. */
const MAX_CHECKPOINTS = 1000;

export interface Snapshot {
  id?: string;
  parentId?: string;
  at: number;
  /** A turn begins with it. */
  isInput: boolean;
  values: JsonObject;
  next: string[];
  tasks: { id: string; name: string; result: Json; error: string; interrupts: { id: string; value: Json }[] }[];
}

function readSnapshot(state: unknown): Snapshot {
  const { checkpoint, parent_checkpoint, created_at, metadata, values, next, tasks } = asObject(state as Json);
  const idOf = (holder: Json | undefined) => asText(asObject(holder).checkpoint_id) || undefined;
  return {
    id: idOf(checkpoint),
    parentId: idOf(parent_checkpoint),
    at: Date.parse(asText(created_at)) || Date.now(),
    isInput: asObject(metadata).source === 'input',
    values: asObject(values),
    next: asList(next).map(asText),
    tasks: asObjects(tasks).map((task) => ({
      id: asText(task.id),
      name: asText(task.name),
      result: task.result ?? null,
      error: asText(task.error),
      interrupts: asObjects(task.interrupts).map(({ id, value = null }) => ({ id: asText(id), value })),
    })),
  };
}

/** The thread's latest state, or that at `checkpoint`. */
export async function fetchSnapshot(server: Server, thread: string, checkpoint?: string): Promise<Snapshot> {
  return readSnapshot(await server.sdk.threads.getState(thread, checkpoint));
}

/** The latest turns on the line that leads to the thread's head, oldest first. A turn is a list of checkpoints. */
export async function fetchTurns(server: Server, thread: string, maxTurns = Infinity) {
  const turns: Snapshot[][] = [];
  let steps: Snapshot[] = [];
  let oldest: Snapshot | undefined;
  let before: { configurable: { checkpoint_id?: string } } | undefined;
  for (let read = 0; read < MAX_CHECKPOINTS; read += PAGE_CHECKPOINTS) {
    const page = (await server.sdk.threads.getHistory(thread, { limit: PAGE_CHECKPOINTS, before })).map(readSnapshot);
    for (const snapshot of page) {
      // The others belong to forks.
      if (oldest && oldest.parentId !== snapshot.id) continue;
      oldest = snapshot;
      steps.unshift(snapshot);
      if (!snapshot.isInput && snapshot.parentId !== undefined) continue;
      turns.unshift(steps);
      steps = [];
      if (turns.length >= maxTurns) return { turns, isWhole: snapshot.parentId === undefined };
    }
    if (page.length < PAGE_CHECKPOINTS) break;
    before = { configurable: { checkpoint_id: page.at(-1)?.id } };
  }
  return { turns, isWhole: oldest?.parentId === undefined };
}

/** What began a turn: its last user message, or else its input as JSON. */
export function promptOf([first, second]: Snapshot[]): string {
  const input = first?.tasks.find(({ name }) => name === INPUT_NODE)?.result;
  const given = input ? writesOf(input) : ((second ?? first)?.values ?? {});
  const said = newMessages(given, {}).findLast((message) => roleOf(message) === 'user');
  return said ? messageText(said) : JSON.stringify(given);
}

/** Plays a turn's checkpoints as the stream that made them. `reach` is told the time of each step. */
export function replaySteps(recorder: RunRecorder, steps: Snapshot[], reach?: (at: number) => void): void {
  for (const [position, { at, values, tasks }] of steps.entries()) {
    const following = steps[position + 1];
    const done = tasks.filter(({ result }) => following || result !== null);
    const pending = pendingToolCalls(values);
    reach?.(at);
    for (const { id, name, result } of done) {
      // A checkpoint does not say which tool call a task was sent, but its result does.
      const answered = new Set(newMessages(writesOf(result), values).map((message) => message.tool_call_id));
      const own = pending.filter((call) => answered.has(call.id));
      const sent = own.map((call) => ({ id: call.id, name: call.name, args: call.arguments }));
      recorder.record('tasks', { id, name, input: { ...values, lg_tool_call: sent } });
    }
    reach?.(following?.at ?? at);
    for (const { id, name, result } of done) recorder.record('tasks', { id, name, result: result ?? {} });
  }
}

/** A Deep Agent's state has panels of its own. Any other is shown as data. */
export function noteState(writer: SafeWriter, state: SessionState, { values }: Snapshot): void {
  const hidden = Object.keys(values).filter((key) => key === 'messages' || key.startsWith('_'));
  const shown = without(values, hidden);
  if (isDeepAgent(state) || Object.keys(shown).length === 0) return;
  writer.note("The graph's state", () => [{ kind: 'graph.state', values: writer.putText(JSON.stringify(shown)) }]);
}
