/**
 * Folds the log into the rows of the Events panel. Every event belongs to one row: an exchange's events share one, and
 * so do a tool call's. Rows stay in order of time. Each running subagent holds a rail, as a branch does in a commit
 * graph, so parallel ones lie side by side.
 */
import { FIRST_BRANCH, type LogEvent, MAIN_LANE, startsExchange } from '../../log/events.ts';
import type { ExchangeRecord, LaneRecord, ToolRecord } from '../../session/records.ts';
import type { Selection } from '../../session/selection.ts';
import { Projection, type SessionIndex } from '../../session/session-index.ts';

type Subject =
  | { type: 'event'; event: LogEvent }
  | { type: 'exchange'; exchange: ExchangeRecord }
  | { type: 'tool'; tool: ToolRecord }
  | { type: 'lane'; record: LaneRecord; edge: 'start' | 'end' };

export type Entry = Subject & {
  position: number;
  /** The event that made the row, which may have made others too. */
  seq: number;
  /** The events that belong to it. A row rebuilt from the wire has none of its own. */
  seqs: number[];
  lane: string;
  branch: string;
  rail: number;
  rails: number[];
};

const ID_PREFIX = 'event-row-';

class Entries extends Projection {
  readonly all: Entry[] = [];
  private readonly bySeq: Entry[] = [];
  private readonly byRecord = new Map<ExchangeRecord | ToolRecord, Entry>();
  private readonly startedLanes = new Set<LaneRecord>();
  private readonly runningLanes = new Map<LaneRecord, number>();
  private rails: number[] = [];
  private toolCount = 0;

  byId(id: string | undefined): Entry | undefined {
    return id?.startsWith(ID_PREFIX) ? this.all[Number(id.slice(ID_PREFIX.length))] : undefined;
  }

  find({ seq, row }: Selection): Entry | undefined {
    return this.byId(row) ?? this.bySeq[seq - 1];
  }

  /** One event can make several rows, as an answer with three tool calls does, so the rest are also named by id. */
  selectionOf(entry: Entry): Selection {
    const [seq] = entry.seqs;
    return seq === undefined ? { seq: entry.seq, row: idOf(entry) } : { seq };
  }

  selectionOfTool(tool: ToolRecord): Selection {
    const entry = this.byRecord.get(tool);
    return entry ? this.selectionOf(entry) : { seq: tool.seq };
  }

  apply(event: LogEvent): void {
    const entry = this.place(event);
    entry.seqs.push(event.seq);
    this.bySeq.push(entry);
    this.addTools(event);
    if (event.kind === 'tool.ended') this.endLane(this.index.toolOf(event)?.subLane, event);
    // A server's subgraph has no tool call to return to. Its lane is named after the task that it runs in.
    const subgraph = event.kind === 'graph.task' && event.phase === 'end' && this.index.lanes.get(event.taskId);
    if (subgraph && !subgraph.tool) this.release(subgraph);
  }

  private place(event: LogEvent): Entry {
    const own = event.lane ?? MAIN_LANE;
    if (startsExchange(event)) return this.addExchange(event);
    if (event.kind === 'turn.ended') for (const lane of this.runningLanes.keys()) this.release(lane);
    if (event.kind === 'lane.opened') {
      const start = this.enterLane(own, event);
      if (start) return start;
    }
    if (event.kind.startsWith('tool.')) this.addTools(event);
    return this.findOwner(event) ?? this.add({ type: 'event', event }, event, own);
  }

  private findOwner(event: LogEvent): Entry | undefined {
    const tool = event.kind.startsWith('tool.') ? this.index.toolOf(event) : undefined;
    const record = tool ?? ('exchange' in event ? this.index.exchanges.get(event.exchange) : undefined);
    return record && record.seq <= event.seq ? this.byRecord.get(record) : undefined;
  }

  private addExchange(event: LogEvent & { exchange: string }): Entry {
    const exchange = this.index.exchanges.get(event.exchange);
    if (!exchange) return this.add({ type: 'event', event }, event, MAIN_LANE);
    // On the wire, a subagent is seen to end when its parent's next request carries the result.
    for (const lane of this.runningLanes.keys())
      if (lane.tool?.carried?.call.seq === event.seq) this.endLane(lane, event);
    this.enterLane(exchange.lane, event);
    const entry = this.add({ type: 'exchange', exchange }, event, exchange.lane);
    this.byRecord.set(exchange, entry);
    return entry;
  }

  private addTools(event: LogEvent): void {
    const { tools } = this.index;
    for (let tool = tools[this.toolCount]; tool && tool.seq <= event.seq; tool = tools[++this.toolCount]) {
      this.byRecord.set(tool, this.add({ type: 'tool', tool }, event, tool.lane));
    }
  }

  /** Gives a subagent's lane a rail, also when it goes on after a resume. Returns its first row if this made it. */
  private enterLane(id: string, event: LogEvent): Entry | undefined {
    const record = this.index.lanes.get(id);
    if (!record?.parent || this.runningLanes.has(record)) return undefined;
    let rail = (this.runningLanes.get(record.parent) ?? 0) + 1;
    while (this.rails.includes(rail)) rail += 1;
    this.runningLanes.set(record, rail);
    this.rails = [...this.rails, rail];
    if (this.startedLanes.has(record)) return undefined;
    this.startedLanes.add(record);
    return this.add({ type: 'lane', record, edge: 'start' }, event, id);
  }

  private endLane(record: LaneRecord | undefined, event: LogEvent): void {
    if (!record || !this.runningLanes.has(record)) return;
    this.add({ type: 'lane', record, edge: 'end' }, event, record.id);
    this.release(record);
  }

  private release(lane: LaneRecord): void {
    this.runningLanes.delete(lane);
    this.rails = [...this.runningLanes.values()];
  }

  private add(subject: Subject, { seq, branch = FIRST_BRANCH }: LogEvent, lane: string): Entry {
    const record = this.index.lanes.get(lane);
    const rail = (record && this.runningLanes.get(record)) ?? 0;
    const entry = Object.assign(subject, {
      position: this.all.length,
      seq,
      seqs: [],
      lane,
      branch,
      rail,
      rails: this.rails,
    });
    this.all.push(entry);
    return entry;
  }
}

export function entriesOf(index: SessionIndex): Entries {
  return index.project(Entries);
}

export function idOf(entry: Entry): string {
  return ID_PREFIX + entry.position;
}
