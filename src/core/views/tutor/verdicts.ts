/** Checks a reader's pick in an exercise. The fault is found in the log again each time, so no place is written down. */
import { type Lifetime, lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { type Row, rowsOf } from '../../accounting/rows/rows.ts';
import { UserError } from '../../log/user-error.ts';
import type { CallRecord } from '../../session/records.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatCount, plural } from '../../text/format.ts';
import { type Entry, entriesOf } from '../events/entries.ts';
import type { ExerciseId } from './chapters.ts';
import { mainCalls } from './spots.ts';

/** What the user asks for in the `forgotten` exercise. */
export const FORGOTTEN_PHRASE = 'step-free';
const TIME_OF_DAY = /\d\d:\d\d:\d\d/;

export interface Verdict {
  isRight: boolean;
  /** The lesson, or a hint that fits the wrong pick. */
  message: string;
}

interface Pick {
  seq: number;
  entry?: Entry;
  call?: CallRecord;
  row?: Row;
}

const right = (message: string): Verdict => ({ isRight: true, message });
const hint = (message: string): Verdict => ({ isRight: false, message });

function planted<Fault>(fault: Fault | undefined): Fault {
  if (fault === undefined) throw new UserError('invalid', 'This session does not have that exercise’s fault.');
  return fault;
}

function judgeCache(index: SessionIndex, { call, row }: Pick): Verdict {
  const isClock = ({ kind, text }: Row) => kind === 'system' && TIME_OF_DAY.test(text);
  planted(index.calls.find((each) => rowsOf(index, each).some(isClock)));
  if (row && isClock(row)) {
    return right(
      'The system prompt tells the time to the second. A cache serves only an unchanged start, so all that follows the clock is paid for afresh in every call. Put the time in the newest message, or behind a tool.',
    );
  }
  if (!call?.previous) return hint('A first call has nothing to reuse. Choose a later bar in Context.');
  if (!row) return hint(`Call ${call.number} did miss the cache. Open “What changed” to see why, then pick that row.`);
  const isRepeated = rowsOf(index, call.previous).some(({ key }) => key === row.key);
  return hint(
    isRepeated
      ? 'That row is the same as in the call before, so it could have been cached. Look for the first row that is not.'
      : 'That row is new, and new rows at the end are normal. Look for one near the start that changes each time.',
  );
}

function judgeForgotten(index: SessionIndex, { seq, entry, call, row }: Pick): Verdict {
  const carries = (each: CallRecord) => rowsOf(index, each).some(({ text }) => text.includes(FORGOTTEN_PHRASE));
  const calls = mainCalls(index);
  const lastWith = planted(calls.findLast(carries));
  const firstWithout = planted(calls.find((each) => each.seq > lastWith.seq));
  const summarizer = planted(index.calls.findLast((each) => each.seq < firstWithout.seq && isSummarizer(each)));

  const isCompaction = entry?.type === 'event' && entry.event.kind === 'context.compacted';
  const isSummary = isCompaction || (entry?.type === 'exchange' && call !== undefined && isSummarizer(call));
  const isCulpritRow = row?.band === 'summary' && call !== undefined && !carries(call);
  if (isCulpritRow || (isSummary && seq >= summarizer.seq && seq < firstWithout.seq)) {
    return right(
      `This summary left out “${FORGOTTEN_PHRASE}”, and from call ${firstWithout.number} on the model never saw it. A summary of a summary loses more. What must last belongs in the instructions or in memory.`,
    );
  }
  if (isSummary || row?.band === 'summary') return hint('That summary kept the request. Is there another one?');
  if (call === firstWithout) return hint('Close: this is the first call without it. What replaced the older messages?');
  return hint(
    seq < firstWithout.seq
      ? `The model still had the request then. Look later, or trace “${FORGOTTEN_PHRASE}” in Search.`
      : `By then it was already gone. Look earlier, or trace “${FORGOTTEN_PHRASE}” in Search.`,
  );
}

function isSummarizer(call: CallRecord): boolean {
  return call.exchange.purpose === 'summary';
}

function judgeBill(index: SessionIndex, { entry, row }: Pick): Verdict {
  const { rows } = lifetimesOf(index);
  const results = [...rows.values()].filter(({ band }) => band === 'results');
  const heaviest = planted(results.toSorted((a, b) => b.all.tokens - a.all.tokens)[0]);
  const ofTool = entry?.type === 'tool' ? resultOfTool(index, entry) : undefined;
  const picked = rows.get((row ?? ofTool)?.key ?? '');
  if (!picked)
    return hint('Pick one row or one tool call. Treemap, in the Cost tab, ranks every row over the whole run.');
  if (picked === heaviest) {
    return right(
      `${weigh(picked)} The agent needed one line of it. Have the tool filter or page its answer, or give the reading to a subagent.`,
    );
  }
  const advice =
    picked.sizeTokens > heaviest.sizeTokens
      ? 'It is the largest, but size is only half of a cost. Which row is large and also stays?'
      : 'Another row took far more. Treemap, in the Cost tab, ranks them over the whole run.';
  return hint(`${weigh(picked)} ${advice}`);
}

function resultOfTool(index: SessionIndex, { tool }: Entry & { type: 'tool' }): Row | undefined {
  const rows = tool.carried ? rowsOf(index, tool.carried.call) : [];
  return rows.find(({ band, toolCallId }) => band === 'results' && toolCallId === tool.id);
}

function weigh({ sizeTokens, all }: Lifetime): string {
  return `That is about ${plural(sizeTokens, 'token')}, sent in ${plural(all.sent, 'call')}: ${formatCount(all.tokens)} in all.`;
}

const judges = { cache: judgeCache, forgotten: judgeForgotten, bill: judgeBill };

export function judge(index: SessionIndex, exercise: ExerciseId, selection?: Selection | null): Verdict {
  if (!selection) return hint('Nothing is picked yet. Select an event or a row in the X-ray panel, then check again.');
  const call = index.callAt(selection.seq);
  const row = call && rowsOf(index, call).find(({ key }) => key === selection.row);
  return judges[exercise](index, { seq: selection.seq, entry: entriesOf(index).find(selection), call, row });
}
