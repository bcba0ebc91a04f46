/** What `SessionIndex` knows of each thing in a log. Projections read these and never change them. */
import type { CallResponse, Dialect } from '../calls/call.ts';
import {
  type Chunk,
  FIRST_BRANCH,
  type Gate,
  type HeaderList,
  type Json,
  type LogEvent,
  MAIN_LANE,
} from '../log/events.ts';
import type { ExchangeStart } from './rebuilt-calls.ts';

/** Where a thing began: the event that made it, and that event's place. */
export interface Placed {
  seq: number;
  at: number;
  branch: string;
  lane: string;
  turn?: string;
}

/** One HTTP request and its response, whether or not it is a model call. */
export interface ExchangeRecord extends Placed {
  request: ExchangeStart;
  status?: number;
  headers?: HeaderList;
  chunks: Chunk[];
  end?: LogEvent<'http.end'>;
  call?: CallRecord;
}

/** One attempt at a model call; a retry is another. `SessionIndex.requestOf` gives its parsed request. */
export interface CallRecord extends Placed {
  /** From 1, in order of request. */
  number: number;
  exchange: ExchangeRecord;
  dialect: Dialect;
  /** The answer so far. */
  readonly response: CallResponse;
  /** The call before this one in the same conversation, failed attempts included. A summarizer's call has none. */
  previous?: CallRecord;
  /** Absent where the source kept no times. */
  firstTokenMs?: number;
  durationMs?: number;
  /** Known once the call has ended. */
  tools: ToolRecord[];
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

export function durationOf({ request, end, at }: ExchangeRecord): number | undefined {
  return end && !request.untimed ? end.at - at : undefined;
}
