/** What `SessionIndex` knows of each thing in a log. Projections read these and never change them. */
import type { CallReader, CallResponse } from '../calls/call.ts';
import {
  type BlobRef,
  type Chunk,
  FIRST_BRANCH,
  type Gate,
  type HeaderList,
  type Json,
  type LogEvent,
  MAIN_LANE,
  type Seen,
} from '../log/events.ts';

/** Where a thing began: the event that made it, and that event's place. */
export interface Placed {
  seq: number;
  at: number;
  branch: string;
  lane: string;
  turn?: string;
}

/** One request and its answer: a model call, however it was seen, or any other HTTP request. */
export interface ExchangeRecord extends Placed {
  /** Empty where the source does not say where it went. */
  url: string;
  /** What was sent, as the source kept it. */
  body?: BlobRef;
  /** Put together from its events each time that it is read. */
  readonly chunks: Chunk[];
  end?: Pick<LogEvent<'http.end'>, 'seq' | 'at' | 'outcome' | 'error'>;
  /** Absent where the wire was not seen. */
  http?: { method: string; headers: HeaderList; status?: number; responseHeaders?: HeaderList };
  /** Set when it is not a step of the conversation. */
  purpose?: 'summary' | 'tool' | 'embedding';
  /** The source did not say which lane it is in, so that was worked out. */
  laneInferred: boolean;
  /** Its answer was paid for before, and not now. */
  replayed?: boolean;
  /** Its events' times are only an order. */
  untimed?: boolean;
  /** Where the debugger holds it now. */
  paused?: Pick<LogEvent<'debug.paused'>, 'side' | 'reason'>;
  /** When the debugger held it. The last has no end while it is paused. */
  pauses?: [from: number, to?: number][];
  /** The debugger has not let it go upstream, so it has cost nothing. */
  unsent?: boolean;
  /** A person changed the request: `body` is what went out, and this is what the program sent. */
  requestEdit?: { original?: BlobRef; kept: boolean };
  /** A person changed or wrote the answer: the program got `body`, and `chunks` are the provider's `original`. */
  answerEdit?: { body: BlobRef; original: CallResponse };
  call?: CallRecord;
}

/** One attempt at a model call; a retry is another. `SessionIndex.requestOf` gives its parsed request. */
export interface CallRecord extends Placed {
  /** From 1, in order of request. */
  number: number;
  exchange: ExchangeRecord;
  seen: Seen;
  reader: CallReader;
  /** The answer so far. */
  readonly response: CallResponse;
  /** The call before this one in the same conversation, failed attempts included. A summarizer's call has none. */
  previous?: CallRecord;
  /** Set where its lane was inferred. */
  wire?: WireFacts;
  /** Absent where the source kept no times. */
  firstTokenMs?: number;
  durationMs?: number;
  /** More of the answer came after its first token. Otherwise `firstTokenMs` is only when all of it was there. */
  cameInPieces?: boolean;
  /** Known once the call has ended. */
  tools: ToolRecord[];
}

/** What a side call is for. */
export type Chore = 'title' | 'guard' | 'summary' | 'other';

/** A part of a program that calls a model. */
export interface Speaker {
  /** Equal for system prompts that open alike and say the same of their agent. */
  prompt: string;
  /** The first line of the system prompt, less its digits. */
  opening: string;
  /** The names of its tools. */
  tools: string;
  /** What its system prompt calls it. */
  name?: string;
  chore?: Chore;
  /** It may choose a tool, or an answer of its own has come back as history. */
  isAgent: boolean;
  /** It has no system prompt, but has sent several texts under one first line. */
  fillsTemplate?: boolean;
}

/** What was noted of a request as it was placed, so that it need not be read again. */
export interface WireFacts {
  speaker: Speaker;
  /** Tells the prompt that it brings from others. Empty where it brings none. */
  promptKey: string;
  /** The end user that the request names. */
  user: string;
  /** The first and the last message of the request that it continues are where they were. */
  hasOnlyGrown?: boolean;
  /** Set where later calls showed this one to be a side call, whoever made it. */
  chore?: Chore;
  /** A stretch of the summary that it is the first to carry. */
  summary?: string;
  /** It takes the conversation over from the agent of `previous`. */
  takesOver?: boolean;
}

export interface ToolRecord extends Placed {
  id: string;
  name: string;
  /** As the model wrote them; a gate's decision may have edited them. */
  args: Json;
  call?: CallRecord;
  rule?: 'allow' | 'deny';
  /** The latest gate that it waited at. */
  gate?: GateRecord;
  started?: LogEvent<'tool.started'>;
  ended?: LogEvent<'tool.ended'>;
  /** For traffic seen only on the wire: the result, and the first call that carried it. */
  carried?: { call: CallRecord; text: string; isError: boolean };
  /** The subagent that it started. */
  subLane?: LaneRecord;
}

/** One conversation with its own context window. */
export interface LaneRecord {
  id: string;
  name: string;
  parent?: LaneRecord;
  depth: number;
  /** The tool call that started it. */
  tool?: ToolRecord;
  calls: CallRecord[];
}

export interface GateRecord extends Placed {
  id: string;
  gate: Gate;
  opened: LogEvent<'gate.opened'>;
  decided?: LogEvent<'gate.decided'>;
  /** Its turn ended before anyone decided. */
  lapsed: boolean;
}

export function placeOf(event: LogEvent): Placed {
  const { seq, at, turn, branch = FIRST_BRANCH, lane = MAIN_LANE } = event;
  return { seq, at, branch, lane, turn };
}

export function durationOf({ untimed, end, at }: ExchangeRecord): number | undefined {
  return end && !untimed ? end.at - at : undefined;
}

/** Says what is missing from a call that was not seen on the wire. */
export function unseenNoteOf({ seen, reader }: CallRecord): string | undefined {
  if (seen === 'wire') return undefined;
  if (seen === 'messages' && reader.api === 'otlp')
    return 'Rebuilt from a span, as the wire was not seen. If the bill is more than the span holds, the rest is an unseen row.';
  return seen === 'counts'
    ? `Only the counts of this call were kept in ${reader.keptIn}, so all of its input is unseen.`
    : `Rebuilt from ${reader.keptIn}, as the wire was not seen. What that leaves out, such as the system prompt and tool schemas, is the unseen part of the bill.`;
}
