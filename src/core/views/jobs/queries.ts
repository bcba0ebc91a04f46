/** Each turn as its jobs: completions, and under each the tool calls that it asked for. A subagent's jobs lie under its leaf. */
import { chargeOf } from '../../accounting/bill/cost.ts';
import { type Group, type GroupHeading, groupByTurn, headingOf } from '../../accounting/bill/groups.ts';
import { marksOf, shownStateOf } from '../../accounting/bill/marks.ts';
import { type Authorization, authorizationOf, gateAuthorization } from '../../session/authorization.ts';
import { laneLabel } from '../../session/lanes.ts';
import type { CallRecord, GateRecord, ToolRecord } from '../../session/records.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { oneLine } from '../../text/format.ts';
import type { CallMarks } from '../../text/marks.ts';
import { entriesOf } from '../events/entries.ts';
import { gateGist } from '../events/event-rows.ts';
import { gistOf, markOf, nameOf } from '../events/exchange-rows.ts';
import { argumentsGist, shownOutcomeOf, type ToolOutcome, toolTimeOf } from '../events/tool-rows.ts';
import { type PageParams, pageOf, pageParams } from '../page.ts';
import { defineQuery } from '../query.ts';

type Job =
  | { type: 'completion'; record: CallRecord }
  | { type: 'leaf'; record: ToolRecord }
  | { type: 'limit'; record: GateRecord };

type Line = (Job & { depth: number }) | Group<Job>;

export type JobRow = { selection: Selection } & (
  | ({ type: 'group' } & GroupHeading)
  | {
      type: Job['type'];
      depth: number;
      label: string;
      text: string;
      laneLabel?: string;
      /** Absent where it has not run, or was not seen to. */
      outcome?: ToolOutcome | 'no result' | 'paused';
      marks?: CallMarks;
      durationMs?: number;
      /** The duration is the gap between two messages. */
      inferred?: boolean;
      authorization?: Authorization;
    }
);

function linesOf(index: SessionIndex): Line[] {
  const unasked = index.tools.filter((tool) => !tool.call);
  const limits = [...index.gates.values()].filter(({ gate }) => gate.type === 'limit');
  const jobs = [
    ...index.calls.map((record): Job => ({ type: 'completion', record })),
    ...unasked.map((record): Job => ({ type: 'leaf', record })),
    ...limits.map((record): Job => ({ type: 'limit', record })),
  ].toSorted((a, b) => a.record.seq - b.record.seq);

  const starterOf = ({ record }: Job) => {
    const tool = index.lanes.get(record.lane)?.tool;
    return tool && tool.seq < record.seq ? tool : undefined;
  };
  const byStarter = Map.groupBy(jobs, starterOf);
  const childrenOf = (job: Job): Job[] => {
    if (job.type === 'completion') return job.record.tools.map((record) => ({ type: 'leaf', record }));
    return job.type === 'leaf' ? (byStarter.get(job.record) ?? []) : [];
  };
  const unfold = (job: Job, depth: number): Line[] => [
    { ...job, depth },
    ...childrenOf(job).flatMap((child) => unfold(child, depth + 1)),
  ];
  const groups = groupByTurn(index, byStarter.get(undefined) ?? [], (job) => job.record);
  return groups.flatMap((group) => [group, ...group.items.flatMap((job) => unfold(job, 0))]);
}

function rowOf(index: SessionIndex, line: Line): JobRow {
  if ('items' in line) return { type: 'group', selection: { seq: line.seq }, ...headingOf(index, line) };
  const common = { type: line.type, depth: line.depth, selection: { seq: line.record.seq } };
  switch (line.type) {
    case 'completion': {
      const { exchange, durationMs, lane } = line.record;
      const charge = chargeOf(index, exchange);
      const state = shownStateOf(charge);
      const failure = state === 'unsent' || markOf(exchange, charge.state)?.text === 'stopped' ? 'cancelled' : 'error';
      return {
        ...common,
        label: nameOf(exchange),
        text: gistOf(line.record),
        laneLabel: index.lanes.get(lane)?.parent && laneLabel(index, lane),
        outcome: state === 'done' ? 'ok' : state === 'running' || state === 'paused' ? state : failure,
        marks: marksOf(exchange),
        durationMs: exchange.unsent ? undefined : durationMs,
        inferred: line.record.reader.isAgentLog || undefined,
      };
    }
    case 'leaf':
      return {
        ...common,
        selection: entriesOf(index).selectionOfTool(line.record),
        label: oneLine(line.record.name),
        text: argumentsGist(line.record.args),
        outcome: shownOutcomeOf(index, line.record),
        ...toolTimeOf(index, line.record),
        authorization: authorizationOf(line.record),
      };
    case 'limit':
      return {
        ...common,
        label: 'limit',
        text: gateGist(line.record.gate),
        authorization: gateAuthorization(line.record),
      };
  }
}

function positionOf(index: SessionIndex, lines: Line[], selection: Selection): number {
  const entry = entriesOf(index).find(selection);
  if (!entry) return -1;
  const event = entry.type === 'event' ? entry.event : undefined;
  const gate = event && 'gateId' in event ? index.gates.get(event.gateId) : undefined;
  const tool =
    entry.type === 'tool' ? entry.tool : entry.type === 'lane' ? entry.record.tool : gate && index.toolOf(gate.opened);
  const record = tool ?? gate ?? (entry.type === 'exchange' ? entry.exchange.call : undefined);
  return lines.findIndex((line) => ('items' in line ? !record && line.seq === entry.seq : line.record === record));
}

function jobRows(index: SessionIndex, params: PageParams) {
  const lines = linesOf(index);
  const position = params.selection ? positionOf(index, lines, params.selection) : -1;
  const states = Map.groupBy(index.tools, (tool) => authorizationOf(tool).state);
  return {
    ...pageOf(lines, params, (line) => rowOf(index, line), position),
    hasGates: index.gates.size > 0,
    /** How many leaves are in each state. */
    tally: [...states].map(([state, tools]) => ({ state, count: tools.length })),
  };
}

export const jobsQueries = {
  'jobs.rows': defineQuery(pageParams, jobRows),
};
