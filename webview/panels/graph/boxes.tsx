/** The nodes are buttons laid over the edges, so that they have the focus, names and icons of any other control. */
import type { BoxView, NodeView } from '../../../src/core/views/graph/views.ts';
import { formatCount, Icon, plural } from '../../ui/index.ts';

const CARDS = {
  model: { kind: 'model', icon: 'sparkle' },
  tools: { kind: 'tool', icon: 'tools' },
  step: { kind: 'user', icon: 'symbol-method' },
};

interface BoxProps {
  box: BoxView;
  /** The node whose details are showing. */
  inspected: string | undefined;
  onStep: (node: NodeView, backwards: boolean) => void;
  onToggle: (box: BoxView) => void;
}

export function runsText({ runs, totalRuns }: NodeView): string {
  if (totalRuns === 0) return 'not run';
  return runs === totalRuns ? plural(runs, 'run') : `${formatCount(runs)} of ${plural(totalRuns, 'run')}`;
}

function nodeProps(node: NodeView, { inspected, onStep }: BoxProps) {
  const targets = node.leadsTo.map(({ id, conditional }) => (conditional ? `${id} (conditional)` : id));
  return {
    type: 'button' as const,
    title: `${node.id}\nClick for its next run, Shift+click for the one before`,
    'aria-label': [node.id, runsText(node), node.state].filter(Boolean).join(', '),
    'aria-description': targets.length > 0 ? `Leads to ${targets.join(', ')}` : undefined,
    'aria-current': node.id === inspected,
    'data-state': node.state,
    'data-ran': node.runs > 0,
    onClick: (event: MouseEvent) => onStep(node, event.shiftKey),
  };
}

export function Box(props: BoxProps) {
  const { box } = props;
  const [node] = box.nodes;
  const style = { left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` };
  if (!node) return null;
  if (box.kind === 'hooks') {
    const state = box.nodes.find((each) => each.state)?.state;
    return (
      <div class="graph-box graph-hooks" data-kind="system" data-state={state} data-ran={node.runs > 0} style={style}>
        <Hooks {...props} />
      </div>
    );
  }
  if (box.kind === 'terminal') {
    return (
      <button class="graph-box graph-terminal" data-kind="session" style={style} {...nodeProps(node, props)}>
        {box.label}
      </button>
    );
  }
  const { kind, icon } = CARDS[box.kind];
  return (
    <button class="graph-box graph-card" data-kind={kind} style={style} {...nodeProps(node, props)}>
      <span class="graph-icon">
        <Icon name={node.state === 'waiting' ? 'debug-pause' : icon} />
      </span>
      <span class="clip strong">{box.label}</span>{' '}
      <span class="graph-runs clip">{node.state === 'waiting' ? 'waiting' : runsText(node)}</span>
    </button>
  );
}

function Dot({ node }: { node: NodeView }) {
  const title = `${node.label}: ${runsText(node)}`;
  return <span class="graph-dot" title={title} data-ran={node.runs > 0} data-state={node.state} />;
}

function Hooks(props: BoxProps) {
  const { box, onToggle } = props;
  return (
    <>
      <button
        type="button"
        class="graph-fold row hoverable muted"
        aria-expanded={box.open}
        aria-label={`${box.label}, ${plural(box.nodes.length, 'middleware node')}`}
        onClick={() => onToggle(box)}
      >
        <Icon name={box.open ? 'chevron-down' : 'chevron-right'} />
        <span class="clip spacer">{box.label}</span>
        {!box.open && box.nodes.map((node) => <Dot key={node.id} node={node} />)}
      </button>
      {box.open &&
        box.nodes.map((node) => (
          <button key={node.id} class="graph-member row hoverable" {...nodeProps(node, props)}>
            <Dot node={node} />
            <span class="clip spacer">{node.label}</span>
            <span class="muted">{formatCount(node.runs)}×</span>
          </button>
        ))}
    </>
  );
}
