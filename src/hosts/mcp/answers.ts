/** The core's answers, under the names that the command line's JSON has, arranged for paging. */
import { unreadOf } from '../../core/accounting/bill/unread.ts';
import { findingsOf } from '../../core/answers/findings/findings.ts';
import { followUpOf } from '../../core/answers/inspect/follow-up.ts';
import { reportBreakdowns, reportTime } from '../../core/answers/inspect/overview.ts';
import { noticesOf, reportFinding, reportTotals, summarizeCall } from '../../core/answers/inspect/report.ts';
import { showCall } from '../../core/answers/inspect/show.ts';
import { otherTrafficNotice } from '../../core/answers/other-traffic.ts';
import { spendJson } from '../../core/answers/spend/json.ts';
import { reportSpend } from '../../core/answers/spend/report.ts';
import type { Grouping, SpendFilter } from '../../core/answers/spend/views.ts';
import type { Json } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { type Answer, inertJson, piecesOf, within } from './pages.ts';
import type { Runs } from './runs.ts';

const LISTED_EVIDENCE = 3;
const LISTED_SHARES = 3;
const LISTED_NOTICES = 5;
const BRIEF = { chars: 120, items: 4 };
const SHOWN = { chars: 600, items: 8 };

/** A file with no call may only resemble ours, and a reader's notices name what it found there. */
export function warningsOf(index: SessionIndex, all = false): string[] {
  const notices = index.calls.length > 0 ? noticesOf(index, all) : [];
  const rest = notices.length - LISTED_NOTICES;
  return rest > 0 ? [...notices.slice(0, LISTED_NOTICES), `And ${rest} more.`] : notices;
}

export function inspectAnswer(index: SessionIndex, file: string): Answer {
  const findings = findingsOf(index).findings.map((finding) => {
    const { command: tool, ...args } = followUpOf(index, finding);
    const reported = reportFinding({ ...finding, evidence: finding.evidence.slice(0, LISTED_EVIDENCE) });
    return { ...reported, followUp: { tool, arguments: { file, ...args } } };
  });
  const warnings = [...warningsOf(index, true), otherTrafficNotice(index) ?? []].flat();
  return {
    head: {
      scripted: index.created?.scripted,
      totals: reportTotals(index),
      breakdown: within(BRIEF, reportBreakdowns(index, LISTED_SHARES)),
      time: reportTime(index),
      findingCount: findings.length,
    },
    lists: {
      unread: unreadOf(index, true),
      warnings,
      findings,
      calls: index.calls.map((call) => callWithin(BRIEF, summarizeCall(index, call))),
    },
  };
}

/** Arguments are any JSON, whose keys and depth have no bound, so long ones become text. */
function callWithin<Call extends { toolCalls: { name: string; arguments: Json }[] }>(limit: typeof BRIEF, call: Call) {
  const written = call.toolCalls.map(({ name, arguments: args }) => ({ name, arguments: textOf(args) }));
  const short = within(limit, { ...call, toolCalls: written });
  const toolCalls = short.toolCalls.map((tool, at) => {
    const args = call.toolCalls[at]?.arguments ?? null;
    return inertJson(args).length <= BRIEF.chars ? { ...tool, arguments: args } : tool;
  });
  return { ...short, toolCalls };
}

function textOf(args: Json): string {
  return typeof args === 'string' ? args : JSON.stringify(args);
}

export function showAnswer(index: SessionIndex, args: { call: number; row?: number; outline?: boolean }): Answer {
  const { rows: all, edits, ...call } = showCall(index, args.call);
  const rows = all.map((row, at) => ({ row: at + 1, ...row }));
  if (args.row !== undefined) {
    const row = rows[args.row - 1];
    if (!row) throw new UserError('not-found', `Call ${args.call} has no row ${args.row}. It has ${rows.length}.`);
    return { head: { call: args.call }, lists: { rows: inPieces(row) } };
  }
  const head = { ...callWithin(SHOWN, call), rowCount: rows.length };
  if (args.outline) return { head, lists: { rows: rows.map((row) => within(BRIEF, row)) } };
  const answer = [
    { kind: 'reasoning', text: call.reasoning },
    { kind: 'text', text: call.text },
    ...call.toolCalls.map(({ name, arguments: given }) => ({ kind: 'tool-call', name, text: textOf(given) })),
  ].filter(({ text }) => text !== '');
  const isWhole = answer.length <= SHOWN.items && inertJson(answer).length <= SHOWN.chars;
  const diffs = Object.entries(edits ?? {}).flatMap(([kind, edit]) =>
    edit ? inPieces({ kind, text: edit.diff }) : [],
  );
  return {
    head,
    lists: {
      ...(!isWhole && { wholeAnswer: answer.flatMap(inPieces) }),
      ...(edits && { edits: diffs }),
      rows: rows.flatMap(inPieces),
    },
  };
}

/** The first piece has the figures, so that they still add up. */
function inPieces({ text, ...rest }: { text: string; kind: string; row?: number }): object[] {
  return piecesOf(text).map((piece, at) =>
    at === 0 ? { ...within(BRIEF, rest), text: piece } : { row: rest.row, continued: true, text: piece },
  );
}

export async function spendAnswer(runs: Runs, args: SpendFilter & { paths: string[]; by: Grouping }): Promise<Answer> {
  const { paths, by, since, until } = args;
  if (since && until && since > until) throw new UserError('invalid', `since (${since}) is after until (${until}).`);
  const { sessions, notes, reader, allowed } = await runs.countSpend(paths);
  if (by === 'tool') {
    const counted = new Set(reportSpend(sessions, { since, until }).session.map(({ id }) => id));
    await reader.takeApart(sessions.filter(({ id }) => counted.has(id)));
  }
  if (paths.length === 0 && allowed.length === 0)
    notes.push("No coding agent's logs were read. Only the user can allow that, in the editor or on the command line.");
  const report = reportSpend(sessions, { since, until });
  const { groups, costliest, findings, notes: ownNotes, ...head } = spendJson(report, args);
  return { head, lists: { notes: [...ownNotes, ...notes], groups, costliest, findings } };
}
