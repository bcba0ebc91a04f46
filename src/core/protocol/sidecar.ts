/** Sidecar calls are the X-ray's own use of a model. They are kept beside a session's log, never in it. */
import type { Selection } from '../session/selection.ts';
import type { Explanation } from '../views/tutor/views.ts';

export interface TutorAnswer {
  id: string;
  question: string;
  /** The event that the question is about. */
  selection?: Selection;
  state: 'running' | 'done' | 'stopped' | 'failed';
  /** Markdown from a model, so far. */
  text: string;
  /** The links in `text` that lead to an event, by their address. No other link is to be followed. */
  links: Record<string, Selection>;
  /** In place of `text`, where no model was asked. */
  explanation?: Explanation;
  error?: string;
  model?: string;
  /** Null where it is not known. */
  usd: number | null;
}

export interface SidecarTotals {
  answers: number;
  titles: number;
  input: number;
  output: number;
  usd: number | null;
  /** Some call has no known cost, so `usd` is a lower bound. */
  partial: boolean;
}

/** Queries that take only a `sessionId`. */
export interface SidecarQueries {
  /** The latest, oldest first. */
  'sidecar.answers': TutorAnswer[];
  'sidecar.totals': SidecarTotals;
}
