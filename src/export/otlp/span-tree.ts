/**
 * Folds a log into spans. Each span is closed by one event, and only the daemon that appended that event sends it live,
 * which is why no span is sent twice. A turn that is resumed after it has ended starts another trace, because a span
 * that was sent cannot be reopened.
 */
import { isBilled } from '../../core/accounting/bill/cost.ts';
import { endsExchange, type LogEvent, startsExchange } from '../../core/log/events.ts';
import type { ExchangeRecord, LaneRecord, Placed, ToolRecord } from '../../core/session/records.ts';
import { Projection, type SessionIndex } from '../../core/session/session-index.ts';
import type { Turn } from '../../core/session/turn.ts';

export type Subject =
  | { type: 'turn'; turn: Turn; resumed: boolean }
  /** A subagent, or a conversation that was seen only on the wire. */
  | { type: 'lane'; lane: LaneRecord }
  | { type: 'model'; exchange: ExchangeRecord }
  /** An `inferred` tool is timed from the answer that asked for it to the request that carried its result. */
  | { type: 'tool'; tool: ToolRecord; inferred: boolean };

export interface SpanNode {
  /** Unique in the session, and the same each time that its log is folded. */
  key: string;
  subject: Subject;
  parent?: SpanNode;
  hasChildren: boolean;
  branch: string;
  startAt: number;
  /** While it is open, the last time that it or a descendant was seen. */
  endAt: number;
  closedBy?: LogEvent;
}

type Owner = Turn | LaneRecord | ExchangeRecord | ToolRecord;

/** Those closed by an event in `(afterSeq, throughSeq]`, in the order of closing. */
export function closedSpans(index: SessionIndex, afterSeq = 0, throughSeq = Infinity): SpanNode[] {
  const isInRange = (seq = 0) => seq > afterSeq && seq <= throughSeq;
  return index.project(SpanTree).closed.filter(({ closedBy }) => isInRange(closedBy?.seq));
}

/** Those whose end is not in the log. A tool that was asked for and never heard of again may not have run. */
export function openSpans(index: SessionIndex): SpanNode[] {
  const mayNotHaveRun = ({ subject, hasChildren }: SpanNode) =>
    subject.type === 'tool' && subject.inferred && !hasChildren;
  return [...index.project(SpanTree).open.values()].filter((span) => !mayNotHaveRun(span));
}

export function rootOf(span: SpanNode): SpanNode {
  return span.parent ? rootOf(span.parent) : span;
}

class SpanTree extends Projection {
  readonly open = new Map<Owner, SpanNode>();
  readonly closed: SpanNode[] = [];
  /** Kept after a turn has ended, since an aborted call can end later than its turn. */
  private readonly turnSpans = new Map<string | undefined, SpanNode>();
  private readonly inBackground = new Set<ExchangeRecord>();
  private opened = 0;

  apply(event: LogEvent): void {
    const turn = this.index.turns.get(event.turn ?? '');
    const exchange = 'exchange' in event ? this.index.exchanges.get(event.exchange) : undefined;
    const tool = this.index.toolOf(event);
    if (turn && (event.kind === 'turn.started' || event.kind === 'turn.resumed')) this.startTurn(turn, event);
    else if (turn && event.kind === 'turn.ended') this.endTurn(turn, event);
    else if (exchange && startsExchange(event)) this.startExchange(exchange, event);
    else if (exchange && endsExchange(event)) this.endExchange(exchange, event);
    else if (exchange && event.kind === 'debug.resumed') this.resume(exchange, event);
    else if (tool && event.kind === 'tool.started') this.startTool(tool, event, false);
    else if (tool && event.kind === 'tool.ended') this.endTool(tool, event);
  }

  private startTurn(turn: Turn, event: LogEvent): void {
    const subject: Subject = { type: 'turn', turn, resumed: event.kind === 'turn.resumed' };
    this.turnSpans.set(turn.id, this.start(turn, subject, { at: event.at, branch: turn.branch }));
  }

  private endTurn(turn: Turn, event: LogEvent): void {
    const root = this.open.get(turn);
    for (const [owner, span] of [...this.open].toReversed()) {
      if (span.subject.type !== 'model' && rootOf(span) === root) this.close(owner, event);
    }
  }

  private startExchange(exchange: ExchangeRecord, event: LogEvent): void {
    if (!isBilled(exchange)) return;
    const running: SpanNode[] = [];
    for (const span of this.open.values()) {
      if (span.subject.type !== 'tool') continue;
      const { tool, inferred } = span.subject;
      if (inferred && exchange.call && tool.carried?.call === exchange.call) this.closeTool(tool, event);
      if (!inferred && tool.lane === exchange.lane) running.push(span);
    }
    // The log says that a tool made the request, but not which of several.
    const maker = exchange.purpose === 'tool' && running.length === 1 ? running[0] : undefined;
    const isLoose = exchange.turn === undefined && (!exchange.call || !exchange.laneInferred);
    const parent = maker ?? (isLoose ? undefined : this.agentOf(exchange));
    this.start(exchange, { type: 'model', exchange }, exchange, parent);
  }

  private endExchange(ended: ExchangeRecord, event: LogEvent): void {
    // It began when the debugger let it go.
    const span = this.open.get(ended);
    if (span) span.startAt = ended.at;
    // A background response is finished by a later GET, which is another exchange.
    this.inBackground.add(ended);
    for (const exchange of this.inBackground) {
      if (exchange.call?.response.finish === 'pending') continue;
      this.inBackground.delete(exchange);
      if (!this.close(exchange, event) || exchange.turn !== undefined || !exchange.laneInferred) continue;
      for (const tool of exchange.call?.tools ?? []) this.startTool(tool, event, true);
    }
  }

  /** No tool could begin while its answer was held. */
  private resume({ call, end }: ExchangeRecord, { at, seq }: LogEvent): void {
    if (!end || end.seq > seq) return;
    for (const span of call?.tools.flatMap((tool) => this.open.get(tool) ?? []) ?? []) {
      span.startAt = at;
      extend(span, at);
    }
  }

  private startTool(tool: ToolRecord, { at }: LogEvent, inferred: boolean): void {
    const place = { ...tool, at };
    this.start(tool, { type: 'tool', tool, inferred }, place, this.agentOf(place));
  }

  private endTool(tool: ToolRecord, event: LogEvent<'tool.ended'>): void {
    // A server's history has results with no starts. A tool that failed with no start was refused, and never ran.
    if (event.outcome === 'ok') this.startTool(tool, event, false);
    this.closeTool(tool, event);
  }

  private closeTool(tool: ToolRecord, event: LogEvent): void {
    if (tool.subLane) this.close(tool.subLane, event);
    this.close(tool, event);
  }

  /** The span of the turn, subagent or conversation that something lies in. */
  private agentOf(place: Placed): SpanNode | undefined {
    const lane = this.index.lanes.get(place.lane);
    const turn = this.turnSpans.get(place.turn);
    if (!lane || (turn && !lane.parent)) return turn;
    const starter = lane.tool && this.open.get(lane.tool);
    const parent = starter ?? (lane.parent && this.agentOf({ ...place, lane: lane.parent.id }));
    return this.start(lane, { type: 'lane', lane }, place, parent);
  }

  /** A node that is resumed after a pause logs its start again, and keeps its span. */
  private start(
    owner: Owner,
    subject: Subject,
    { at, branch }: Pick<Placed, 'at' | 'branch'>,
    parent?: SpanNode,
  ): SpanNode {
    const known = this.open.get(owner);
    if (known) return known;
    const key = String(++this.opened);
    const span: SpanNode = { key, subject, parent, hasChildren: false, branch, startAt: at, endAt: at };
    if (parent) parent.hasChildren = true;
    this.open.set(owner, span);
    extend(span, at);
    return span;
  }

  private close(owner: Owner, event: LogEvent): boolean {
    const span = this.open.get(owner);
    if (!span) return false;
    this.open.delete(owner);
    if (span.subject.type !== 'lane') extend(span, event.at);
    span.closedBy = event;
    this.closed.push(span);
    return true;
  }
}

function extend(span: SpanNode | undefined, at: number): void {
  for (let each = span; each && !each.closedBy; each = each.parent) each.endAt = Math.max(each.endAt, at);
}
