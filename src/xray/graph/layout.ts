/** Places a folded graph from top to bottom. The sizes here are those that `graph.css` fills. */
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from '@dagrejs/dagre';
import type { Topology } from '../../log/events.ts';
import { UserError } from '../../log/user-error.ts';
import { type Box, foldTopology, labelOf } from './fold.ts';
import type { Point, Rect } from './views.ts';

/** Layout time grows steeply with size, and it would hold up the host. */
const MAX_NODES = 200;
const MAX_EDGES = 600;
const CHAR_PX = 7.4;
const ROW_PX = 26;
const MEMBER_PX = 22;
const DOT_PX = 12;
const MAX_WIDTH_PX = 280;

export interface Placement {
  width: number;
  height: number;
  boxes: (Box & Rect & { open: boolean })[];
  edges: (Topology['edges'][number] & { points: Point[] })[];
}

function sizeOf({ kind, label, nodes }: Box, open: boolean): { width: number; height: number } {
  const fit = (text: string, aroundPx: number) => Math.min(MAX_WIDTH_PX, Math.ceil(text.length * CHAR_PX) + aroundPx);
  if (kind === 'terminal') return { width: 56, height: 22 };
  if (kind !== 'hooks') return { width: Math.max(132, fit(label, 66)), height: 48 };
  const rowWidth = fit(label, 36 + nodes.length * DOT_PX);
  if (!open) return { width: rowWidth, height: ROW_PX };
  const width = Math.max(rowWidth, ...nodes.map((node) => fit(labelOf(node), 68)));
  return { width, height: ROW_PX + nodes.length * MEMBER_PX + 5 };
}

function place(topology: Topology, open: ReadonlySet<string>): Placement {
  const { boxes, edges } = foldTopology(topology);
  if (boxes.length > MAX_NODES || edges.length > MAX_EDGES) {
    const size = `${boxes.length} nodes and ${edges.length} edges`;
    throw new UserError('invalid', `This graph has ${size}; up to ${MAX_NODES} and ${MAX_EDGES} can be drawn.`);
  }
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ nodesep: 28, edgesep: 22, ranksep: 34, marginx: 14, marginy: 10 });
  // A node may have any name, and the library keeps names as the keys of plain objects.
  const keys = new Map(boxes.map(({ id }, position) => [id, `n${position}`]));
  const keyOf = (id: string) => keys.get(id) ?? '';
  for (const box of boxes) graph.setNode(keyOf(box.id), sizeOf(box, open.has(box.id)));
  for (const { from, to } of edges) graph.setEdge(keyOf(from), keyOf(to), {});
  if (boxes.length > 0) layout(graph);

  return {
    width: graph.graph().width ?? 0,
    height: graph.graph().height ?? 0,
    boxes: boxes.map((box) => {
      const { x = 0, y = 0, width, height } = graph.node(keyOf(box.id));
      return { ...box, x: x - width / 2, y: y - height / 2, width, height, open: open.has(box.id) };
    }),
    edges: edges.map((edge) => ({ ...edge, points: graph.edge(keyOf(edge.from), keyOf(edge.to)).points ?? [] })),
  };
}

const lastPlaced = new WeakMap<Topology, { key: string; placement: Placement }>();

/** `open` names the boxes of hooks that list their nodes. A live run asks again and again for the same picture. */
export function placeTopology(topology: Topology, open: string[]): Placement {
  const key = JSON.stringify(open);
  const known = lastPlaced.get(topology);
  const placement = known?.key === key ? known.placement : place(topology, new Set(open));
  lastPlaced.set(topology, { key, placement });
  return placement;
}
