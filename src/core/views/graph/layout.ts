/** Places a folded graph from top to bottom. The sizes here are those that `graph.css` fills. */
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from '@dagrejs/dagre';
import type { Topology } from '../../log/events.ts';
import { UserError } from '../../log/user-error.ts';
import { Memo } from '../../session/memo.ts';
import { type Box, foldTopology, labelOf } from './fold.ts';
import { type Link, routeForward, routeLoop } from './routes.ts';
import type { Point, Rect } from './views.ts';

/** Layout time grows steeply with size, and it would hold up the host. */
const MAX_NODES = 200;
const MAX_EDGES = 600;
const CHAR_PX = 7.4;
const ROW_PX = 26;
const MEMBER_PX = 22;
const MARGIN_PX = 12;
const DOT_PX = 12;
const MAX_WIDTH_PX = 280;

export interface Placement {
  width: number;
  height: number;
  boxes: (Box & Rect & { open: boolean })[];
  edges: (Topology['edges'][number] & { loop: boolean; points: Point[] })[];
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

/** The edges that lead back to a node on the way from the start. Without them the graph has no cycle. */
function findLoops(boxes: Box[], edges: Topology['edges']): Set<Topology['edges'][number]> {
  const outgoing = Map.groupBy(edges, ({ from }) => from);
  const loops = new Set<Topology['edges'][number]>();
  const visits = new Map<string, 'on the way' | 'left'>();
  function visit(id: string): void {
    if (visits.has(id)) return;
    visits.set(id, 'on the way');
    for (const edge of outgoing.get(id) ?? []) {
      if (visits.get(edge.to) === 'on the way') loops.add(edge);
      visit(edge.to);
    }
    visits.set(id, 'left');
  }
  for (const { id } of boxes) visit(id);
  return loops;
}

function place(topology: Topology, open: ReadonlySet<string>): Placement {
  const { boxes, edges } = foldTopology(topology);
  if (boxes.length > MAX_NODES || edges.length > MAX_EDGES) {
    const size = `${boxes.length} nodes and ${edges.length} edges`;
    throw new UserError('invalid', `This graph has ${size}; up to ${MAX_NODES} and ${MAX_EDGES} can be drawn.`);
  }
  const loops = findLoops(boxes, edges);
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ nodesep: 28, edgesep: 18, ranksep: 36 });
  // A node may have any name, and the library keeps names as the keys of plain objects.
  const keys = new Map(boxes.map(({ id }, position) => [id, `n${position}`]));
  const keyOf = (id: string) => keys.get(id) ?? '';
  for (const box of boxes) graph.setNode(keyOf(box.id), sizeOf(box, open.has(box.id)));
  for (const edge of edges) if (!loops.has(edge)) graph.setEdge(keyOf(edge.from), keyOf(edge.to), {});
  if (boxes.length > 0) layout(graph);

  const placed = boxes.map((box) => {
    const { x = 0, y = 0, width, height } = graph.node(keyOf(box.id));
    return { ...box, x: x - width / 2, y: y - height / 2, width, height, open: open.has(box.id) };
  });
  const links = edges.flatMap((edge) => {
    const [from, to] = [edge.from, edge.to].map((end) => placed.find(({ id }) => id === end));
    return from && to ? [{ edge, from, to }] : [];
  });
  const forward = links.filter(({ edge }) => !loops.has(edge));
  const routed = forward.map((link) => {
    const via = graph.edge(keyOf(link.edge.from), keyOf(link.edge.to)).points?.slice(1, -1) ?? [];
    return { ...link.edge, loop: false, points: routeForward(link, via, forward, placed) };
  });
  const rise = ({ from, to }: Link) => from.y - to.y;
  for (const link of links.filter(({ edge }) => loops.has(edge)).toSorted((a, b) => rise(a) - rise(b))) {
    const drawn = routed.map(({ points }) => points);
    routed.push({ ...link.edge, loop: true, points: routeLoop(link, drawn, placed) });
  }
  return frame(placed, routed);
}

/** Moves the drawing so that all of it lies inside the picture's margins. */
function frame(boxes: Placement['boxes'], edges: Placement['edges']): Placement {
  const corners = boxes.flatMap(({ x, y, width, height }) => [
    { x, y },
    { x: x + width, y: y + height },
  ]);
  const points = [{ x: 0, y: 0 }, ...corners, ...edges.flatMap((edge) => edge.points)];
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs) - MARGIN_PX, Math.min(...ys) - MARGIN_PX];
  const move = <Thing extends Point>(thing: Thing): Thing => ({ ...thing, x: thing.x - left, y: thing.y - top });
  return {
    width: Math.max(...xs) + MARGIN_PX - left,
    height: Math.max(...ys) + MARGIN_PX - top,
    boxes: boxes.map(move).toSorted((a, b) => a.y + a.height / 2 - (b.y + b.height / 2) || a.x - b.x),
    edges: edges.map((edge) => ({ ...edge, points: edge.points.map(move) })),
  };
}

const lastPlaced = new Memo<Topology, Placement>();

/** `open` names the boxes of hooks that list their nodes. A live run asks again and again for the same picture. */
export function placeTopology(topology: Topology, open: string[]): Placement {
  return lastPlaced.get(topology, () => place(topology, new Set(open)), JSON.stringify(open));
}
