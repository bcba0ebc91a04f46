/** What a reader of the session has to know about its log, so that no figure claims more than the log shows. */
import type { EventBodies } from '../../core/log/events.ts';
import { CODING_AGENTS } from '../../core/text/coding-agents.ts';
import { formatCount, plural } from '../../core/text/format.ts';
import type { AgentLog } from './agent-log.ts';

type Notice = EventBodies['notice'];

const LISTED_KINDS = 5;

export function missingSubagents(count: number): string {
  const where = count === 1 ? 'a file of its own, which was' : 'files of their own, which were';
  return `The calls of ${plural(count, 'subagent')} are in ${where} not read with this log, so the totals are a lower bound.`;
}

export function noticesOf({ problems, unknown, transcript, format }: AgentLog): Notice[] {
  const notices: Notice[] = [];
  const note = (count: number, level: Notice['level'], message: string, skipped?: boolean) => {
    if (count > 0) notices.push({ level, message, skipped });
  };
  const { damaged, torn, unreadable } = problems;
  note(unreadable, 'warning', `${plural(unreadable, "subagent's file", "subagents' files")} could not be read.`, true);
  note(damaged, 'warning', `${plural(damaged, 'damaged line was', 'damaged lines were')} skipped.`, true);
  note(torn, 'warning', `${plural(torn, 'half-written last line was', 'half-written last lines were')} skipped.`, true);

  const kinds = [...unknown].slice(0, LISTED_KINDS).map(([kind, count]) => `${formatCount(count)} ${kind}`);
  const records = [...unknown.values()].reduce((sum, count) => sum + count, 0);
  note(
    records,
    'info',
    `${plural(records, 'record')} of an unknown kind ${records === 1 ? 'was' : 'were'} passed over (${kinds.join(', ')}).`,
  );

  note(
    Number(transcript.lacksHistory),
    'info',
    "This fork's earlier messages are in another session's log, so here they are part of the unseen row.",
  );

  const entries = transcript.files.flat();
  const uncounted = entries.filter(({ kind, call, isRepeat }) => kind === 'answer' && !call && !isRepeat).length;
  note(
    uncounted,
    'warning',
    `The log has no usage for ${plural(uncounted, 'answer')}, which may have been billed and no figure counts.`,
  );

  const summaries = entries.filter(({ summary }) => summary !== undefined).length;
  const unbilled =
    summaries - entries.filter(({ call, lane }) => call && transcript.lanes.get(lane)?.summarizes).length;
  note(
    unbilled,
    'warning',
    `The log does not show the call that wrote the summary for ${plural(unbilled, 'compaction')}, so no figure counts it.`,
  );

  const short = [...transcript.calls.values()].filter(({ outputMayBeShort }) => outputMayBeShort).length;
  const { name } = CODING_AGENTS[format.agent];
  note(
    short,
    'warning',
    `${name} logged ${plural(short, 'answer')} before the final count, so the output and its cost may be too low.`,
  );
  return notices;
}
