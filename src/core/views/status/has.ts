/** What a session has to show beyond its calls. A view for which it has nothing, and can get nothing, is not offered. */
import type { SessionIndex } from '../../session/session-index.ts';
import { skillOf } from '../events/tool-rows.ts';
import { FileLog } from '../files/versions.ts';
import { isPlanTool } from '../plan/todos.ts';
import { listsSkills } from '../skills/gap.ts';

export interface Has {
  plan: boolean;
  files: boolean;
  graph: boolean;
  skills: boolean;
  memory: boolean;
}

/** A program lists its skills from the start, but its first calls may be for a title or a guard. */
const FIRST_LANES = 8;

export function hasOf(index: SessionIndex): Has {
  if (index.hasAgentState) return { plan: true, files: true, graph: true, skills: true, memory: true };
  const firstCalls = [...index.lanes.values()].slice(0, FIRST_LANES).flatMap(({ calls }) => calls.slice(0, 1));
  return {
    plan: index.tools.some(({ name }) => isPlanTool(name)),
    files: index.project(FileLog).versions.length > 0,
    graph: index.eventsOf('graph.topology').length > 0,
    skills: index.tools.some(skillOf) || firstCalls.some((call) => listsSkills(index, call)),
    memory: false,
  };
}
