/** What the tutor shows, and what it is given. */
import type { Selection } from '../../session/selection.ts';
import type { Chapter } from './chapters.ts';

/** Written from the log with no model. It quotes the log, so every string in it is plain text. */
export interface Explanation {
  paragraphs: string[];
  links: { label: string; selection: Selection }[];
  chapter: Chapter;
}

export interface Digest {
  text: string;
  /** The events that the text names, by the address that it gives each. An answer may link to these only. */
  links: Record<string, Selection>;
}

/** A session's first finished turn. */
export interface Opening {
  prompt: string;
  answer: string;
  /** The client that sent the prompt. */
  by: string;
  endedAt: number;
}
