/**
 * A session is an append-only list of these events. They are a file format: add kinds and optional fields, never
 * repurpose one, and pass over kinds that you do not know. They hold what was seen or decided; whatever can be worked
 * out from them is derived.
 */
import type { Connection, ServerTarget, SessionConfig } from './config.ts';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type JsonObject = { [key: string]: Json };

/** Bytes kept beside the log, named by their SHA-256 in hex. */
export interface BlobRef {
  hash: string;
  sizeBytes: number;
}

/** Lower-case names, with credentials already redacted. */
export type HeaderList = [name: string, value: string][];

/** One read from the wire, `afterMs` from the start of its request. `text` when it is whole UTF-8, else `base64`. */
export type Chunk = { afterMs: number; text: string } | { afterMs: number; base64: string };

/** `log` is a coding agent's log that is read where it lies, and never stored. */
export type SessionSource = 'live' | 'replay' | 'capture' | 'import' | 'server' | 'log';

/** How well a source knows a call: its bytes, its messages but not all that went with them, or only its counts. */
export type Seen = 'wire' | 'messages' | 'counts';

export const MAIN_LANE = 'main';
export const FIRST_BRANCH = 'b0';

export interface Failure {
  code:
    | 'auth'
    | 'rate-limit'
    | 'dropped'
    | 'unreachable'
    | 'provider'
    | 'no-connection'
    | 'window'
    | 'departed'
    | 'server'
    | 'graph'
    | 'input'
    | 'internal';
  /** Says what failed and what to do next. */
  message: string;
  /** Longer plain text, such as the diff of a request that left its recording. */
  detail?: string;
}

/** A pause that waits for a person. */
export type Gate =
  /** `allowed` lists the types of decision that a server takes. */
  | {
      type: 'approval';
      toolCallId: string;
      tool: string;
      args: JsonObject;
      schema?: JsonObject;
      why?: string;
      allowed?: string[];
    }
  /** The daemon died while this tool may have been running. */
  | { type: 'rerun'; toolCallId: string; tool: string; args: JsonObject }
  | { type: 'question'; toolCallId: string; question: string; choices: string[] }
  /** A server's graph called `interrupt(value)` and takes an answer, or stopped at a breakpoint `before` these nodes. */
  | { type: 'interrupt'; value: Json; before?: string[] }
  | { type: 'limit'; limit: 'steps' | 'spend'; reached: number; allowed: number };

export type Decision =
  | { type: 'approve'; forSession?: boolean }
  | { type: 'edit'; args: JsonObject }
  | { type: 'reject'; reason?: string }
  | { type: 'answer'; text: string };

export interface Topology {
  nodes: string[];
  edges: { from: string; to: string; conditional: boolean }[];
  tools: { name: string; description: string }[];
  /** The words that each section of our own agent's prompts opens with, so that a reader needs no copy of them. */
  sections?: { contributor: string; opens: string; closes?: string }[];
}

/** `list` is a hosted service's list of models, `setting` is the user's own figure, and `log` a coding agent's. */
export interface StatedWindow {
  tokens: number;
  source: 'llama.cpp' | 'Ollama' | 'LM Studio' | 'vLLM' | 'list' | 'setting' | 'log';
}

export type Side = 'request' | 'answer';

export type UserBrowserAction = 'click' | 'type' | 'key' | 'scroll' | 'navigate' | 'resize' | 'dialog' | 'close';

export const STRUCK_KINDS = ['key', 'token', 'private-key', 'password', 'email', 'home-path', 'text'] as const;
export type StruckKind = (typeof STRUCK_KINDS)[number];
/** `sealed` is a signature or encrypted reasoning, and `numbers` a list of token ids or a vector. */
export type UnsearchableKind = 'picture' | 'file' | 'sealed' | 'numbers';

/** What was taken out of a log: kinds and counts, and never the text or a pattern. */
export interface Struck {
  /** All content was replaced by filler. */
  noContent?: boolean;
  places: Partial<Record<StruckKind, number>>;
  /** How many different texts stood in those places, for every kind but `text`. */
  distinct?: Partial<Record<StruckKind, number>>;
  leftOut: Partial<Record<UnsearchableKind, number>>;
  unsearched: Partial<Record<UnsearchableKind, number>>;
}

/** Each kind of event and its fields. `by` names the client that asked. */
export interface EventBodies {
  'session.created': {
    source: SessionSource;
    scripted?: boolean;
    origin?: string;
    config?: SessionConfig;
    server?: ServerTarget;
    /** The coding agent whose log it was read from, and that agent's working folder. */
    agent?: string;
    project?: string;
  };
  'session.configured': { config: SessionConfig; by: string };

  'prompt.queued': { promptId: string; text: string; typed?: string; by: string };
  'prompt.withdrawn': { promptId: string; by: string };
  'turn.started': {
    /** What the model gets. */
    text: string;
    /** The slash command that `text` was expanded from. */
    typed?: string;
    by: string;
    promptId?: string;
    /** The state before the turn, absent for an empty conversation. */
    checkpoint?: string;
    connection?: Connection;
    /** In a replay: the turn of the recording, and the time that the agent was told it is. */
    replays?: { turn: string; clockAt: number };
  };
  /** The graph has stopped, and only a decision at a gate moves it again. */
  'turn.paused': { gateIds: string[] };
  /** A failed, cancelled or cut turn goes on; it will end again. */
  'turn.resumed': { by: string; connection?: Connection };
  'turn.ended': {
    outcome: 'done' | 'failed' | 'cancelled' | 'cut';
    failure?: Failure;
    checkpoint?: string;
    by?: string;
  };

  /** The event's branch shares its parent's events before `forkSeq`, and becomes the current one. */
  'branch.created': { parent: string; forkSeq: number; checkpoint?: string; by: string };
  'branch.selected': { by: string };

  /** Graph state goes on in a new checkpointer thread: a copy of `from`, with the user's edits since then applied. */
  'thread.opened': { thread: string; from?: string };

  /** The model's window for the calls that follow, whenever it differs from the last such event. Absent where nobody states one. */
  'window.stated': { window?: StatedWindow };

  /** The event's lane is a subagent's, started by the tool call `toolCallId` in lane `parent`. */
  'lane.opened': { parent: string; name: string; toolCallId?: string };

  'http.request': {
    exchange: string;
    method: string;
    url: string;
    headers: HeaderList;
    body?: BlobRef;
    /** The graph node that sent it. */
    node?: string;
    /** Set when it is not a step of the conversation. */
    purpose?: 'summary' | 'tool';
    /** Answered from a recording, so nothing was spent. */
    replayed?: boolean;
    /** The source kept no times, so the event's are only an order. */
    untimed?: boolean;
  };
  'http.response': { exchange: string; status: number; headers: HeaderList };
  'http.chunks': { exchange: string; chunks: Chunk[] };
  'http.end': { exchange: string; outcome: 'complete' | 'aborted' | 'failed'; error?: string };

  /** The debugger holds the request before it has gone anywhere, or the answer before the program has seen it. */
  'debug.paused': { exchange: string; side: Side; reason: string };
  /** What was held goes on. A request's times, and its chunks' `afterMs`, count from here. */
  'debug.resumed': { exchange: string };
  /**
   * A person's version, which went on in place of the one in the `http.*` events. An answer's comes after `http.end`,
   * with the headers that the program got under status 200. `kept` repeats an edit that was made in an earlier call.
   */
  'debug.edited': { exchange: string; side: Side; body: BlobRef; headers?: HeaderList; kept?: boolean };

  /** A model call whose wire was not seen. */
  'model.called': {
    exchange: string;
    /** What the source knows of the request. */
    given: BlobRef;
    /** Without one, `given` and the chunks are LangChain's messages. With one, they are as in `calls/neutral.ts`. */
    api?: string;
    /** By default, `messages`. */
    seen?: Exclude<Seen, 'wire'>;
    node?: string;
    purpose?: 'summary';
    /** Read from a thread's history, so it has no times and somebody else paid for it. */
    earlier?: boolean;
    /** Its span says that it was answered from a recording. */
    replayed?: boolean;
    untimed?: boolean;
  };
  'model.streamed': { exchange: string; chunks: Chunk[] };
  /** `given` and `purpose` replace those of its start, where a compaction in the same step came to light only later. */
  'model.ended': { exchange: string; outcome: 'complete' | 'aborted'; given?: BlobRef; purpose?: 'summary' };

  /** A run on a LangGraph server, which carries the decisions at these gates. */
  'run.started': { runId: string; gateIds: string[] };
  'run.ended': { checkpoint?: string };
  /** An assistant message that a node wrote itself, with no model. */
  'graph.said': { node: string; text: BlobRef };
  /** The state after a run, less its messages, of a graph that is not a Deep Agent. */
  'graph.state': { values: BlobRef };

  'graph.topology': { agent: string; topology: Topology };
  'graph.task': { taskId: string; node: string; phase: 'start' | 'end'; error?: string };
  /** `update` is the node's write to the state, as JSON; docs/reference/formats.md has its shape. */
  'graph.update': { node: string; keys: string[]; update: BlobRef; taskId?: string };

  /** The policy's answer for a tool call that needed no gate. */
  'tool.ruled': { toolCallId: string; tool: string; rule: 'allow' | 'deny'; taskId?: string };
  /** `taskId` is the graph's name for this leaf: unlike a model's id it is unique, and it lasts across a resume. */
  'tool.started': { toolCallId: string; tool: string; args: BlobRef; taskId?: string };
  /** `result` is the text that the model gets. */
  'tool.ended': { toolCallId: string; tool: string; outcome: 'ok' | 'error' | 'cancelled'; result: BlobRef };

  /** On a server, `interrupt` is the one that it answers, alone or with other gates. */
  'gate.opened': { gateId: string; gate: Gate; taskId?: string; interrupt?: { id: string; isPython?: boolean } };
  'gate.decided': { gateId: string; decision: Decision; by: string };

  /** A person's change to the session's files; a null `content` deletes. */
  'files.edited': { changes: { path: string; content: BlobRef | null }[]; checkpoint?: string; by: string };
  /** A binary, kept by path outside graph state. */
  'asset.stored': { path: string; mimeType: string; content: BlobRef; by?: string };
  'asset.removed': { path: string; by: string };
  /**
   * Memory belongs to no branch. `by` is absent when the agent wrote it; `found` marks what was already so when a turn
   * began, from before this session or from another one.
   */
  'memory.changed': { path: string; content: BlobRef | null; by?: string; found?: boolean };
  /** Every file of the bundled and plugin skills, whenever they differ from the last such event. */
  'skills.offered': { files: { path: string; content: BlobRef }[] };
  /** `given` is the whole text that the summarizer was sent, where that is known; `by` is absent when it was automatic. */
  'context.compacted': {
    given?: BlobRef;
    summary: BlobRef;
    /** The summary is encrypted, so `summary` only says that. */
    sealed?: boolean;
    replacedMessages: number;
    keptMessages: number;
    archivePath?: string;
    connection?: Connection;
    checkpoint?: string;
    by?: string;
  };

  /** What a browser tool answered, which is all that a replay needs. `image` is the JPEG that the model got. */
  'browser.result': {
    resultId: string;
    toolCallId: string;
    tool: string;
    outcome: 'ok' | 'error';
    durationMs: number;
    text: BlobRef;
    image?: BlobRef;
    page?: { url: string; title: string };
  };
  /** A small JPEG of the page just after that result, which only the panel sees. */
  'browser.still': { resultId: string; picture: BlobRef };
  /** What the user did in the browser, in the words that the agent is told. */
  'browser.input': { action: UserBrowserAction; text: string };

  /**
   * `skipped` says that an entry of the source was left out, and may have been billed. `struck` says that the log was
   * rewritten to be shared.
   */
  notice: { level: 'info' | 'warning'; message: string; skipped?: boolean; struck?: Struck };
  /** The observer failed or a file is missing, so something that happened here is missing from the log. */
  gap: { message: string };
}

export type EventKind = keyof EventBodies;

/** Where an event belongs. Traffic seen only on the wire has none of these. */
export interface Place {
  branch?: string;
  turn?: string;
  lane?: string;
}

/** An event before the log numbers it. `at` is in milliseconds since the epoch. */
export type EventDraft<K extends EventKind = EventKind> = {
  [Kind in K]: { kind: Kind; at: number } & Place & EventBodies[Kind];
}[K];

/** `seq` counts from 1 in each session, with no holes. */
export type LogEvent<K extends EventKind = EventKind> = EventDraft<K> & { seq: number };

/** An exchange is logged as `http.*` where its wire was seen, and as `model.*` where it was not. */
export function startsExchange(event: LogEvent): event is LogEvent<'http.request' | 'model.called'> {
  return event.kind === 'http.request' || event.kind === 'model.called';
}

export function endsExchange(event: LogEvent): event is LogEvent<'http.end' | 'model.ended'> {
  return event.kind === 'http.end' || event.kind === 'model.ended';
}

/** Where a source of events writes: the store, or a log in memory. */
export interface LogWriter {
  putBlob(bytes: Uint8Array): BlobRef;
  append(draft: EventDraft): void;
}

/** A reader that has to rebuild the blob may ask `room` for the bytes to do it in, which the caller can use again. */
export type BlobReader = (hash: string, room?: (sizeBytes: number) => Uint8Array) => Uint8Array;
