import { z } from 'zod';
import { chargeOf, sumCharges } from '../../accounting/bill/cost.ts';
import { activeMs } from '../../accounting/bill/marks.ts';
import { otherTrafficNotice } from '../../answers/other-traffic.ts';
import { UserError } from '../../log/user-error.ts';
import { laneLabel } from '../../session/lanes.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { defineQuery } from '../query.ts';
import { editedArguments } from '../tool-effects.ts';
import { controlsOf } from './controls.ts';
import { entryOf } from './entries.ts';
import { Transcript, type TurnFold } from './fold.ts';
import { filesByTurn } from './turn-files.ts';
import type { Entry, ToolDetail, TranscriptPage, TranscriptTurn, TurnFile } from './views.ts';

const PAGE_TURNS = 20;
const RESULT_CHARS = 8000;

const pageParams = {
  /** The first turn, counted from 0 on the current branch. Without it, the page is the last one. */
  from: z.int().nonnegative().optional(),
  /** With `from` and no limit, every later turn is sent. */
  limit: z.int().positive().optional(),
  /** Another branch than the current one, for a session that can only be read. */
  branch: z.string().optional(),
  /** From the last answer. On another branch it is void, as is `from`. */
  since: z.object({ seq: z.int().nonnegative(), branch: z.string() }).optional(),
  /** A captured program's prompt can be megabytes, and passing that to a webview stalls the editor. */
  promptChars: z.int().positive().optional(),
};

function pageOf(index: SessionIndex, params: z.output<z.ZodObject<typeof pageParams>>): TranscriptPage {
  const { branches } = index;
  const { limit, since, promptChars } = params;
  const branch = branches.all.get(params.branch ?? '')?.id ?? branches.current;
  const all = index.project(Transcript).turns.filter((turn) => branches.includes(turn, branch));
  // Leaving a branch and coming back changes nothing on it, so the branch's name is enough.
  const moved = since !== undefined && since.branch !== branch;
  const from = (moved ? undefined : params.from) ?? Math.max(0, all.length - (limit ?? PAGE_TURNS));
  // An edit can take tool calls away, which a page of changes cannot say.
  const editSeq = index.eventsOf('debug.edited').at(-1)?.seq ?? 0;
  const afterSeq = since && !moved && since.seq >= editSeq ? since.seq : 0;
  const written = filesByTurn(index);
  return {
    seq: index.events.length,
    branch,
    changesOnly: afterSeq > 0,
    from,
    total: all.length,
    turns: all
      .slice(from, limit === undefined ? undefined : from + limit)
      .filter((turn) => Math.max(turn.changedSeq, written.get(turn.id)?.changedSeq ?? 0) > afterSeq)
      .map((turn) => turnOf(index, turn, written.get(turn.id)?.files ?? [], { afterSeq, branch }))
      .map((turn) => ({ ...turn, entries: turn.entries.map((entry) => cutPrompt(entry, promptChars)) })),
  };
}

function turnOf(
  index: SessionIndex,
  turn: TurnFold,
  files: TurnFile[],
  shown: { afterSeq: number; branch: string },
): TranscriptTurn {
  const { id, record, lane, slots, billed } = turn;
  const conversation = lane !== undefined && laneLabel(index, lane) ? index.lanes.get(lane)?.name : undefined;
  return {
    id,
    state: record ? (record.end?.outcome ?? 'running') : 'seen',
    failure: record?.end?.failure,
    conversation,
    totals: sumCharges(billed.map((exchange) => chargeOf(index, exchange))),
    durationMs: durationOf(turn),
    files,
    entries: slots
      .filter((slot) => slot.changedSeq > shown.afterSeq && index.branches.includes(slot, shown.branch))
      .map((slot) => entryOf(index, slot)),
  };
}

function cutPrompt(entry: Entry, chars = Infinity): Entry {
  if (entry.kind !== 'prompt' || entry.text.length <= chars) return entry;
  return { ...entry, text: entry.text.slice(0, chars).toWellFormed(), totalChars: entry.text.length };
}

function wholePrompt(index: SessionIndex, { key }: { key: string }): { text: string } {
  const subject = index.project(Transcript).slots.get(key)?.subject;
  if (subject?.kind !== 'prompt') throw new UserError('not-found', `The transcript has no prompt ${key}.`);
  return { text: subject.text };
}

function durationOf({ record, billed }: TurnFold): number | undefined {
  if (record) return record.end && record.end.at - record.at - record.idleMs;
  const [first] = billed;
  if (!first || billed.some(({ end, untimed }) => !end || untimed)) return undefined;
  const endAt = billed.reduce((latest, { end }) => Math.max(latest, end?.at ?? 0), 0);
  return activeMs(billed, endAt);
}

function toolDetail(index: SessionIndex, { key, whole }: { key: string; whole: boolean }): ToolDetail {
  const subject = index.project(Transcript).slots.get(key)?.subject;
  if (subject?.kind !== 'tool') throw new UserError('not-found', `The transcript has no tool call ${key}.`);
  const { tool } = subject;
  const result = index.resultOf(tool);
  return {
    args: tool.args,
    editedArgs: editedArguments(tool),
    result: whole ? result : result?.slice(0, RESULT_CHARS).toWellFormed(),
    resultChars: result?.length ?? 0,
  };
}

/** Every tool that the session's agents have carried or called. */
function toolNames(index: SessionIndex): string[] {
  const carried = index.eventsOf('graph.topology').flatMap(({ topology }) => topology.tools);
  return [...new Set([...carried, ...index.tools].map(({ name }) => name))].sort();
}

export const chatQueries = {
  'transcript.page': defineQuery(pageParams, pageOf),
  'transcript.controls': defineQuery({}, controlsOf),
  'transcript.prompt': defineQuery({ key: z.string() }, wholePrompt),
  'transcript.tool': defineQuery({ key: z.string(), whole: z.boolean().default(false) }, toolDetail),
  'transcript.toolNames': defineQuery({}, toolNames),
  'transcript.notices': defineQuery({}, (index) =>
    [otherTrafficNotice(index) ?? [], index.eventsOf('notice').map(({ message }) => message)].flat(),
  ),
};
