/** Writes a coding agent's log as a session's events. A log that has only grown gives the same events, and then more. */
import { toBytes } from '#bytes';
import type { ContentPart, Message } from '../../core/calls/call.ts';
import { writeCall } from '../../core/calls/neutral.ts';
import { FIRST_BRANCH, MAIN_LANE, type Place, type SessionSource } from '../../core/log/events.ts';
import { MemoryLog } from '../../core/log/memory-log.ts';
import { CODING_AGENTS } from '../../core/text/coding-agents.ts';
import type { AgentLog } from './agent-log.ts';
import { missingSubagents, noticesOf } from './notices.ts';
import { countMissing, findStarts, type Start } from './subagents.ts';
import { type Entry, type LoggedCall, messagesOf, pathTo, type Transcript } from './transcript.ts';
import { textsOf } from './user-messages.ts';

export interface Origin {
  /** The file's name, which is the title of a log that has no other. */
  name: string;
  source: SessionSource;
  /** The agent may still be at work, so an unfinished last turn is left open. */
  mayGoOn?: boolean;
}

export function writeSession(read: AgentLog, { name, source, mayGoOn }: Origin): MemoryLog {
  const log = new MemoryLog(read.title || name);
  const entries = inOrder(read.transcript.files);
  const at = entries[0]?.at ?? Date.now();
  const { agent } = read.format;
  log.append({ kind: 'session.created', at, source, origin: name, agent, project: read.facts.project || undefined });
  const starts = findStarts(read.transcript, entries);
  const missing = countMissing(read.transcript, entries, starts, read.format.subagentTools);
  if (missing > 0) log.append({ kind: 'gap', at, message: missingSubagents(missing) });
  for (const notice of noticesOf(read)) log.append({ kind: 'notice', at, ...notice });
  const tokens = read.transcript.window;
  if (tokens) log.append({ kind: 'window.stated', at, window: { tokens, source: 'log' } });
  const writer = new SessionWriter(log, read, starts);
  for (const entry of entries) writer.write(entry);
  if (!mayGoOn || writer.isAnswered) writer.endTurn();
  return log;
}

/** Merges the files by time. Within one, the order of its lines is surer than their times. */
function inOrder(files: Entry[][]): Entry[] {
  const start = files.flat().find(({ at }) => !Number.isNaN(at))?.at ?? Date.now();
  const timed = files.flatMap((entries) => {
    let reached = start;
    return entries.map((entry) => {
      if (Number.isNaN(entry.at)) Object.assign(entry, { at: reached, endedAt: undefined });
      reached = Math.max(reached, entry.at);
      return { entry, reached };
    });
  });
  return timed.sort((a, b) => a.reached - b.reached).map(({ entry }) => entry);
}

class SessionWriter {
  /** The last word in the main conversation was an answer that asked for no tool, or a stop. */
  isAnswered = false;
  readonly #log: MemoryLog;
  readonly #transcript: Transcript;
  readonly #agent: AgentLog['format']['agent'];
  readonly #starts: Map<string, Start>;
  readonly #lanes = new Map<string, Place>();
  readonly #running = new Map<string, { tool: string; at: number; place: Place }>();
  /** Where a branch that goes on from each step of the main conversation would fork. */
  readonly #forks = new Map<Entry | undefined, { parent: string; forkSeq: number }>();
  readonly #written = new Set<Entry>();
  #main: Place = { branch: FIRST_BRANCH, lane: MAIN_LANE };
  #lastStep?: Entry;
  #turn?: { at: number; stop?: Entry['stop'] };
  #turns = 0;
  #branches = 0;

  constructor(log: MemoryLog, { transcript, format }: AgentLog, starts: Map<string, Start>) {
    this.#log = log;
    this.#transcript = transcript;
    this.#agent = format.agent;
    this.#starts = starts;
  }

  write(entry: Entry): void {
    const isMain = entry.lane === MAIN_LANE;
    if (isMain && entry.kind === 'prompt') this.#startTurn(entry);
    else if (entry.call && !this.#turn && isMain) this.#openTurn('', entry.at);
    if (entry.kind === 'answer' && !entry.isRepeat) this.#writeAnswer(entry);
    else if (entry.kind === 'results') this.#writeResults(entry);
    else if (entry.summary !== undefined) this.#writeCompaction(entry);
    if (!isMain) return;
    if (entry.kind === 'prompt' || entry.kind === 'answer') this.#markStep(entry);
    if (!this.#turn || (entry.kind === 'context' && !entry.stop)) return;
    this.#turn = { at: Math.max(this.#turn.at, entry.endedAt ?? entry.at), stop: entry.stop };
    if (entry.stop) this.isAnswered = true;
  }

  endTurn(): void {
    if (!this.#turn) return;
    const { at, stop } = this.#turn;
    const failure = stop?.outcome === 'failed' ? ({ code: 'provider', message: stop.message } as const) : undefined;
    this.#log.append({ kind: 'turn.ended', at, ...this.#main, outcome: stop?.outcome ?? 'done', failure });
    this.#turn = undefined;
  }

  #markStep(step: Entry | undefined): void {
    this.#lastStep = step;
    this.#forks.set(step, { parent: this.#main.branch ?? FIRST_BRANCH, forkSeq: this.#log.events.length + 1 });
  }

  #startTurn(prompt: Entry): void {
    this.endTurn();
    this.#markStep(this.#lastStep);
    let after = prompt.parent;
    while (after && after.kind !== 'prompt' && after.kind !== 'answer') after = after.parent;
    const fork = after !== this.#lastStep && this.#forks.get(after);
    if (fork) {
      const branch = `b${++this.#branches}`;
      this.#main = { ...this.#main, branch };
      this.#log.append({ kind: 'branch.created', at: prompt.at, branch, ...fork, by: this.#by });
    }
    this.#openTurn(prompt.typed ?? '', prompt.at);
  }

  #openTurn(text: string, at: number): void {
    this.#main = { ...this.#main, turn: `t${++this.#turns}` };
    this.#turn = { at };
    this.isAnswered = false;
    this.#log.append({ kind: 'turn.started', at, ...this.#main, text, by: this.#by });
  }

  get #by(): string {
    return CODING_AGENTS[this.#agent].name;
  }

  /** A subagent stays in the turn that started it. */
  #placeOf({ lane, at, parent }: Entry): Place {
    const start = this.#starts.get(lane);
    if (!start || this.#transcript.lanes.get(lane)?.summarizes) return this.#main;
    const known = this.#lanes.get(lane);
    if (known) return known;
    const place = { ...this.#main, lane };
    this.#lanes.set(lane, place);
    this.#log.append({ kind: 'lane.opened', at: Math.min(at, parent?.at ?? at), ...place, ...start });
    return place;
  }

  #writeAnswer(entry: Entry): void {
    const place = this.#placeOf(entry);
    const parts = entry.read().flatMap((message) => message.parts);
    const at = entry.endedAt ?? entry.at;
    if (entry.call) this.#writeCall(entry, entry.call, parts, place);
    const tools = parts.flatMap((part) => (part.type === 'tool-call' ? part.call : []));
    for (const { id, name: tool, arguments: args } of tools) {
      this.#running.set(`${entry.lane} ${id}`, { tool, at, place });
      this.#log.append({
        kind: 'tool.started',
        at,
        ...place,
        toolCallId: id,
        tool,
        args: this.#put(JSON.stringify(args)),
      });
    }
    if (entry.lane === MAIN_LANE) this.isAnswered = tools.length === 0 && textsOf(parts).length > 0;
  }

  #writeCall(entry: Entry, call: LoggedCall, parts: ContentPart[], place: Place): void {
    const {
      key,
      model,
      usage,
      responseId,
      at: _at,
      outputMayBeShort: _short,
      inheritedSince: _since,
      settings,
      cacheUnstated,
      ...bill
    } = call;
    const path = pathTo(entry.parent, (earlier) => this.#written.has(earlier));
    const continues = path[0] && this.#written.has(path[0]) ? path[0].call?.key : undefined;
    const lane = this.#transcript.lanes.get(entry.lane);
    const system = lane?.system && continues === undefined ? [{ text: lane.system }] : undefined;
    const messages = path.length > 0 ? messagesOf(path).map(toStored) : undefined;
    const endedAt = entry.endedAt ?? entry.at;
    // The request left once the last of its input was there.
    const at = Math.min(endedAt, Math.max(...path.slice(-8).map((each) => each.endedAt ?? each.at)));
    if (messages) this.#written.add(entry);
    writeCall(this.#log, {
      ...place,
      id: key,
      api: this.#agent,
      ...(messages ? { at, endedAt } : { at: endedAt }),
      purpose: lane?.summarizes ? 'summary' : undefined,
      request: { model, continues, system, messages, settings },
      answer: {
        ...bill,
        id: responseId || undefined,
        model: model || undefined,
        text: textsOf(parts).join('\n\n'),
        reasoning: parts.flatMap((part) => (part.type === 'reasoning' && part.text) || []).join('\n\n'),
        toolCalls: parts.flatMap((part) => (part.type === 'tool-call' ? part.call : [])),
        usage: { ...usage, cacheRead: cacheUnstated ? undefined : usage.cacheRead },
      },
    });
  }

  #writeResults(entry: Entry): void {
    for (const part of entry.read().flatMap(({ parts }) => parts)) {
      const running = part.type === 'tool-result' && this.#running.get(`${entry.lane} ${part.toolCallId}`);
      if (!running) continue;
      const { toolCallId, isError, content } = part;
      this.#running.delete(`${entry.lane} ${toolCallId}`);
      const result = this.#put(content.map(describe).join('\n'));
      const at = Math.max(entry.at, running.at);
      this.#log.append({
        kind: 'tool.ended',
        at,
        ...running.place,
        toolCallId,
        tool: running.tool,
        outcome: isError ? 'error' : 'ok',
        result,
      });
    }
  }

  #writeCompaction(entry: Entry): void {
    const isOwn = ({ role, parts }: Message) =>
      role !== 'system' && !parts.some((part) => part.type === 'other' && part.label === 'compaction');
    const keptMessages = entry.read().filter(isOwn).length;
    const replacedMessages = Math.max(0, messagesOf(pathTo(entry.parent)).filter(isOwn).length - keptMessages);
    this.#log.append({
      kind: 'context.compacted',
      at: entry.at,
      ...this.#placeOf(entry),
      summary: this.#put(entry.summary ?? 'The summary is encrypted, and only the provider can read it.'),
      sealed: entry.summary === null || undefined,
      replacedMessages,
      keptMessages,
    });
  }

  #put(text: string) {
    return this.#log.putBlob(toBytes(text));
  }
}

function describe(part: ContentPart): string {
  if (part.type === 'text') return part.text;
  return part.type === 'media' ? `[${part.mimeType}]` : JSON.stringify(part.type === 'other' ? part.value : part);
}

/** Without what the stored form works out again. */
function toStored({ role, parts }: Message) {
  const isLeaf = (part: ContentPart) => part.type === 'text' || part.type === 'media' || part.type === 'other';
  const stored = parts.map((part) => {
    if (part.type === 'tool-call') return { type: part.type, call: part.call };
    return part.type === 'tool-result' ? { ...part, content: part.content.filter(isLeaf) } : part;
  });
  return { role, parts: stored };
}
