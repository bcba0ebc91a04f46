/** The browser panel's feed, and the page as it was at each step. */
import { z } from 'zod';
import { asObject } from '../../calls/json.ts';
import type { LogEvent } from '../../log/events.ts';
import type { ToolRecord } from '../../session/records.ts';
import type { Selection } from '../../session/selection.ts';
import { Projection, type SessionIndex } from '../../session/session-index.ts';
import { oneLine } from '../../text/format.ts';
import { pageOf, pageParams } from '../page.ts';
import { defineQuery } from '../query.ts';

const PREFIX = 'browser_';

export interface FeedRow {
  selection: Selection;
  who: 'agent' | 'user';
  /** A tool's name without its prefix, or what kind of thing the user did. */
  action: string;
  text: string;
  state: 'running' | 'ok' | 'error' | 'stopped';
  durationMs?: number;
  error?: string;
}

export interface StepView {
  /** Its place in the feed. */
  position: number;
  total: number;
  /** It is the selection's step. Otherwise it is the latest, and the panel follows the agent. */
  isChosen: boolean;
  /** The last that was seen of the page by then. */
  page?: { url: string; title: string };
  stillHash?: string;
}

type Step =
  | { event: LogEvent<'browser.input'> }
  | { event: LogEvent<'tool.started'>; tool?: ToolRecord; result?: LogEvent<'browser.result'>; stillHash?: string };

type AgentStep = Extract<Step, { event: LogEvent<'tool.started'> }>;

const callKey = ({ lane, toolCallId }: { lane?: string; toolCallId: string }) => `${lane} ${toolCallId}`;

class Steps extends Projection {
  readonly all: Step[] = [];
  private readonly byCall = new Map<string, AgentStep>();
  private readonly byResult = new Map<string, AgentStep>();

  apply(event: LogEvent): void {
    if (event.kind === 'browser.input') this.all.push({ event });
    else if (event.kind === 'tool.started' && event.tool.startsWith(PREFIX)) {
      const step = { event, tool: this.index.toolOf(event) };
      this.all.push(step);
      this.byCall.set(callKey(event), step);
    } else if (event.kind === 'browser.result') {
      const step = this.byCall.get(callKey(event));
      if (step) this.byResult.set(event.resultId, Object.assign(step, { result: event }));
    } else if (event.kind === 'browser.still') {
      const step = this.byResult.get(event.resultId);
      if (step) step.stillHash = event.picture.hash;
    }
  }
}

function stepsOf(index: SessionIndex): Step[] {
  return index.project(Steps).all.filter(({ event }) => index.branches.includes(event));
}

function isAgent(step: Step): step is AgentStep {
  return step.event.kind === 'tool.started';
}

function rowOf(index: SessionIndex, step: Step): FeedRow {
  const selection = { seq: step.event.seq };
  if (!isAgent(step))
    return { selection, who: 'user', action: step.event.action, text: oneLine(step.event.text), state: 'ok' };
  const { event, result, tool } = step;
  const { action, ...args } = asObject(index.readJson(event.args));
  const words = Object.entries(args).flatMap(([name, value]) => {
    if (typeof value === 'boolean') return value ? [name] : [];
    return name === 'value' ? [JSON.stringify(value)] : [value].flat().map(String);
  });
  const isOver = tool?.ended !== undefined || tool?.started !== event;
  const unanswered = tool?.ended?.outcome === 'error' ? 'error' : 'stopped';
  const error = result?.outcome === 'error' ? /^Error: (.*)/m.exec(index.readText(result.text))?.[1] : undefined;
  return {
    selection,
    who: 'agent',
    action: typeof action === 'string' ? oneLine(action.replace(/_dialog$/, '')) : event.tool.slice(PREFIX.length),
    text: oneLine(words.join(' ')),
    state: result?.outcome ?? (isOver ? unanswered : 'running'),
    durationMs: result?.durationMs,
    error: error && oneLine(error),
  };
}

/** The step that an event belongs to, or -1. */
function ownPosition(index: SessionIndex, steps: Step[], seq: number): number {
  const event = index.events[seq - 1];
  const tool = event && index.toolOf(event);
  const own = steps.findIndex((step) => step.event === event);
  return own < 0 && tool ? steps.findLastIndex((step) => isAgent(step) && step.tool === tool) : own;
}

/** An event's own step where it belongs to one, else the last before it, else -1. */
function positionOf(index: SessionIndex, steps: Step[], seq: number): number {
  const own = ownPosition(index, steps, seq);
  return own >= 0 ? own : steps.findLastIndex((step) => step.event.seq <= seq);
}

/**
 * All views share one selection, which stays until it is dropped, so most say nothing about the browser. The agent's
 * next step overtakes it, unless the user went back to an earlier step during the turn that takes it.
 */
function holdsPanel(index: SessionIndex, steps: Step[], seq: number, selectedAt: number): boolean {
  const own = ownPosition(index, steps, seq);
  const latest = steps.findLast(isAgent)?.event;
  if (!latest || latest.at <= selectedAt) return own >= 0 || steps.some(({ event }) => event.seq > seq);
  const next = own < 0 ? undefined : steps[own + 1]?.event;
  const turnStart = index.turns.get(latest.turn ?? '')?.started;
  return [next, turnStart].every((event) => event !== undefined && event.at <= selectedAt);
}

function stepAt(index: SessionIndex, seq: number | undefined, selectedAt = Infinity): StepView | null {
  const steps = stepsOf(index);
  const isChosen = seq !== undefined && holdsPanel(index, steps, seq, selectedAt);
  const position = isChosen ? positionOf(index, steps, seq) : steps.length - 1;
  if (position < 0) return null;
  const seen = steps.slice(0, position + 1).findLast((step): step is AgentStep => isAgent(step) && !!step.stillHash);
  return { position, total: steps.length, isChosen, page: seen?.result?.page, stillHash: seen?.stillHash };
}

export const browserQueries = {
  'browser.feed': defineQuery(pageParams, (index, params) => {
    const steps = stepsOf(index);
    const position = params.selection ? positionOf(index, steps, params.selection.seq) : -1;
    return pageOf(steps, params, (step) => rowOf(index, step), position);
  }),
  'browser.step': defineQuery(
    { seq: z.int().positive().optional(), selectedAt: z.number().optional() },
    (index, { seq, selectedAt }) => stepAt(index, seq, selectedAt),
  ),
  'browser.lastOpen': defineQuery({}, (index): { seq: number; at: number } | null => {
    const step = index.project(Steps).all.findLast((each) => isAgent(each) && each.event.tool === 'browser_open');
    return step ? { seq: step.event.seq, at: step.event.at } : null;
  }),
};
