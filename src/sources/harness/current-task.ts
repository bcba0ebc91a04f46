import { getConfig } from '@langchain/langgraph';
import { MAIN_LANE } from '../../core/log/events.ts';

export interface CurrentTask {
  lane: string;
  taskId: string;
  node: string;
  isSummary: boolean;
}

const idOf = (segment: string) => segment.slice(segment.lastIndexOf(':') + 1);

/** A subagent runs inside the task of the tool call that started it, so that task's id names its lane. */
export function laneOf(namespace: readonly string[]): string {
  const owner = namespace.findLast((segment) => segment.includes(':'));
  return owner === undefined ? MAIN_LANE : idOf(owner);
}

/** The graph task whose code is running now, from LangGraph's async context. Outside a graph, only the lane is known. */
export function currentTask(): CurrentTask {
  const metadata = getConfig()?.metadata ?? {};
  const { langgraph_checkpoint_ns: namespace, langgraph_node: node } = metadata;
  const segments = typeof namespace === 'string' ? namespace.split('|') : [];
  return {
    lane: laneOf(segments.slice(0, -1)),
    taskId: idOf(segments.at(-1) ?? ''),
    node: typeof node === 'string' ? node : '',
    isSummary: metadata.lc_source === 'summarization',
  };
}
