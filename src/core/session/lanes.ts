import { MAIN_LANE } from '../log/events.ts';
import { Memo } from './memo.ts';
import type { CallRecord, LaneRecord } from './records.ts';
import type { SessionIndex } from './session-index.ts';

const known = new Memo<SessionIndex, Map<string, string>>();

/** Each lane's name, numbered where several share it: "reader 1", "reader 2". */
export function laneLabels(index: SessionIndex): Map<string, string> {
  return known.get(index, () => labelLanes(index), `${index.lanes.size} ${index.calls.length}`);
}

function labelLanes(index: SessionIndex): Map<string, string> {
  const labels = new Map<string, string>();
  for (const [name, lanes] of Map.groupBy(index.lanes.values(), (lane) => lane.name)) {
    for (const [at, lane] of lanes.entries()) labels.set(lane.id, lanes.length > 1 ? `${name} ${at + 1}` : name);
  }
  return labels;
}

/** The main conversation needs no label, unless it is one agent's of several. A side call before it may have taken its id. */
export function laneLabel(index: SessionIndex, lane: string): string | undefined {
  const { name, parent } = index.lanes.get(lane) ?? {};
  const isPlain = name === MAIN_LANE && !parent;
  return isPlain ? undefined : (laneLabels(index).get(lane) ?? lane);
}

/** A lane's calls and those of the subagents that it started. */
export function callsWithin(lane: LaneRecord): LaneRecord['calls'] {
  const children = lane.calls.flatMap((call) => call.tools).flatMap((tool) => tool.subLane ?? []);
  return [...lane.calls, ...children.filter((child) => child.depth > lane.depth).flatMap(callsWithin)];
}

export function callsOnBranch(index: SessionIndex, branch?: string): CallRecord[] {
  return index.calls.filter((call) => index.branches.includes(call, branch));
}
