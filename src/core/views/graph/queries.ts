import { z } from 'zod';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { Topology } from '../../log/events.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { entriesOf } from '../events/entries.ts';
import { type Moment, momentOf, momentParams, partStateOf } from '../moment.ts';
import { defineQuery } from '../query.ts';
import { labelOf } from './fold.ts';
import { placeTopology } from './layout.ts';
import { agentOf, GraphLog, type Run, START } from './runs.ts';
import type { GraphView, NodeView, Picture } from './views.ts';

const DESCRIPTION_CHARS = 400;

const graphParams = {
  ...momentParams,
  /** Without it, the agent of the selection, or else the main one. */
  agent: z.string().optional(),
  open: z.array(z.string()).default([]),
};

const anchorOf = (run: Run) => run.workSeq ?? run.seq;

function stateOf(index: SessionIndex, run: Run, { seq, view }: Moment): NodeView['state'] {
  const isOver = (end: { seq: number } | undefined) => end !== undefined && end.seq <= seq;
  if (run.seq > seq) return undefined;
  if (isOver(run.end)) return view.selected && run.end?.seq === seq && run.node !== START ? 'selected' : undefined;
  if (isOver(index.turns.get(run.turn ?? '')?.end)) return undefined;
  const gate = index.gates.get(run.gateId ?? '');
  return gate && gate.seq <= seq && !isOver(gate.decided) ? 'waiting' : 'running';
}

function nodeView(index: SessionIndex, id: string, runs: Run[], moment: Moment): Omit<NodeView, 'leadsTo'> {
  const { seq, view } = moment;
  const anchors = runs.map(anchorOf).toSorted((a, b) => a - b);
  const ended = runs.flatMap(({ at, end }) => (end && end.seq <= seq ? [{ ...end, tookMs: end.at - at }] : []));
  const states = new Set(runs.map((run) => stateOf(index, run, moment)));
  const next = (view.selected ? anchors.find((anchor) => anchor > seq) : undefined) ?? anchors[0];
  const previous = (view.selected ? anchors.findLast((anchor) => anchor < seq) : undefined) ?? anchors.at(-1);
  return {
    id,
    label: labelOf(id),
    runs: runs.filter((run) => anchorOf(run) <= seq || run.seq === seq).length,
    totalRuns: runs.length,
    failures: ended.filter(({ failed }) => failed).length,
    durationMs: sumOf(ended, ({ tookMs }) => tookMs),
    state: (['waiting', 'running', 'selected'] as const).find((state) => states.has(state)),
    next: next === undefined ? undefined : { seq: next },
    previous: previous === undefined ? undefined : { seq: previous },
  };
}

function toolViews(index: SessionIndex, agent: string, topology: Topology, moment: Moment): Picture['tools'] {
  const asked = index.tools.filter((tool) => agentOf(index, tool.lane) === agent && moment.onBranch(tool));
  const byName = Map.groupBy(asked, ({ name }) => name);
  const entries = entriesOf(index);
  return topology.tools.map(({ name, description }) => {
    const calls = (byName.get(name) ?? []).map((tool) => entries.selectionOfTool(tool));
    const later = moment.view.selected ? calls.find(({ seq }) => seq > moment.seq) : undefined;
    return {
      name,
      description: description.trim().slice(0, DESCRIPTION_CHARS),
      calls: calls.filter(({ seq }) => seq <= moment.seq).length,
      next: later ?? calls[0],
    };
  });
}

function pictureOf(
  index: SessionIndex,
  { agent, topology, runs, open }: { agent: string; topology: Topology; runs: Run[]; open: string[] },
  moment: Moment,
): Picture {
  const { width, height, boxes, edges } = placeTopology(topology, open);
  const byNode = Map.groupBy(runs, ({ node }) => node);
  const outgoing = Map.groupBy(topology.edges, ({ from }) => from);
  const boxOf = new Map(boxes.flatMap((box) => box.nodes.map((node) => [node, box.id] as const)));
  const arrivals = Map.groupBy(
    runs.filter(({ seq }) => seq <= moment.seq),
    ({ from = '', node }) => JSON.stringify([boxOf.get(from), boxOf.get(node)]),
  );
  return {
    agent,
    width,
    height,
    boxes: boxes.map((box) => ({
      ...box,
      nodes: box.nodes.map((id) => ({
        ...nodeView(index, id, byNode.get(id) ?? [], moment),
        leadsTo: (outgoing.get(id) ?? []).map(({ to, conditional }) => ({ id: to, conditional })),
      })),
    })),
    edges: edges.map((edge) => {
      const taken = arrivals.get(JSON.stringify([edge.from, edge.to])) ?? [];
      return { ...edge, taken: taken.length, active: taken.some((run) => stateOf(index, run, moment)) };
    }),
    tools: toolViews(index, agent, topology, moment),
  };
}

function graphView(index: SessionIndex, params: z.output<z.ZodObject<typeof graphParams>>): GraphView {
  const moment = momentOf(index, params.selection);
  const onBranch = index.project(GraphLog).runs.filter(moment.onBranch);
  const runsByAgent = Map.groupBy(onBranch, ({ lane }) => agentOf(index, lane));

  // A topology is logged when it changes, on whichever branch, so the one in force is the last before the last run.
  const ranSeq = onBranch.findLast(({ seq }) => seq <= moment.seq)?.seq ?? moment.seq;
  const topologies = new Map<string, Topology>();
  for (const { agent, topology, seq } of index.eventsOf('graph.topology')) {
    const isRetired = agent !== agentOf(index) && partStateOf(index, 'subagents') === 'off' && !runsByAgent.has(agent);
    if (!isRetired && (seq <= ranSeq || !topologies.has(agent))) topologies.set(agent, topology);
  }

  const agents = [...topologies.keys()].map((name) => {
    const runs = runsByAgent.get(name) ?? [];
    return {
      name,
      runs: runs.filter(({ node, seq }) => node === START && seq <= moment.seq).length,
      running: runs.some((run) => stateOf(index, run, moment) === 'running'),
    };
  });
  const selected = moment.view.selected ? agentOf(index, index.events[moment.seq - 1]?.lane) : undefined;
  const agent = [params.agent, selected, agentOf(index), agents[0]?.name].find((name) => name && topologies.has(name));
  const topology = topologies.get(agent ?? '');
  const view = { moment: moment.view, agents };
  if (agent === undefined || !topology) {
    return { ...view, picture: index.hasAgentState ? 'not-yet' : 'wire' };
  }
  const runs = runsByAgent.get(agent) ?? [];
  return { ...view, picture: pictureOf(index, { agent, topology, runs, open: params.open }, moment) };
}

export const graphQueries = {
  'graph.view': defineQuery(graphParams, graphView),
};
