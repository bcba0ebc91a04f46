/**
 * The one fold that every projection shares: it turns a log into turns, lanes, calls, tool calls and gates, whatever
 * the log's source. An event costs work in proportion to itself. Anything that only some panel needs is a
 * `Projection`, which is folded when it is first asked for and kept up from then on.
 */
import { LRUCache } from 'lru-cache';
import { toText } from '#bytes';
import type { CallRequest } from '../calls/call.ts';
import { createRequestParser } from '../calls/request-parser.ts';
import { StoredItems } from '../calls/stored-items.ts';
import type { AgentChecks } from '../log/agent-state.ts';
import { type BlobReader, type BlobRef, FIRST_BRANCH, type Json, type LogEvent, MAIN_LANE } from '../log/events.ts';
import { Packing } from '../log/packing.ts';
import type { PriceOverrides } from '../log/price-overrides.ts';
import { Scratch } from '../log/scratch.ts';
import { type Abilities, abilitiesOf } from './abilities.ts';
import { Conversations } from './conversations.ts';
import { type CallRecord, type Chore, type LaneRecord, placeOf, type ToolRecord } from './records.ts';
import { RequestChain } from './request-chain.ts';
import { collectResults } from './tool-results.ts';
import { Traffic } from './traffic.ts';
import { TurnIndex } from './turn-index.ts';

/** Parsed requests are large and repeat each other, so only the latest are kept. */
const CACHED_REQUESTS = 24;
const EMBEDDINGS_LANE = 'embeddings';
const CACHED_BYTES = 32 << 20;

/**
 * `apply` gets each event once, in order, but possibly long after the index did: the records that it looks up
 * may already hold their final values.
 */
export abstract class Projection {
  protected readonly index: SessionIndex;

  constructor(index: SessionIndex) {
    this.index = index;
  }

  abstract apply(event: LogEvent): void;
}

export class SessionIndex extends TurnIndex {
  /** `events[seq - 1]` is the event with that number. */
  readonly events: LogEvent[] = [];
  readonly lanes = new Map<string, LaneRecord>([[MAIN_LANE, { id: MAIN_LANE, name: 'main', depth: 0, calls: [] }]]);
  readonly tools: ToolRecord[] = [];
  readonly readBlob: BlobReader;
  /** Fixed for the index's life, so that projections may keep what they priced. */
  readonly prices: PriceOverrides;
  readonly checks: AgentChecks | undefined;

  private readonly traffic = new Traffic();
  /** On every branch, in order of request. */
  readonly calls = this.traffic.calls;
  readonly exchanges = this.traffic.exchanges;

  private readonly conversations = new Conversations(this.lanes, (call) => this.requestOf(call));
  private readonly toolsById = new Map<string, ToolRecord>();
  private readonly toolsBySeq = new Map<number, ToolRecord>();
  private readonly requests = new LRUCache<CallRecord, CallRequest>({
    max: CACHED_REQUESTS,
    maxSize: CACHED_BYTES,
    // None counts for more than half, so the newest two stay however large they are.
    sizeCalculation: (_, { exchange }) => Math.min(exchange.body?.sizeBytes || 1, CACHED_BYTES / 2),
  });
  private readonly chain = new RequestChain(
    ({ reader, exchange: { url, body } }) =>
      reader.readRequest(url, body ? this.readBlob(body.hash, this.scratch.room) : new Uint8Array(), this.parseRequest),
    (exchange) => this.exchanges.get(exchange)?.call,
  );
  private readonly parseRequest = createRequestParser();
  private readonly scratch = new Scratch();
  private readonly results = new Packing<string>();
  private readonly storedItems = new StoredItems();
  private readonly projections = new Map<unknown, { state: Projection; applied: number }>();
  private readonly eventsByKind = new Map<string, LogEvent[]>();

  constructor(readBlob: BlobReader, prices: PriceOverrides = {}, checks?: AgentChecks) {
    super();
    this.readBlob = readBlob;
    this.prices = prices;
    this.checks = checks;
  }

  static of(log: { events: LogEvent[]; readBlob: BlobReader }, prices?: PriceOverrides, checks?: AgentChecks) {
    const index = new SessionIndex(log.readBlob, prices, checks);
    for (const event of log.events) index.apply(event);
    return index;
  }

  get can(): Abilities {
    return abilitiesOf(this.created);
  }

  /** The log holds an agent's graph and state, and not only its traffic. */
  get hasAgentState(): boolean {
    return this.config !== undefined || this.created?.server !== undefined;
  }

  readText(blob: BlobRef): string {
    return toText(this.readBlob(blob.hash));
  }

  /** Undefined where the blob is missing, or is not JSON. */
  readJson(blob: BlobRef): Json | undefined {
    try {
      return JSON.parse(this.readText(blob)) as Json;
    } catch {
      return undefined;
    }
  }

  requestOf(call: CallRecord): CallRequest {
    const request = this.requests.get(call) ?? this.storedItems.resolve(this.chain.wholeRequest(call), call.seq);
    this.requests.set(call, request);
    return request;
  }

  /** The call whose request a logged call's begins with. It may be in another lane. */
  continuedBy(call: CallRecord): CallRecord | undefined {
    return this.chain.continued(call);
  }

  /** What the traffic so far shows a side call to be for. `sideCallOf` also knows those that a source marked. */
  choreOf(call: CallRecord): Chore | undefined {
    return this.conversations.lanes.choreOf(call);
  }

  /** The tool call that a `tool.*` or `gate.opened` event is about. */
  toolOf(event: LogEvent): ToolRecord | undefined {
    return this.toolsBySeq.get(event.seq);
  }

  /** What the model got back from a tool call, once that is known. */
  resultOf(tool: ToolRecord): string | undefined {
    return tool.ended ? this.readText(tool.ended.result) : tool.carried?.text;
  }

  /** The call that an event belongs to, or else the last one requested before it, preferring its own lane. */
  callAt(seq: number): CallRecord | undefined {
    const event = this.events[seq - 1];
    if (!event) return undefined;
    const own = 'exchange' in event ? this.exchanges.get(event.exchange)?.call : this.toolOf(event)?.call;
    const before = (call: CallRecord) => call.seq <= seq && this.branches.includes(call, event.branch ?? FIRST_BRANCH);
    const lane = event.lane === undefined ? undefined : this.lanes.get(event.lane);
    return own ?? lane?.calls.findLast(before) ?? this.calls.findLast(before);
  }

  /** On every branch, in order. */
  eventsOf<Kind extends LogEvent['kind']>(kind: Kind): readonly LogEvent<Kind>[] {
    return (this.eventsByKind.get(kind) ?? []) as LogEvent<Kind>[];
  }

  project<State extends Projection>(projection: new (index: SessionIndex) => State): State {
    const fold = this.projections.get(projection) ?? { state: new projection(this), applied: 0 };
    this.projections.set(projection, fold);
    for (let event = this.events[fold.applied]; event; event = this.events[fold.applied]) {
      fold.applied += 1;
      fold.state.apply(event);
    }
    return fold.state as State;
  }

  override apply(event: LogEvent): void {
    super.apply(event);
    this.events.push(event);
    if (!this.eventsByKind.has(event.kind)) this.eventsByKind.set(event.kind, []);
    this.eventsByKind.get(event.kind)?.push(event);
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- other kinds are for projections
    switch (event.kind) {
      case 'lane.opened':
        this.openLane(event.lane ?? MAIN_LANE, event.name, event.parent, this.findTool(event.parent, event.toolCallId));
        return;
      case 'http.request':
      case 'model.called': {
        const { call } = this.traffic.begin(event, placeOf(event), ({ hash }) =>
          this.parseRequest(this.readBlob(hash, this.scratch.room)),
        );
        if (call) this.placeCall(call);
        return;
      }
      case 'http.response':
      case 'http.chunks':
      case 'http.end':
      case 'model.streamed':
      case 'model.ended': {
        const answered = this.traffic.advance(event);
        if (answered && event.kind === 'model.ended' && event.given) this.restate(answered);
        if (answered) this.addTools(answered, event);
        return;
      }
      case 'debug.paused':
      case 'debug.resumed':
      case 'debug.edited': {
        const edited = this.traffic.debug(event, this.readBlob);
        if (edited) this.takeEdit(edited, event);
        return;
      }
      case 'tool.ruled':
        this.touchTool(event, event).rule = event.rule;
        return;
      case 'tool.started':
        Object.assign(this.touchTool(event, event), { started: event, ended: undefined });
        return;
      case 'tool.ended':
        this.touchTool(event, event).ended = event;
        return;
      case 'gate.opened':
        return this.linkGate(event);
    }
  }

  private linkGate(event: LogEvent<'gate.opened'>): void {
    const { gate } = event;
    if (gate.type === 'limit' || gate.type === 'interrupt') return;
    const tool = gate.type === 'question' ? 'ask_user' : gate.tool;
    this.touchTool(event, { toolCallId: gate.toolCallId, tool }).gate = this.gates.get(event.gateId);
  }

  private openLane(id: string, name: string, parentId?: string, tool?: ToolRecord): LaneRecord {
    const parent = parentId === undefined ? undefined : this.lanes.get(parentId);
    const lane = this.lanes.get(id) ?? { id, name, parent, tool, depth: parent ? parent.depth + 1 : 0, calls: [] };
    this.lanes.set(id, lane);
    if (tool) tool.subLane = lane;
    return lane;
  }

  private placeCall(call: CallRecord): void {
    const { laneInferred, purpose } = call.exchange;
    if (laneInferred && purpose === 'embedding') call.lane = call.exchange.lane = EMBEDDINGS_LANE;
    else if (laneInferred) this.inferLane(call);
    const lane = this.openLane(call.lane, call.lane);
    if (!laneInferred && !purpose) {
      call.previous = lane.calls.findLast(
        (earlier) => !earlier.exchange.purpose && this.branches.includes(earlier, call.branch),
      );
    }
    lane.calls.push(call);
    this.turns.get(call.turn ?? '')?.calls.push(call);
  }

  /** A call turned out to have been sent other messages, and may have been the summarizer's. */
  private restate(call: CallRecord): void {
    this.requests.delete(call);
    if (!call.exchange.purpose) return;
    for (const later of this.calls.slice(call.number)) if (later.previous === call) later.previous = call.previous;
    call.previous = undefined;
  }

  /** A call keeps its lane, since the program goes on from its own version. */
  private takeEdit(call: CallRecord, event: LogEvent): void {
    this.requests.delete(call);
    // One that has folded the call as it was starts again.
    for (const [key, { applied }] of this.projections) if (applied >= call.seq) this.projections.delete(key);
    if (!call.exchange.answerEdit) return;
    for (const tool of call.tools.splice(0)) this.tools.splice(this.tools.lastIndexOf(tool), 1);
    this.addTools(call, event);
  }

  private inferLane(call: CallRecord): void {
    this.conversations.place(call);
    if (!this.choreOf(call)) collectResults(call, this.requestOf(call), this.results);
  }

  private addTools(call: CallRecord, event: LogEvent): void {
    this.conversations.answered(call);
    this.storedItems.add(call.response, event.seq);
    const place = { seq: event.seq, at: event.at, branch: call.branch, lane: call.lane, turn: call.turn };
    for (const { id, name, arguments: args } of call.response.toolCalls) {
      // The harness can start a tool on the last frame, before the response's end is seen.
      const early = id === '' ? this.findUnasked(call, name) : this.findTool(call.lane, id);
      const tool = early && !early.call && early.seq > call.seq ? early : this.addTool({ ...place, id, name, args });
      call.tools.push(Object.assign(tool, { call, args }));
    }
  }

  private addTool(tool: ToolRecord): ToolRecord {
    this.tools.push(tool);
    this.toolsById.set(`${tool.lane}\n${tool.id}`, tool);
    return tool;
  }

  private findTool(lane: string, id: string | undefined): ToolRecord | undefined {
    return this.toolsById.get(`${lane}\n${id}`);
  }

  /** A tool that began during this call, and that no answer is known to have asked for. */
  private findUnasked(call: CallRecord, name: string): ToolRecord | undefined {
    const since = this.tools.slice(this.tools.findLastIndex(({ seq }) => seq < call.seq) + 1);
    return since.find((tool) => !tool.call && tool.lane === call.lane && tool.name === name);
  }

  /** Where the server gave a tool call no id, or one that it had used, the harness makes one. It takes an answer's calls in their order. */
  private giveId(lane: string, { toolCallId, tool: name }: { toolCallId: string; tool: string }) {
    const asker = this.lanes.get(lane)?.calls.at(-1);
    const isRenamed = ({ id, started, rule }: ToolRecord) =>
      !started && !rule && toolCallId.replace(/_\d+$/, '') === id;
    const tool = asker?.tools.find((asked) => asked.name === name && (asked.id === '' || isRenamed(asked)));
    if (!tool) return undefined;
    tool.id = toolCallId;
    this.toolsById.set(`${lane}\n${toolCallId}`, tool);
    return tool;
  }

  private touchTool(event: LogEvent, about: { toolCallId: string; tool: string }): ToolRecord {
    const place = placeOf(event);
    const tool =
      this.findTool(place.lane, about.toolCallId) ??
      this.giveId(place.lane, about) ??
      this.addTool({ ...place, id: about.toolCallId, name: about.tool, args: {} });
    if (!tool.call && event.kind === 'tool.started') {
      const args = this.readJson(event.args);
      tool.args = args === undefined ? this.readText(event.args) : args;
    }
    this.toolsBySeq.set(event.seq, tool);
    return tool;
  }
}
