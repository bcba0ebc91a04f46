import type { EdgeView, Picture, Point } from '../../../src/core/views/graph/views.ts';

const HEAD_PX = 7;
const CORNER_PX = 12;

const text = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;
const distance = (a: Point, b: Point) => Math.hypot(b.x - a.x, b.y - a.y);

function towards(from: Point, to: Point, lengthPx: number): Point {
  const share = lengthPx / (distance(from, to) || 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

function withRoundCorners(points: Point[]): string {
  const steps = points.map((point, position) => {
    const [before, next] = [points[position - 1], points[position + 1]];
    if (!before || !next) return `${before ? 'L' : 'M'}${text(point)}`;
    const radius = Math.min(CORNER_PX, distance(point, before) / 2, distance(point, next) / 2);
    return `L${text(towards(point, before, radius))}Q${text(point)} ${text(towards(point, next, radius))}`;
  });
  return steps.join('');
}

function flowingDown(points: Point[]): string {
  const steps = points.map((point, position) => {
    const before = points[position - 1];
    if (!before) return `M${text(point)}`;
    const pull = (point.y - before.y) * 0.7;
    return `C${text({ ...before, y: before.y + pull })} ${text({ ...point, y: point.y - pull })} ${text(point)}`;
  });
  return steps.join('');
}

function Edge({ edge }: { edge: EdgeView }) {
  const [last, tip] = edge.points.slice(-2);
  if (!last || !tip) return null;
  // The line stops at the base of its arrowhead.
  const base = edge.loop ? towards(tip, last, HEAD_PX) : { ...tip, y: tip.y - HEAD_PX };
  const line = edge.loop
    ? withRoundCorners([...edge.points.slice(0, -1), base])
    : flowingDown(edge.points.map(({ x, y }) => ({ x, y: Math.min(y, base.y) })));
  const angle = Math.atan2(tip.y - base.y, tip.x - base.x);
  const state = edge.active ? 'active' : edge.taken > 0 ? 'taken' : 'untaken';
  return (
    <g class="graph-edge" data-state={state} data-conditional={edge.conditional}>
      <path class="graph-line" d={line} />
      <path
        class="graph-head"
        d={`M-1 0L-${HEAD_PX + 1} -3.5V3.5Z`}
        transform={`translate(${text(tip)}) rotate(${(angle * 180) / Math.PI})`}
      />
    </g>
  );
}

/** Where edges share a stretch, the one drawn last shows. */
const prominence = ({ active, taken }: EdgeView) => Number(active) + Math.sign(taken);

/** Screen readers get each edge from the name of the node that it leaves. */
export function Edges({ picture }: { picture: Picture }) {
  return (
    <svg class="graph-edges" width={picture.width} height={picture.height} aria-hidden="true">
      {picture.edges
        .toSorted((a, b) => prominence(a) - prominence(b))
        .map((edge) => (
          <Edge key={`${edge.from}\n${edge.to}`} edge={edge} />
        ))}
    </svg>
  );
}

export function Legend() {
  const sample = (title: string, conditional: boolean, taken: number) => {
    const points = [
      { x: 0, y: 5 },
      { x: 28, y: 5 },
    ];
    return (
      <span>
        <svg width="28" height="10" aria-hidden="true">
          <Edge edge={{ from: '', to: '', active: false, loop: true, conditional, taken, points }} />
        </svg>
        {title}
      </span>
    );
  };
  return (
    <div class="graph-legend legend">
      {sample('always', false, 1)}
      {sample('conditional', true, 1)}
      {sample('not taken', false, 0)}
      <span>
        <span class="graph-dot" data-ran="true" /> middleware
      </span>
    </div>
  );
}
