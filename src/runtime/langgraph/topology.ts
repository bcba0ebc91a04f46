import { MAIN_AGENT } from '../../agent/state.ts';
import type { Topology } from '../../core/log/events.ts';
import type { SessionState } from '../turns/state.ts';
import { type Server, statusOf } from './server.ts';

const [START, END] = ['__start__', '__end__'];

/** By agent: the main graph, then each subgraph that is one of its nodes. A server does not list a graph's tools. */
export async function fetchTopologies(server: Server, assistantId: string): Promise<Map<string, Topology>> {
  const draw = async (xray: boolean): Promise<Topology> => {
    const { nodes, edges } = await server.sdk.assistants.getGraph(assistantId, xray ? { xray: 1 } : {});
    return {
      nodes: nodes.map(({ id }) => String(id)),
      edges: edges.map(({ source, target, conditional = false }) => ({ from: source, to: target, conditional })),
      tools: [],
    };
  };
  const main = await draw(false);
  // Some subgraphs cannot be drawn, and the main graph is still worth showing.
  const opened = await draw(true).catch((error: unknown) => (statusOf(error) ? main : Promise.reject(error as Error)));
  const subgraphs = main.nodes.filter((name) => opened.nodes.some((node) => node.startsWith(`${name}:`)));
  return new Map([[MAIN_AGENT, main], ...subgraphs.map((name) => [name, subgraphOf(opened, name)] as const)]);
}

/** The server draws a subgraph in place, so the edges that cross its border stand for its two ends. */
function subgraphOf({ nodes, edges }: Topology, name: string): Topology {
  const own = (node: string) => (node.startsWith(`${name}:`) ? node.slice(name.length + 1) : undefined);
  const inner = edges
    .filter(({ from, to }) => own(from) ?? own(to))
    .map(({ from, to, conditional }) => ({ from: own(from) ?? START, to: own(to) ?? END, conditional }))
    .filter(({ from, to }) => from !== END && to !== START);
  return { nodes: [...new Set([START, ...nodes.flatMap((node) => own(node) ?? []), END])], edges: inner, tools: [] };
}

/** Every Deep Agent has this middleware's node. */
export function isDeepAgent(state: SessionState): boolean {
  return /"patchToolCallsMiddleware\./i.test(state.topologies.get(MAIN_AGENT) ?? '');
}
