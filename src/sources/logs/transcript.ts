/**
 * What a coding agent's log says, in no agent's words: a tree of entries, each of which adds messages to a
 * conversation. A call's input is the path from the root to its answer.
 */
import type { Billing, Usage } from '../../core/calls/billing.ts';
import type { Message } from '../../core/calls/call.ts';
import { type JsonObject, MAIN_LANE } from '../../core/log/events.ts';
import type { CodingAgent } from '../../core/text/coding-agents.ts';

export interface LoggedCall extends Billing {
  /** The same wherever the call is repeated. */
  key: string;
  model: string;
  usage: Usage;
  /** When its usage was written. */
  at: number;
  responseId?: string;
  finish?: 'stop' | 'length' | 'filtered';
  /** The log never got the final count of its output. */
  outputMayBeShort?: boolean;
  /** A fork replayed it under a new time. It was made after this one, when its own session began. */
  inheritedSince?: number;
  /** Those that the log has and the cache matches on, under the API's names. */
  settings?: JsonObject;
}

export interface Entry {
  /** `context` is what the agent itself adds. `history` replaces all that came before it, as a compaction does. */
  kind: 'prompt' | 'context' | 'answer' | 'results' | 'history';
  lane: string;
  at: number;
  parent?: Entry;
  /** Lazy, since totals need none of it. */
  read(): Message[];
  /** What the user typed, on a prompt. */
  typed?: string;
  /** Where an answer took several records. */
  endedAt?: number;
  /** An answer has none where the log lacks its usage, or where `isRepeat`. */
  call?: LoggedCall;
  isRepeat?: boolean;
  /** On a history that a compaction wrote. Null where the summary is encrypted. */
  summary?: string | null;
  /** Its turn stopped here. */
  stop?: { outcome: 'cancelled' } | { outcome: 'failed'; message: string };
}

export interface Lane {
  name: string;
  agentId?: string;
  /** What the result of the tool that started it may call it. */
  knownAs?: string[];
  /** The instructions, where the log has them. */
  system?: string;
  /** It only wrote a summary for the main conversation. */
  summarizes?: boolean;
}

/** What a log says of itself. */
export interface LogFacts {
  id?: string;
  /** The session whose subagent it is. */
  parentId?: string;
  /** The working folder. */
  project?: string;
  title?: string;
}

export interface LogFormat {
  agent: CodingAgent;
  recognises(record: JsonObject): boolean;
  /** A long line with none of these holds nothing that totals need. One that starts with a rare character is found fastest. */
  marks: string[];
  /** Nor does a line that has this just before its first inner object, whatever else it has. */
  copyMark?: string;
  /** The tools that start a subagent. */
  subagentTools?: string[];
  /** Takes one file's records, and says of each whether its kind is known. The session's own file comes first. */
  startFile(transcript: Transcript, facts: LogFacts): (record: JsonObject) => boolean;
}

export class Transcript {
  /** One list for each file, in the order in which it was written. */
  readonly files: Entry[][] = [];
  readonly lanes = new Map<string, Lane>([[MAIN_LANE, { name: 'main' }]]);
  readonly calls = new Map<string, LoggedCall>();
  /** By the log's own ids, for a record that names its parent. */
  readonly places = new Map<string, { lane: string; tail?: Entry }>();
  /** The tool call that started each subagent, by the subagent's id. */
  readonly starters = new Map<string, string>();
  /** The context window in tokens, where the log states it. */
  window?: number;
  /** It goes on from a conversation that is in another session's file. */
  lacksHistory = false;

  get isFirstFile(): boolean {
    return this.files.length === 1;
  }

  add(entry: Entry): Entry {
    this.files.at(-1)?.push(entry);
    return entry;
  }

  openLane(id: string, lane: Lane): string {
    if (!this.lanes.has(id)) this.lanes.set(id, lane);
    return id;
  }

  /** A call beside the conversation, of which the log has only the counts. */
  billAside(name: string, call: LoggedCall): void {
    const lane = this.openLane(name, { name, summarizes: name === 'summary' });
    this.bill(this.add({ kind: 'answer', lane, at: call.at, read: () => [] }), call);
  }

  /** An answer's usage may be given again, and replaces what it had. A usage of nothing is no call. */
  bill(answer: Entry, call: LoggedCall): void {
    if (call.usage.input + call.usage.output === 0) return;
    answer.isRepeat = !answer.call && this.calls.has(call.key);
    if (answer.isRepeat) return;
    answer.call = call;
    this.calls.set(call.key, call);
  }
}

/** The entries whose messages make up the conversation at `entry`, oldest first, back to the first that `stopsAt`. */
export function pathTo(entry: Entry | undefined, stopsAt?: (entry: Entry) => boolean): Entry[] {
  const path: Entry[] = [];
  for (let step = entry; step; step = step.parent) {
    path.push(step);
    if (step.kind === 'history' || stopsAt?.(step)) break;
  }
  return path.reverse();
}

export function messagesOf(entries: Entry[]): Message[] {
  return entries.flatMap((entry) => entry.read());
}

/** A record with no time of its own is as old as the one before it. */
export function createClock(): (time: unknown) => number {
  let latest = NaN;
  return (time) => {
    const at = typeof time === 'string' || typeof time === 'number' ? new Date(time).getTime() : NaN;
    latest = Number.isNaN(at) ? latest : at;
    return latest;
  };
}
