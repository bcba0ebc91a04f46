/** Reads a plan from a tool call's arguments, and says how one plan differs from the one before. */
import type { Todo } from '../../log/agent-state.ts';
import { asObject } from '../../calls/json.ts';
import type { Json } from '../../log/events.ts';

export type ChangeKind = 'added' | 'started' | 'finished' | 'reopened' | 'paused' | 'dropped';

export interface PlanChange {
  kind: ChangeKind;
  content: string;
}

export interface PlanItem extends Todo {
  /** What this write did to it. A new item may be started or finished at once. */
  changes: ChangeKind[];
}

/** `write_todos` of Deep Agents and Gemini CLI, `TodoWrite` of Claude Code, `update_plan` of Codex. */
export function isPlanTool(name: string): boolean {
  return /^(write_?todos|todo_?write|update_plan)$/i.test(name);
}

/** Absent where the arguments hold no list. A cancelled item is no longer in the plan. */
export function readTodos(args: Json): Todo[] | undefined {
  const { todos, plan } = asObject(args);
  const list = todos ?? plan;
  if (!Array.isArray(list)) return undefined;
  return list.flatMap((entry): Todo[] => {
    const { content, step, description, status } = asObject(entry);
    const text = content ?? step ?? description;
    if (typeof text !== 'string' || status === 'cancelled') return [];
    return [{ content: text, status: status === 'completed' || status === 'in_progress' ? status : 'pending' }];
  });
}

function statusChange(before: Todo['status'], after: Todo['status']): ChangeKind[] {
  if (before === after) return [];
  if (after === 'completed') return ['finished'];
  if (before === 'completed') return ['reopened'];
  return [after === 'in_progress' ? 'started' : 'paused'];
}

/** Items have no ids, so they are matched by their text, in order: a reworded one is dropped and added. */
export function compareTodos(before: Todo[], after: Todo[]): { items: PlanItem[]; dropped: Todo[] } {
  const unmatched = Map.groupBy(before, ({ content }) => content.trim());
  const items = after.map((todo): PlanItem => {
    const earlier = unmatched.get(todo.content.trim())?.shift();
    const changes = statusChange(earlier?.status ?? 'pending', todo.status);
    return { ...todo, changes: earlier ? changes : ['added', ...changes] };
  });
  return { items, dropped: [...unmatched.values()].flat() };
}

export function listChanges(before: Todo[], after: Todo[]): PlanChange[] {
  const { items, dropped } = compareTodos(before, after);
  return [
    ...items.flatMap(({ content, changes }) => changes.map((kind) => ({ kind, content }))),
    ...dropped.map(({ content }): PlanChange => ({ kind: 'dropped', content })),
  ];
}
