import './graph.css';
import { useRef, useState } from 'preact/hooks';
import type { BoxView, GraphView, NodeView, Picture } from '../../../src/core/views/graph/views.ts';
import { useChoice, useFocus, useQuery } from '../../bridge/index.ts';
import { Empty, IconButton, Loaded, stepAmongButtons, useSize } from '../../ui/index.ts';
import { AsOf, jumpTo, Part } from '../parts/frame.tsx';
import type { PanelProps } from '../props.ts';
import { Box } from './boxes.tsx';
import { Edges, Legend } from './edges.tsx';
import { Inspector } from './inspector.tsx';

/** Below this the names are too small to read, and the picture scrolls instead. */
const SMALLEST_ZOOM = 0.75;
const LARGEST_ZOOM = 1.35;

export function Graph({ sessionId }: PanelProps) {
  const { selection } = useFocus();
  const [open, setOpen] = useChoice<string[]>('graph', 'open', []);
  // A chosen agent holds until the selection moves, which then shows its own.
  const [chosen, choose] = useChoice<{ agent: string; seq?: number } | null>('graph', `agent of ${sessionId}`, null);
  const agent = chosen?.seq === selection?.seq ? chosen?.agent : undefined;
  const query = useQuery('graph.view', { sessionId, selection, agent, open });
  return (
    <Loaded query={query}>
      {({ picture, agents, moment }) => {
        if (typeof picture === 'string') return <NoGraph />;
        const folds = picture.boxes.filter(({ kind }) => kind === 'hooks');
        const allOpen = folds.every((box) => box.open);
        const toggle = ({ id }: BoxView) =>
          setOpen(open.includes(id) ? open.filter((each) => each !== id) : [...open, id]);
        return (
          <>
            <div class="graph-toolbar">
              <Agents
                agents={agents}
                shown={picture.agent}
                onChoose={(name) => choose({ agent: name, seq: selection?.seq })}
              />
              {folds.length > 0 && (
                <IconButton
                  icon={allOpen ? 'collapse-all' : 'expand-all'}
                  label={allOpen ? 'Fold all middleware' : 'Open all middleware'}
                  onClick={() => setOpen(allOpen ? [] : folds.map(({ id }) => id))}
                />
              )}
            </div>
            <Part tab="graph" class="graph" busy={query.busy} target=".graph-box[data-state]">
              <Drawing picture={picture} onToggle={toggle} />
            </Part>
            <AsOf moment={moment} />
          </>
        );
      }}
    </Loaded>
  );
}

function NoGraph() {
  return (
    <Empty icon="circuit-board" title="No graph yet">
      The graph is read from the run itself, so it appears when the first turn starts.
    </Empty>
  );
}

function Agents(props: { agents: GraphView['agents']; shown: string; onChoose: (name: string) => void }) {
  return (
    <div class="graph-agents" role="group" aria-label="Agents">
      {props.agents.map(({ name, runs, running }, position) => (
        <IconButton
          key={name}
          icon={running ? 'pulse' : position === 0 ? 'circuit-board' : 'hubot'}
          label={running ? `${name} is running` : `The graph of ${name}`}
          pressed={name === props.shown}
          onClick={() => props.onChoose(name)}
        >
          {name} {runs > 0 && <span class="muted">{runs}×</span>}
        </IconButton>
      ))}
    </div>
  );
}

function Drawing({ picture, onToggle }: { picture: Picture; onToggle: (box: BoxView) => void }) {
  const stage = useRef<HTMLDivElement>(null);
  const size = useSize(stage);
  const fit = Math.min(size.width / picture.width, size.height / picture.height, LARGEST_ZOOM);
  const zoom = Math.max(SMALLEST_ZOOM, Math.floor(fit * 50) / 50);

  const [picked, pick] = useState<string>();
  const nodes = picture.boxes.flatMap((box) => box.nodes);
  const toolsNode = picture.boxes.find(({ kind }) => kind === 'tools')?.nodes[0];
  const inspected =
    nodes.find(({ id }) => id === picked) ?? nodes.find(({ state }) => state === 'selected') ?? toolsNode ?? nodes[0];
  function step(node: NodeView, backwards: boolean): void {
    pick(node.id);
    jumpTo(backwards ? node.previous : node.next);
  }

  return (
    <div class="graph-columns">
      <div class="graph-figure pane">
        <div ref={stage} class="graph-stage">
          <div
            class="graph-picture"
            role="group"
            aria-label={`Graph of ${picture.agent}`}
            style={{ width: `${picture.width}px`, height: `${picture.height}px`, zoom: String(zoom) }}
            onKeyDown={stepAmongButtons}
          >
            <Edges picture={picture} />
            {picture.boxes.map((box) => (
              <Box key={box.id} box={box} inspected={inspected?.id} onStep={step} onToggle={onToggle} />
            ))}
          </div>
        </div>
        <Legend />
      </div>
      {inspected && <Inspector node={inspected} tools={toolsNode ? picture.tools : undefined} />}
    </div>
  );
}
