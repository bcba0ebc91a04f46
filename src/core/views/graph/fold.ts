/** Most nodes of a LangChain agent are middleware hooks. Each unbroken chain of one hook becomes one box. */
import type { Topology } from '../../log/events.ts';
import { END, START } from './runs.ts';
import type { BoxKind } from './views.ts';

export interface Box {
  /** That of its first node. */
  id: string;
  kind: BoxKind;
  label: string;
  nodes: string[];
}

const HOOK = /\.((?:before|after)_(?:agent|model))$/;

export const hookOf = (node: string) => HOOK.exec(node)?.[1];

export function labelOf(node: string): string {
  if (node === START || node === END) return node.slice(2, -2);
  return hookOf(node) ? node.replace(HOOK, '').replace(/(?<=.)Middleware$/, '') : node;
}

function kindOf(node: string): BoxKind {
  if (node === START || node === END) return 'terminal';
  if (hookOf(node)) return 'hooks';
  if (node === 'tools') return 'tools';
  return /^(model|model_request|call_model|agent)$/.test(node) ? 'model' : 'step';
}

/** Depth first from the start, so that each hook comes after the one that leads to it. */
function inRunOrder({ nodes, edges }: Topology): string[] {
  const outgoing = Map.groupBy(edges, ({ from }) => from);
  const known = new Set([...nodes, ...edges.flatMap(({ from, to }) => [from, to])]);
  const visited = new Set<string>();
  const stack = [...[...known].toReversed(), ...(known.has(START) ? [START] : [])];
  for (let node = stack.pop(); node !== undefined; node = stack.pop()) {
    if (visited.has(node)) continue;
    visited.add(node);
    stack.push(...(outgoing.get(node) ?? []).map(({ to }) => to).toReversed());
  }
  return [...visited];
}

export function foldTopology(topology: Topology): { boxes: Box[]; edges: Topology['edges'] } {
  const incoming = Map.groupBy(topology.edges, ({ to }) => to);
  const boxOf = new Map<string, Box>();
  const chained = new Set<Topology['edges'][number]>();
  for (const node of inRunOrder(topology)) {
    const hook = hookOf(node);
    const [link, ...others] = incoming.get(node) ?? [];
    const chain = link && others.length === 0 ? boxOf.get(link.from) : undefined;
    if (link && chain?.kind === 'hooks' && chain.label === hook && chain.nodes.at(-1) === link.from) {
      chain.nodes.push(node);
      chained.add(link);
      boxOf.set(node, chain);
    } else {
      boxOf.set(node, { id: node, kind: kindOf(node), label: hook ?? labelOf(node), nodes: [node] });
    }
  }

  const edges = new Map<string, Topology['edges'][number]>();
  for (const edge of topology.edges.filter((each) => !chained.has(each))) {
    const [from = edge.from, to = edge.to] = [boxOf.get(edge.from)?.id, boxOf.get(edge.to)?.id];
    const key = JSON.stringify([from, to]);
    edges.set(key, { from, to, conditional: edge.conditional && (edges.get(key)?.conditional ?? true) });
  }
  return { boxes: [...new Set(boxOf.values())], edges: [...edges.values()] };
}
