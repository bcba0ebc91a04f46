/** A session as a conversation, for the chat and the terminal client. */
import type { Totals } from '../../accounting/bill/cost.ts';
import type { Decision, Failure, Json } from '../../log/events.ts';
import type { CallMarks } from '../../text/marks.ts';

interface Listed {
  /** Names the entry for good. One that changes is sent again, whole, under the same key. */
  key: string;
  /** The event to select in the X-ray panel. */
  seq: number;
  /** The key of the tool call whose subagent this belongs to. */
  parent?: string;
}

export interface PromptEntry extends Listed {
  kind: 'prompt';
  text: string;
  /** The length of the whole, where `text` was cut at `promptChars`. `transcript.prompt` gives the whole. */
  totalChars?: number;
  /** The slash command that `text` was expanded from. */
  typed?: string;
  /** The client that sent it; absent where it was read from the wire. */
  by?: string;
}

/** One attempt at a model call. */
export interface AnswerEntry extends Listed {
  kind: 'answer';
  text: string;
  reasoning: string;
  streaming: boolean;
  /** The tools whose arguments the model is still writing. */
  preparing: string[];
  /** Why it is not a whole answer. */
  problem?: string;
  marks?: CallMarks;
}

/** `unanswered` never got a result: its turn ended first, or the recording does. */
export type ToolState =
  'pending' | 'waiting' | 'running' | 'ok' | 'error' | 'rejected' | 'denied' | 'cancelled' | 'unanswered';

export interface ToolEntry extends Listed {
  kind: 'tool';
  name: string;
  /** The argument that says the most about it, on one line. */
  summary: string;
  state: ToolState;
  durationMs?: number;
  decided?: { decision: Decision; by: string };
  /** Set where what was rejected is a question. */
  isDeclined?: true;
  subagent?: { name: string; totals: Totals };
}

export interface CompactionEntry extends Listed {
  kind: 'compaction';
  replacedMessages: number;
  keptMessages: number;
  automatic: boolean;
  /** It was asked for after its turn had ended. */
  afterTurn: boolean;
}

export interface NoteEntry extends Listed {
  kind: 'note';
  level: 'info' | 'warning';
  message: string;
}

/** The state of a server's graph after a run, less its messages. */
export interface StateEntry extends Listed {
  kind: 'state';
  values: Json;
}

export type Entry = PromptEntry | AnswerEntry | ToolEntry | CompactionEntry | NoteEntry | StateEntry;

export interface TurnFile {
  /** Where it is now, or where it was when it was deleted. */
  path: string;
  /** The path that the turn gave it, where it has been renamed since. */
  writtenAs?: string;
  isDeleted: boolean;
}

export interface TranscriptTurn {
  id: string;
  /** `seen` is a turn worked out from traffic on the wire, which has no outcome and cannot be rewound. */
  state: 'running' | 'done' | 'failed' | 'cancelled' | 'cut' | 'seen';
  failure?: Failure;
  /** The name of its conversation, where the traffic holds several. */
  conversation?: string;
  totals: Totals;
  /** Absent while it runs, and where the source kept no times. */
  durationMs?: number;
  /** What the agent, its subagents and their tools wrote. */
  files: TurnFile[];
  /** In order. New ones only ever follow those that were sent before. */
  entries: Entry[];
}

export interface TranscriptPage {
  /** Ask again with `since: { seq, branch }` to get only what has changed. */
  seq: number;
  branch: string;
  /** True if this holds only changed turns, each with only its changed entries. */
  changesOnly: boolean;
  /** How many of the branch's turns come before this page. */
  from: number;
  total: number;
  turns: TranscriptTurn[];
}

export interface Controls {
  /** A summary that somebody asked for is being written. `turn.cancel` stops it. */
  isCompacting: boolean;
  /** Whether `turn.resume` would be taken. */
  canResume: boolean;
  /** Set where the last turn stopped short and can no longer go on. */
  whyNotResume?: string;
  /** The rewind to make with the lean harness, where the last turn's window was too small for a fuller one. */
  leanRetry?: { turn: string; text: string };
}

export interface ToolDetail {
  /** As the model wrote them. */
  args: Json;
  /** What it ran with, where somebody edited them. */
  editedArgs?: Json;
  result?: string;
  /** More than the length of `result` where that is cut short. */
  resultChars: number;
}
