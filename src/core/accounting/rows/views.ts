/** What the Context panel draws. Token counts are whole numbers; money is in USD, and null where it is unknown. */
import type { Usage } from '../../calls/billing.ts';
import type { ApiName } from '../../calls/call.ts';
import type { Seen } from '../../log/events.ts';
import type { CallMarks } from '../../text/marks.ts';

export type RowKind = 'system' | 'tool' | 'message' | 'overhead' | 'unseen';

/** Who wrote a part of the system prompt. `instructions` is the user's own. */
export type Contributor = (typeof CONTRIBUTORS)[number];
export const CONTRIBUTORS = [
  'instructions',
  'base',
  'planning',
  'files',
  'subagents',
  'research',
  'skills',
  'memory',
] as const;

/** A colour in the chart. `tools` is the schemas, `results` what tools returned. */
export type Band = Contributor | 'tools' | 'user' | 'assistant' | 'results' | 'summary' | 'overhead' | 'unseen';

export interface RowView {
  /** Names the row by its content, so it is the same in every call that carries it. Unique within a call. */
  key: string;
  kind: RowKind;
  band: Band;
  label: string;
  /** The start of its text, on one line. */
  preview: string;
  /** Its share of the billed input, or its estimate where the call has no bill. */
  tokens: number;
  /** The part of `tokens` that was read from the cache. */
  cached: number;
  /** What this call paid for it. */
  usd: number | null;
  /** It is not in the request: the provider held it, and we know it from an earlier call. */
  held: boolean;
  /** The previous call in the conversation did not carry it. */
  isNew: boolean;
}

export interface RowGroup {
  kind: RowKind;
  tokens: number;
  cached: number;
  usd: number | null;
  /** Of all its rows; `rows` may be only a page of them. */
  rowCount: number;
  rows: RowView[];
}

/** `debugger` is a miss that an edit, a pause or a replay brought about. */
export type CacheCause =
  'debugger' | 'changed' | 'model' | 'settings' | 'too-short' | 'unmarked' | 'expired' | 'unexplained';

export interface CacheBreak {
  cause: CacheCause;
  /** The first row that could have been read from the cache and was not: its index among the call's rows. */
  row: number;
  rowKey: string;
  /** One or two plain sentences. */
  reason: string;
  /**
   * What changed, where that has a remedy of its own. `window` dropped the oldest messages, `result` rewrote an earlier
   * result, and `unseen` is an inference about what the source leaves out. With `unmarked` it is only a remark.
   */
  change?: 'clock' | 'window' | 'summary' | 'tools' | 'result' | 'reasoning' | 'unseen';
  /** For a changed row: the characters around the first difference. `offset` is its place in the row's text. */
  difference?: { offset: number; common: string; before: string; after: string };
  /** The call that it is compared with. */
  previousSeq: number;
  /** An estimate of the tokens that were sent before and paid for afresh. */
  lostTokens: number;
  /** What those cost above the cached rate. */
  lostUsd: number | null;
}

/** A call is named by `seq`, the sequence number of its request. */
export interface CallHeading {
  seq: number;
  /** From 1, in the session. */
  number: number;
  lane: string;
  laneName: string;
  /** 0 for a conversation of its own, 1 for a subagent, and so on. */
  laneDepth: number;
  turn?: string;
  state: 'running' | 'done' | 'failed' | 'paused' | 'unsent';
  /** It is `failed` only because whoever made it hung up, as at Stop. */
  stopped?: boolean;
  marks?: CallMarks;
  /** Billed input, or the estimate where `estimated`. */
  tokens: number;
  cached: number;
  /** The bill has no cached count, so `cached` is 0 for want of one. */
  cacheUnstated?: boolean;
  estimated: boolean;
}

export interface ChartBar extends CallHeading {
  /** In the order of the prompt, without empty ones. They sum to `tokens`. */
  bands: { band: Band; tokens: number; cached: number }[];
  /** `summarizer` wrote a summary; `compacted` is the first call to carry one in place of earlier messages. */
  compaction?: 'summarizer' | 'compacted';
  cacheCause?: CacheCause;
}

export interface ChartView {
  /** Calls on the current branch, in the lane if one was asked for. */
  total: number;
  /** The position of the first bar among them. */
  offset: number;
  bars: ChartBar[];
}

export interface CallView extends CallHeading {
  api: ApiName;
  model: string;
  status?: number;
  error?: string;
  usage: Usage | null;
  /** Input tokens predicted from the request alone. */
  estimate: number;
  window: number | null;
  /** Of the whole call, output included. */
  usd: number | null;
  /** Its place among the calls on its branch, from 0, and its neighbours there: for the pager. */
  position: number;
  total: number;
  earlierSeq?: number;
  laterSeq?: number;
  /** The previous call in its conversation. */
  previousSeq?: number;
  /** System, tools, messages, overhead, unseen; without empty ones. */
  groups: RowGroup[];
  cacheBreak: CacheBreak | null;
  problems: string[];
  seen: Seen;
  /** Both are set unless it was seen on the wire. */
  rebuilt?: boolean;
  unseenNote?: string;
}

/** A range of a long text, in UTF-16 units. Ask again from `offset + text.length` for more. */
export interface TextPage {
  text: string;
  offset: number;
  totalChars: number;
}

export interface GaugeView extends CallHeading {
  model: string;
  window: number | null;
  bands: ChartBar['bands'];
}

export interface RowChange extends Pick<RowView, 'kind' | 'band' | 'label' | 'preview'> {
  change: 'added' | 'dropped' | 'altered';
  /** In this call, or in the previous one for a dropped row. */
  key: string;
  /** 0 for an added row. */
  tokensBefore: number;
  /** 0 for a dropped row. */
  tokensAfter: number;
  difference?: CacheBreak['difference'];
}

export interface ChangesView {
  seq: number;
  number: number;
  /** Null for the first call of a conversation, where every row is added. */
  previous: { seq: number; number: number } | null;
  /** The first few hundred; `counts` has them all. */
  changes: RowChange[];
  counts: Record<RowChange['change'] | 'kept', number>;
  /** Rows that both calls carry are in another order. */
  reordered: boolean;
  /** Top-level fields that differ, the model among them, as JSON; an absent one is the empty string. */
  settings: { name: string; before: string; after: string }[];
  /** Both requests, laid out for the editor's diff. Present when `withText` was asked for. */
  text?: { before: string; after: string };
}
