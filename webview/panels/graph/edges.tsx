import type { EdgeView, Picture, Point } from '../../../src/xray/graph/views.ts';

const HEAD_PX = 7;

const middle = (a: Point, b: Point): Point => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
const text = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** Each inner point pulls a curve between the middles of its two segments, so there are no corners. */
function curveThrough(points: Point[]): string {
  return points
    .map((point, position) => {
      const next = points[position + 1];
      if (position === 0) return `M${text(point)}`;
      if (!next) return `L${text(point)}`;
      const before = position === 1 && points[0] ? `L${text(middle(points[0], point))}` : '';
      return `${before}Q${text(point)} ${text(middle(point, next))}`;
    })
    .join('');
}

function Edge({ edge }: { edge: EdgeView }) {
  const [before, tip] = edge.points.slice(-2);
  if (!before || !tip) return null;
  const angle = Math.atan2(tip.y - before.y, tip.x - before.x);
  const base = { x: tip.x - HEAD_PX * Math.cos(angle), y: tip.y - HEAD_PX * Math.sin(angle) };
  const state = edge.active ? 'active' : edge.taken > 0 ? 'taken' : 'untaken';
  return (
    <g class="graph-edge" data-state={state} data-conditional={edge.conditional}>
      <path class="graph-line" d={curveThrough([...edge.points.slice(0, -1), base])} />
      <path
        class="graph-head"
        d={`M-1 0L-${HEAD_PX + 1} -3.5V3.5Z`}
        transform={`translate(${text(tip)}) rotate(${(angle * 180) / Math.PI})`}
      />
    </g>
  );
}

/** Screen readers get each edge from the name of the node that it leaves. */
export function Edges({ picture }: { picture: Picture }) {
  return (
    <svg class="graph-edges" width={picture.width} height={picture.height} aria-hidden="true">
      {picture.edges.map((edge) => (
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
          <Edge edge={{ from: '', to: '', active: false, conditional, taken, points }} />
        </svg>
        {title}
      </span>
    );
  };
  return (
    <div class="graph-legend">
      {sample('always', false, 1)}
      {sample('conditional', true, 1)}
      {sample('not taken', false, 0)}
      <span>
        <span class="graph-dot" data-ran="true" /> middleware
      </span>
    </div>
  );
}
