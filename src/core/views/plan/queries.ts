import type { Todo } from '../../log/agent-state.ts';
import { MAIN_LANE } from '../../log/events.ts';
import { laneLabels } from '../../session/lanes.ts';
import type { ToolRecord } from '../../session/records.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { oneLine } from '../../text/format.ts';
import { entriesOf } from '../events/entries.ts';
import { type Moment, type MomentView, momentOf, momentParams, type PartState, partStateOf } from '../moment.ts';
import { defineQuery } from '../query.ts';
import { editedArguments, tookEffect } from '../tool-effects.ts';
import { compareTodos, isPlanTool, listChanges, type PlanChange, type PlanItem, readTodos } from './todos.ts';

/** How many writes are listed on each side of the one shown. */
const NEARBY_WRITES = 50;

export interface PlanWrite {
  /** From 1, in its lane. */
  number: number;
  selection: Selection;
  call?: number;
  done: number;
  total: number;
  changes: PlanChange[];
}

export interface PlanView {
  state: PartState;
  moment: MomentView;
  /** Each conversation that keeps a plan, with its last write. */
  lanes: { id: string; label: string; selection: Selection }[];
  lane?: string;
  totalWrites: number;
  writes: PlanWrite[];
  /** The plan at the moment; absent before the first write. */
  shown?: { number: number; items: PlanItem[]; dropped: Todo[] };
}

interface Write {
  tool: ToolRecord;
  todos: Todo[];
}

function writesByLane(index: SessionIndex, moment: Moment): Map<string, Write[]> {
  const writes = index.tools.flatMap((tool) => {
    if (!isPlanTool(tool.name) || !moment.onBranch(tool) || !tookEffect(tool)) return [];
    const todos = readTodos(editedArguments(tool) ?? tool.args);
    return todos ? [{ tool, todos }] : [];
  });
  return Map.groupBy(writes, ({ tool }) => tool.lane);
}

/** The selection's own conversation where that keeps a plan, else the main one, else the busiest. */
function chooseLane(lanes: Map<string, Write[]>, selectedLane: string | undefined): string | undefined {
  const busiest = [...lanes].toSorted(([, a], [, b]) => b.length - a.length)[0]?.[0];
  return [selectedLane, MAIN_LANE].find((id) => id !== undefined && lanes.has(id)) ?? busiest;
}

function planView(index: SessionIndex, { selection }: { selection?: Selection | null }): PlanView {
  const moment = momentOf(index, selection);
  const entries = entriesOf(index);
  const picked = selection ? entries.find(selection) : undefined;
  const lanes = writesByLane(index, moment);
  const lane = chooseLane(lanes, picked?.lane);
  const writes = lanes.get(lane ?? MAIN_LANE) ?? [];
  const todosBefore = (position: number) => writes[position - 1]?.todos ?? [];

  // One answer can hold several writes, which then share a sequence number.
  const own = writes.findIndex(({ tool }) => picked?.type === 'tool' && picked.tool === tool);
  const position = own >= 0 ? own : writes.findLastIndex(({ tool }) => tool.seq <= moment.seq);
  const shown = writes[position];
  const first = Math.max(0, position - NEARBY_WRITES);

  return {
    state: partStateOf(index, 'plan'),
    moment: moment.view,
    lanes: [...lanes].flatMap(([id, all]) =>
      all.slice(-1).map(({ tool }) => ({
        id,
        label: laneLabels(index).get(id) ?? id,
        selection: entries.selectionOfTool(tool),
      })),
    ),
    lane,
    totalWrites: writes.length,
    writes: writes.slice(first, position + NEARBY_WRITES + 1).map(({ tool, todos }, offset) => ({
      number: first + offset + 1,
      selection: entries.selectionOfTool(tool),
      call: tool.call?.number,
      done: todos.filter(({ status }) => status === 'completed').length,
      total: todos.length,
      changes: listChanges(todosBefore(first + offset), todos).map(({ kind, content }) => ({
        kind,
        content: oneLine(content),
      })),
    })),
    shown: shown && { number: position + 1, ...compareTodos(todosBefore(position), shown.todos) },
  };
}

export const planQueries = {
  'plan.current': defineQuery({}, (index): { todos: Todo[] } => ({
    todos: writesByLane(index, momentOf(index)).get(MAIN_LANE)?.at(-1)?.todos ?? [],
  })),
  'plan.view': defineQuery(momentParams, planView),
};
