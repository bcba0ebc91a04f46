/**
 * The course of each edge among placed boxes. An edge that goes forward leaves a box's foot and enters the next one's
 * head. One that goes back runs up the side, as a loop does in a flow chart, so that it never bends the main line.
 */
import type { Point, Rect } from './views.ts';

const PORT_GAP_PX = 18;
const LOOP_GAP_PX = 22;
/** How far into the gap between two ranks a loop steps to get round a neighbour. */
const DETOUR_PX = 16;

export interface Link {
  from: Rect;
  to: Rect;
}

const middleX = ({ x, width }: Rect) => x + width / 2;
const middleY = ({ y, height }: Rect) => y + height / 2;

/** The boxes whose middles are at this height, and the band that they fill. */
function rankAt(boxes: Rect[], y: number) {
  const members = boxes.filter((box) => Math.abs(middleY(box) - y) < 1);
  const half = Math.max(0, ...members.map(({ height }) => height / 2));
  return { members, top: y - half, bottom: y + half };
}

/** Edges that share a side of a box are spread along it, in the order of where they lead. */
function portX(box: Rect, link: Link, sharing: Link[], towards: (link: Link) => number): number {
  const position = sharing.toSorted((a, b) => towards(a) - towards(b)).indexOf(link);
  const gap = Math.min(PORT_GAP_PX, box.width / (sharing.length + 1));
  return middleX(box) + (position - (sharing.length - 1) / 2) * gap;
}

/** `via` is where the layout left room for it. It changes sides only in the gaps between ranks. */
export function routeForward(link: Link, via: Point[], links: Link[], boxes: Rect[]): Point[] {
  const { from, to } = link;
  const leaving = links.filter((other) => other.from === from);
  const entering = links.filter((other) => other.to === to);
  const startX = portX(from, link, leaving, (other) => middleX(other.to));
  const endX = portX(to, link, entering, (other) => middleX(other.from));
  const passes = via.flatMap(({ x, y }) => {
    const { members, top, bottom } = rankAt(boxes, y);
    return members.length > 0 ? [top, bottom].map((edge) => ({ x, y: edge })) : [];
  });
  return [
    { x: startX, y: from.y + from.height },
    { x: startX, y: rankAt(boxes, middleY(from)).bottom },
    ...passes,
    { x: endX, y: rankAt(boxes, middleY(to)).top },
    { x: endX, y: to.y },
  ];
}

/** From a box out to the loop's upright: from its side where that is free, else by the gap below or above it. */
function legOf(box: Rect, boxes: Rect[], uprightX: number, end: 'foot' | 'head', shiftY: number): Point[] {
  const side = Math.sign(uprightX - box.x);
  const { members, top, bottom } = rankAt(boxes, middleY(box));
  if (!members.some((other) => Math.sign(other.x - box.x) === side)) {
    const y = middleY(box) + shiftY;
    return [middleX(box) + (side * box.width) / 2, uprightX].map((x) => ({ x, y }));
  }
  const x = middleX(box) + (side * box.width) / 3;
  const [edgeY, y] = end === 'foot' ? [box.y + box.height, bottom + DETOUR_PX] : [box.y, top - DETOUR_PX];
  return [
    { x, y: edgeY },
    { x, y },
    { x: uprightX, y },
  ];
}

/** It keeps clear of the boxes that it passes and of the `drawn` edges, so route the shortest loops first. */
export function routeLoop({ from, to }: Link, drawn: Point[][], boxes: Rect[]): Point[] {
  const [top, bottom] = [middleY(to), middleY(from)];
  const isBeside = (heights: number[]) => Math.max(...heights) >= top && Math.min(...heights) <= bottom;
  const taken = [
    ...boxes.filter(({ y, height }) => isBeside([y, y + height])).flatMap(({ x, width }) => [x, x + width]),
    ...drawn.filter((points) => isBeside(points.map(({ y }) => y))).flatMap((points) => points.map(({ x }) => x)),
  ];
  const isLeft = middleX(from) < middleX(to) - 1;
  const uprightX = isLeft ? Math.min(...taken) - LOOP_GAP_PX : Math.max(...taken) + LOOP_GAP_PX;
  const shiftY = from === to ? from.height / 4 : 0;
  return [...legOf(from, boxes, uprightX, 'foot', shiftY), ...legOf(to, boxes, uprightX, 'head', -shiftY).toReversed()];
}
