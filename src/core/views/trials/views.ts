import type { PricedCall } from '../../accounting/prices/prices.ts';
import type { Usage } from '../../calls/billing.ts';
import type { CallResponse } from '../../calls/call.ts';
import type { Connection } from '../../log/config.ts';
import type { HeaderList } from '../../log/events.ts';
import type { TrialEdit } from './shapes.ts';

/** As much of a connection as decides what is sent, and its price. */
export type Target = Pick<Connection, 'api' | 'baseUrl' | 'model'>;

export interface TrialRow {
  key: string;
  /** The first of the rows that go off together, such as a tool call and its result. */
  link: string;
  kind: 'system' | 'tool' | 'message';
  label: string;
  preview: string;
  estimatedTokens: number;
}

/** A text within a row. */
export interface TrialField {
  key: string;
  label: string;
  text: string;
}

export interface TrialDraft {
  /** Of the call's request, whichever of its events was named. */
  seq: number;
  number: number;
  api: string;
  /** Where it went. It is only ever compared with a connection's URL. */
  origin: string;
  model: string;
  /** Why the call cannot be tried at all. */
  obstacle?: string;
  /** Why the edited JSON has no rows. */
  fault?: string;
  rows: TrialRow[];
}

export interface TrialEstimate {
  /** Of one send. */
  inputTokens: number;
  /** Of one send, taken from the original's answer. Null where that has no count. */
  outputTokens: number | null;
  /** Of all sends, and for their input alone where `outputTokens` is null. Null where the model has no price. */
  usd: number | null;
  /** Of all sends, if each answer ran to the request's output limit. */
  usdAtLimit?: number;
}

export interface TrialPlan {
  seq: number;
  number: number;
  model: string;
  /** The API that the call was made in, where it is sent in another. */
  translatedFrom?: string;
  /** What the user changed, in a few words each. */
  changes: string[];
  /** What else differs from the recorded request, and what to know before sending. */
  notes: string[];
  /** It is a stream that does not ask for its usage, so its bill will be unknown. */
  omitsUsage: boolean;
  estimate: TrialEstimate;
}

export interface TrialRequest extends TrialPlan {
  body: string;
  /** Those of the recorded headers that change what the request means. */
  headers: HeaderList;
}

export interface Said {
  text: string;
  reasoning: string;
  /** `arguments` is JSON, or raw text where the model wrote none. */
  toolCalls: { name: string; arguments: string }[];
}

export interface Outcome {
  /** A send is `unsent` if its trial ended first, and `cut` if its process died while it ran. */
  state: 'waiting' | 'running' | 'done' | 'failed' | 'stopped' | 'cut' | 'unsent';
  error?: string;
  finish?: CallResponse['finish'];
  durationMs?: number;
  /** Equal for whole answers with the same text and tool calls. */
  answerKey?: string;
  /** Equal for whole answers with the same tool calls. */
  callsKey?: string;
}

export interface SendRecord extends Outcome {
  /** It is priced when it is read, so a price that is set later applies. Absent where nothing can be billed. */
  bill?: PricedCall;
}

/** As it is stored. What was sent and said is kept apart, since every list reads all of these. */
export interface TrialRecord extends Pick<TrialPlan, 'seq' | 'number' | 'model' | 'translatedFrom' | 'changes'> {
  id: string;
  at: number;
  connection: Pick<Connection, 'id' | 'name'>;
  sends: SendRecord[];
}

export interface Answer extends Outcome, Said {
  usage: Usage | null;
  /** Null where it is not known. */
  usd: number | null;
  /** Its texts are only their starts. */
  isClipped?: boolean;
  /** Identical answers to one call share a letter, and the original's is A. */
  letter?: string;
  /** The letter of the first answer that made the same tool calls in other words. */
  sameCallsAs?: string;
}

export interface Original extends Answer {
  model: string;
  /** Its words came from a script, or were written in the debugger. */
  madeBy?: 'script' | 'debugger';
}

export interface TrialTotals {
  trials: number;
  /** Those that went out. */
  sends: number;
  input: number;
  output: number;
  usd: number | null;
  /** Some send has no known cost, or ended early, so `usd` is a lower bound. */
  partial: boolean;
}

export interface TrialView extends Omit<TrialRecord, 'sends'> {
  isRunning: boolean;
  sends: Answer[];
  totals: TrialTotals;
}

export interface TrialQueries {
  /** The trials of the call at `seq`, newest first, if one is named. `counts`, by call, and `totals` are the session's. */
  'trials.list': { original?: Original; trials: TrialView[]; counts: Record<number, number>; totals: TrialTotals };
  /** One trial whole: what was sent, the changes that made it, and each answer. */
  'trials.get': { body: string; edit: TrialEdit; answers: Said[] };
}
