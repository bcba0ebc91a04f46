/** Where a session shows what a chapter is about. Each place is found in the log, so any session may serve. */
import { rowsOf } from '../../accounting/rows/rows.ts';
import { MEMORY_DIR } from '../../log/agent-state.ts';
import { MAIN_LANE } from '../../log/events.ts';
import type { CallRecord, ToolRecord } from '../../session/records.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatCount, plural } from '../../text/format.ts';
import { entriesOf } from '../events/entries.ts';
import { skillOf } from '../events/tool-rows.ts';
import { isPlanTool, listChanges, readTodos } from '../plan/todos.ts';
import { tookEffect } from '../tool-effects.ts';

export interface Spot {
  tab: string;
  selection: Selection;
  /** What is on the screen there, in a sentence or two. */
  caption: string;
}

/** The main conversation's billed calls on the current branch, without its summarizer's. */
export function mainCalls(index: SessionIndex): CallRecord[] {
  return index.calls.filter(
    (call) => call.lane === MAIN_LANE && index.branches.includes(call) && !call.exchange.purpose && call.response.usage,
  );
}

export function mainTools(index: SessionIndex): ToolRecord[] {
  return index.tools.filter((tool) => tool.lane === MAIN_LANE && index.branches.includes(tool) && tookEffect(tool));
}

export const inputOf = (call: CallRecord) => call.response.usage?.input ?? 0;

function isMemory({ args }: ToolRecord): boolean {
  const path = args instanceof Object && 'file_path' in args ? args.file_path : undefined;
  return typeof path === 'string' && path.startsWith(MEMORY_DIR);
}

/** A panel shows the moment of its selection, so a tool is named by its end, when its work is there to see. */
function atTool(index: SessionIndex, tool: ToolRecord | undefined, tab: string, caption: string): Spot | undefined {
  return (
    tool && { tab, caption, selection: tool.ended ? { seq: tool.ended.seq } : entriesOf(index).selectionOfTool(tool) }
  );
}

export const spots = {
  context(index) {
    const [fullest, other] = mainCalls(index).toSorted((a, b) => inputOf(b) - inputOf(a));
    if (!fullest || !other) return undefined;
    const caption = `Each bar is one request. Call ${fullest.number} is the main agent’s fullest, at ${plural(inputOf(fullest), 'token')}.`;
    return { tab: 'context', selection: { seq: fullest.seq }, caption };
  },

  harnesses(index) {
    const call = mainCalls(index).find(({ previous }) => previous?.tools.length);
    if (!call?.previous) return undefined;
    const caption = `Call ${call.number} sends the conversation again, with the model’s answer to call ${call.previous.number} and the results of its tools added.`;
    return { tab: 'context', selection: { seq: call.seq }, caption };
  },

  files(index) {
    const changes = mainTools(index).filter((tool) => tool.ended && !isMemory(tool));
    const tool = changes.find(({ name }) => name === 'edit_file') ?? changes.find(({ name }) => name === 'write_file');
    const caption = 'These are the files just after the agent changed one. None of them is on your disk.';
    return atTool(index, tool, 'files', caption);
  },

  tools(index) {
    const [call] = mainCalls(index);
    const schemas = call ? rowsOf(index, call).filter(({ kind }) => kind === 'tool') : [];
    const [largest] = schemas.toSorted((a, b) => b.tokens - a.tokens);
    if (!call || !largest) return undefined;
    const caption = `The largest of this request’s ${plural(schemas.length, 'schema')} takes about ${formatCount(largest.tokens)} tokens, used or not.`;
    return { tab: 'context', selection: { seq: call.seq, row: largest.key }, caption };
  },

  plan(index) {
    const writes = mainTools(index).filter(({ name }) => isPlanTool(name));
    const todosAt = (position: number) => readTodos(writes[position]?.args ?? null) ?? [];
    const reshapes = (position: number) =>
      listChanges(todosAt(position - 1), todosAt(position)).some(({ kind }) => kind === 'added' || kind === 'dropped');
    const tool = writes.find((_, position) => position > 0 && reshapes(position)) ?? writes[1];
    const caption = 'This write replaced the whole list. The marks show how it differs from the one before.';
    return atTool(index, tool, 'plan', caption);
  },

  subagents(index) {
    const lanes = mainTools(index).flatMap(({ subLane }) => subLane ?? []);
    const call = lanes[0]?.calls.at(-1);
    if (!call?.response.usage) return undefined;
    const caption = `This is a subagent’s last request: ${plural(inputOf(call), 'token')} in a window of its own. Its parent gets only the answer.`;
    return { tab: 'context', selection: { seq: call.seq }, caption };
  },

  skills(index) {
    const caption = 'The model has just read one skill. Of the others it knows only a name and a description.';
    return atTool(index, mainTools(index).find(skillOf), 'skills', caption);
  },

  memory(index) {
    const tool = mainTools(index).find((tool) => tool.ended && tool.name === 'write_file' && isMemory(tool));
    const caption = 'The agent has just written to the store. Its other files end with the session.';
    return atTool(index, tool, 'memory', caption);
  },

  middleware(index) {
    const step = index
      .eventsOf('graph.task')
      .findLast(
        (task) => task.lane === MAIN_LANE && task.node.endsWith('.before_model') && index.branches.includes(task),
      );
    const caption = 'The rows of dots are middleware. The ring marks a hook that runs before each model call.';
    return step && { tab: 'graph', selection: { seq: step.seq }, caption };
  },

  gates(index) {
    const tool = mainTools(index).find(({ gate }) => gate?.decided && gate.gate.type === 'approval');
    const caption = 'This call waited at a gate until it was decided. Jobs shows the ruling on every call.';
    return atTool(index, tool, 'jobs', caption);
  },
} satisfies Record<string, (index: SessionIndex) => Spot | undefined>;

export type SpotId = keyof typeof spots;
