/** The lanes of traffic that does not say which it is in, and their names. An id is `main`, or is made of the first call's number. */
import type { CallRequest } from '../calls/call.ts';
import { MAIN_LANE } from '../log/events.ts';
import { textOf } from './outline.ts';
import type { CallRecord, Chore, LaneRecord, Speaker, ToolRecord } from './records.ts';
import { Speakers } from './speakers.ts';
import { firstWordsOf, isName } from './wording.ts';

const CHORE_NAMES = { title: 'title', guard: 'guard', summary: 'summarizer' };
/** Such as "You are a helpful assistant", which says nothing. */
const NAMELESS_ROLE = /^You(?: are|['’]re) /;
const NAME_HEADER = /^x-(?:[a-z-]+-)?agent-name$/i;

export interface Origin {
  /** What the tool call or the header that began it calls it. */
  name?: string;
  parent?: string;
  tool?: ToolRecord;
}

interface Naming {
  first: CallRecord;
  /** By a handoff, a header or the name on its answers. */
  given?: string;
  firstWords: string;
  /** The lanes that have handed one conversation to each other. */
  team?: LaneRecord[];
}

export class WireLanes {
  readonly speakers = new Speakers();
  private readonly all: Map<string, LaneRecord>;
  private readonly requestOf: (call: CallRecord) => CallRequest;
  private readonly namings = new Map<LaneRecord, Naming>();
  /** The first of each speaker, which its later side calls join. */
  private readonly firstLanes = new Map<Speaker, LaneRecord>();
  private readonly agentNames = new Set<string>();
  private hasGathered = false;

  constructor(all: Map<string, LaneRecord>, requestOf: (call: CallRecord) => CallRequest) {
    this.all = all;
    this.requestOf = requestOf;
  }

  choreOf({ wire, lane }: CallRecord): Chore | undefined {
    return wire?.chore ?? (wire && !this.all.get(lane)?.parent ? this.speakers.choreOf(wire.speaker) : undefined);
  }

  /** What the speaker's earlier calls are taken to be for, if they are side calls. */
  usualChoreOf(speaker: Speaker): Chore | undefined {
    return this.firstLanes.has(speaker) ? this.speakers.choreOf(speaker) : undefined;
  }

  put(call: CallRecord, lane: string): void {
    for (const placed of [call, call.exchange, ...call.tools]) placed.lane = lane;
  }

  /** Gives a call a new lane, unless it is one more of a speaker's side calls. */
  begin(call: CallRecord, origin: Origin = {}): void {
    const shared = origin.parent ? undefined : this.sharedLaneOf(call);
    this.put(call, (shared ?? this.open(call, origin)).id);
  }

  /** An agent that is handed the conversation again goes on in the lane that it had. */
  handOver(call: CallRecord, from: CallRecord, target: string | undefined): void {
    const giver = this.all.get(from.lane);
    const naming = giver && this.namings.get(giver);
    if (!naming) return this.begin(call, { name: target });
    const team = (naming.team ??= [giver]);
    const speaker = call.wire?.speaker;
    const isOwn = (lane: LaneRecord) => {
      const { first, given } = this.namings.get(lane) ?? {};
      const known = first?.wire?.speaker;
      return (
        lane !== giver &&
        (known === speaker || (!!target && given === target) || (!!known?.name && known.name === speaker?.name))
      );
    };
    const lane = team.find(isOwn) ?? this.open(call, { parent: giver.parent?.id });
    if (!team.includes(lane)) {
      team.push(lane);
      this.tellApart(giver, call);
      this.tellApart(lane, from);
    }
    Object.assign(this.namings.get(lane) ?? {}, { team });
    this.suggestName(lane.id, target);
    this.put(call, lane.id);
  }

  suggestName(id: string, name: string | undefined): void {
    const lane = this.all.get(id);
    const naming = lane && this.namings.get(lane);
    if (naming && name && isName(name)) naming.given ??= firstWordsOf(name);
  }

  /** Where its calls were taken for side calls and share a lane, each becomes a conversation. */
  markAgent(speaker: Speaker): void {
    if (speaker.name && this.firstLanes.has(speaker)) this.agentNames.add(speaker.name);
    if (!speaker.isAgent) this.split(speaker);
    if (!this.hasGathered) this.gather();
  }

  private split(speaker: Speaker): void {
    this.speakers.markAgent(speaker);
    const shared = this.firstLanes.get(speaker);
    const calls = shared?.calls.splice(0) ?? [];
    for (const call of calls) {
      const follows = call.previous?.wire?.speaker === speaker ? call.previous : undefined;
      const isJoined = call !== calls[0] && call.wire?.speaker === speaker;
      if (isJoined) this.put(call, follows?.lane ?? this.open(call, {}, `call-${call.number}`).id);
      this.all.get(call.lane)?.calls.push(call);
    }
  }

  /** Until there was an agent, side calls could not be told from conversations, and each was given a lane. */
  private gather(): void {
    this.hasGathered = true;
    for (const [lane, { first }] of this.namings) {
      const shared = lane.parent ? undefined : this.sharedLaneOf(first);
      if (!shared || shared === lane || lane.calls.some(({ tools }) => tools.some(({ subLane }) => subLane))) continue;
      for (const call of lane.calls) this.put(call, shared.id);
      shared.calls.push(...lane.calls);
      this.namings.delete(lane);
      this.all.delete(lane.id);
    }
    for (const { calls } of this.firstLanes.values()) calls.sort((a, b) => a.seq - b.seq);
  }

  private sharedLaneOf({ wire }: CallRecord): LaneRecord | undefined {
    return wire && this.speakers.choreOf(wire.speaker) && this.firstLanes.get(wire.speaker);
  }

  /** A framework may open the prompts of all its agents alike, so one is named for its first line that the other lacks. */
  private tellApart(lane: LaneRecord, other: CallRecord): void {
    const naming = this.namings.get(lane);
    if (!naming) return;
    const linesOf = (call: CallRecord) => this.requestOf(call).system.flatMap(({ text }) => text.trim().split('\n'));
    const [lines, shared] = [linesOf(naming.first), new Set(linesOf(other))];
    const own = lines.findIndex((line) => line.trim() !== '' && !shared.has(line));
    if (own > 0) naming.firstWords = firstWordsOf(lines[own] ?? '') || naming.firstWords;
  }

  private open(call: CallRecord, { name, parent: parentId, tool }: Origin, id = this.idFor(call)): LaneRecord {
    const parent = this.all.get(parentId ?? '');
    const lane: LaneRecord = new NamedLane(id, () => (parent && name ? name : this.nameOf(lane)));
    Object.assign(lane, { parent, tool, depth: parent ? parent.depth + 1 : 0 });
    this.all.set(id, lane);
    if (tool) tool.subLane = lane;

    const speaker = call.wire?.speaker;
    const { system, messages } = this.requestOf(call);
    const asked = firstWordsOf(textOf(messages.find(({ role }) => role === 'user')?.parts ?? []));
    // Its system prompt does not tell it from the speaker's earlier conversations.
    const isFirst = speaker && !this.firstLanes.has(speaker);
    const told = firstWordsOf(system[0]?.text ?? '');
    const firstWords = (isFirst && !NAMELESS_ROLE.test(told) && told) || asked || told || `call ${call.number}`;
    if (isFirst && !parent) this.firstLanes.set(speaker, lane);
    if (speaker?.isAgent && !parent) this.markAgent(speaker);
    this.namings.set(lane, { first: call, firstWords });
    this.suggestName(id, name ?? call.exchange.http?.headers.find(([header]) => NAME_HEADER.test(header))?.[1]);
    return lane;
  }

  private idFor(call: CallRecord): string {
    return this.all.get(MAIN_LANE)?.calls.length ? `call-${call.number}` : MAIN_LANE;
  }

  private nameOf(lane: LaneRecord): string {
    const naming = this.namings.get(lane);
    if (!naming) return lane.id;
    const { first, given, firstWords, team } = naming;
    const stated = first.wire?.speaker.name ?? given;
    const chore = this.choreOf(first);
    if (chore) return `side call: ${chore === 'other' ? (stated ?? firstWords) : CHORE_NAMES[chore]}`;
    const isOneOfSeveral = team !== undefined || (stated !== undefined && this.agentNames.size > 1);
    return !isOneOfSeveral && lane === this.firstConversation() ? MAIN_LANE : (stated ?? firstWords);
  }

  private firstConversation(): LaneRecord | undefined {
    for (const lane of this.all.values()) {
      const first = this.namings.get(lane)?.first;
      if (!first || !this.choreOf(first)) return lane;
    }
    return undefined;
  }
}

/** Later calls may show what a lane is, so its name is worked out when it is asked for. */
class NamedLane implements LaneRecord {
  readonly id: string;
  readonly depth = 0;
  readonly calls: CallRecord[] = [];
  readonly #name: () => string;

  constructor(id: string, name: () => string) {
    this.id = id;
    this.#name = name;
  }

  get name(): string {
    return this.#name();
  }
}
