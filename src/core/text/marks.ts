/** The words in which every host tells what the debugger or a replay did to a call. */
import type { Side } from '../log/events.ts';
import { formatCount, formatUsd, listed, plural } from './format.ts';

export interface CallMarks {
  /** The debugger holds it now. */
  paused?: Side;
  /** `kept` repeats an edit that was made in an earlier call. */
  request?: 'edited' | 'kept';
  /** `written` is an answer by hand, where the provider gave none. */
  answer?: 'edited' | 'written';
  /** It has ended, and never went to the provider. */
  unsent?: true;
  /** It was answered from an earlier run. */
  replayed?: true;
}

/** Of a whole run. */
export interface RunMarks {
  /** The numbers of the first calls that were edited, and how many were. */
  editedCalls: number[];
  editedCount: number;
  pausedCalls: number[];
  replayedCount: number;
  /** What the calls that were not replayed cost. */
  liveUsd: number | null;
}

export type MarkWord = 'paused' | 'edited' | 'not sent' | 'replayed';

const PAUSED = {
  request: 'The debugger holds the request, which has cost nothing so far.',
  answer: 'The debugger holds the answer, which the program has not seen yet.',
};
const REQUEST = {
  edited: 'The request was edited in the debugger.',
  kept: 'The request repeats an edit that was kept from an earlier call.',
};
const ANSWER = {
  edited: 'The answer was edited in the debugger.',
  written: 'The answer was written by hand in the debugger.',
};

/** Each mark as a word, and as sentences. */
export function describeMarks(marks: CallMarks | undefined): { word: MarkWord; text: string }[] {
  const { paused, request, answer, unsent, replayed } = marks ?? {};
  const edits = [request && REQUEST[request], answer && ANSWER[answer]].filter(Boolean);
  if (answer && unsent) edits.push('Nothing went to the provider, so it cost nothing.');
  const texts: [MarkWord, string | false | undefined][] = [
    ['paused', paused && PAUSED[paused]],
    ['edited', edits.join(' ')],
    ['not sent', unsent && !answer && 'The debugger never let the request go, so it cost nothing.'],
    ['replayed', replayed && 'It was answered from an earlier run, and nothing was spent on it here.'],
  ];
  return texts.flatMap(([word, text]) => (text ? { word, text } : []));
}

export function markWords(marks: CallMarks | undefined): string {
  return describeMarks(marks)
    .map(({ word }) => word)
    .join(', ');
}

export function editedNote({ editedCalls, editedCount }: RunMarks, of = ''): string | undefined {
  if (editedCount === 0) return undefined;
  const rest = editedCount - editedCalls.length;
  const numbers = listed([...editedCalls.map(String), ...(rest > 0 ? [`${formatCount(rest)} more`] : [])]);
  return `${editedCount === 1 ? `Call ${numbers}${of} was` : `Calls ${numbers}${of} were`} edited in the debugger.`;
}

export function replayedNote({ replayedCount, liveUsd }: RunMarks, of = ''): string | undefined {
  if (replayedCount === 0) return undefined;
  const spent = liveUsd === null ? 'What the rest cost is unknown' : `The run itself spent ${formatUsd(liveUsd)}`;
  return `${plural(replayedCount, 'call')}${of} ${replayedCount === 1 ? 'was' : 'were'} replayed at no cost. ${spent}.`;
}

/** `name` tells a run from the one that it is compared with. */
export function runNotes(marks: RunMarks, name?: string): string[] {
  const of = name && ` of ${name}`;
  return [replayedNote(marks, of), editedNote(marks, of)].filter((note) => note !== undefined);
}
