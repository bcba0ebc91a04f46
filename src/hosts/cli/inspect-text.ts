/** What `inspect` prints for a person: the bill and the findings, what the largest request is made of, then the calls. */
import { cacheReadOf, chargesOf, totalsOf, unpricedModels } from '../../core/accounting/bill/cost.ts';
import { runMarksOf } from '../../core/accounting/bill/marks.ts';
import { uncountedNotes, unreadOf } from '../../core/accounting/bill/unread.ts';
import { cacheBreakOf } from '../../core/accounting/cache/cache-break.ts';
import { rowsOf } from '../../core/accounting/rows/rows.ts';
import { sumOf } from '../../core/accounting/tokens/apportion.ts';
import { breakdownOf } from '../../core/answers/breakdown/breakdown.ts';
import type { Waste } from '../../core/answers/findings/finding.ts';
import { findingsOf } from '../../core/answers/findings/findings.ts';
import { followUpOf } from '../../core/answers/inspect/follow-up.ts';
import { reportTotals, summarizeCall } from '../../core/answers/inspect/report.ts';
import type { CallRecord } from '../../core/session/records.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { clipAtWord } from '../../core/text/excerpts.ts';
import { clip, formatCost, formatCount, formatShare, formatUsd, plural } from '../../core/text/format.ts';
import { markWords, runNotes } from '../../core/text/marks.ts';
import { describeShares } from '../../core/text/shares.ts';
import { followUpCommand, type Source } from './command-lines.ts';
import { table } from './table.ts';
import { paragraphs, terminalLine } from './terminal-text.ts';

const LISTED_PARTS = 3;
const LISTED_ROWS = 12;
const LISTED_EVIDENCE = 3;
const LISTED_MISSES = 2;
const LISTED_NOTES = 8;
/** Of a long session: its first calls, its last, and its costliest. */
const LISTED_CALLS = { whole: 40, atEachEnd: 8, costliest: 8 };
const NOTE_CHARS = 600;
const EVIDENCE_CHARS = 400;
const CELL_CHARS = 36;
const BAR_CELLS = 20;
const USD_PLACES = 5;

type Summary = Omit<ReturnType<typeof summarizeCall>, 'call'> & { call: CallRecord; tokens: number };

export function inspectionText(index: SessionIndex, source: Source = { file: 'FILE' }, all = false): string[] {
  const summaries = index.calls.map((call): Summary => {
    const summary = summarizeCall(index, call);
    return { ...summary, call, tokens: summary.usage?.input ?? summary.estimate };
  });
  // A batch of embeddings fills no window, so it is taken apart only where there is nothing else.
  const isBatch = ({ api }: Summary) => Number(api === 'embeddings');
  const [largest] = summaries.toSorted((a, b) => isBatch(a) - isBatch(b) || b.tokens - a.tokens);
  const estimateOf = (call: CallRecord) => summaries[call.number - 1]?.estimate ?? 0;
  const uncounted = uncountedNotes(index, estimateOf, true).map((note) => terminalLine(note));
  const bill = [
    ...(chargesOf(index).length > 0 ? [totalsLine(index)] : []),
    ...runNotes(runMarksOf(chargesOf(index))),
    ...uncounted,
    ...priceHint(index),
  ];
  if (!largest) return bill.map((line) => `${line}\n`);
  const scripted = index.created?.scripted ? ['This recording is of a scripted model, so its bill is simulated.'] : [];
  return paragraphs([
    [...bill, ...scripted, terminalLine(describeShares(breakdownOf(index, 'part', LISTED_PARTS), LISTED_PARTS))].filter(
      Boolean,
    ),
    findingLines(index, source),
    rowTable(index, largest),
    callTable(summaries, all),
    notes(summaries, all),
    missLines(index),
  ]);
}

function callTable(summaries: Summary[], all: boolean): string[] {
  const { whole, atEachEnd, costliest } = LISTED_CALLS;
  const byCost = summaries.toSorted((a, b) => (b.cost ?? 0) - (a.cost ?? 0) || b.tokens - a.tokens);
  const chosen = new Set([
    ...summaries.slice(0, atEachEnd),
    ...summaries.slice(-atEachEnd),
    ...byCost.slice(0, costliest),
    ...summaries.filter(({ marks }) => marks?.request === 'edited' || marks?.answer),
  ]);
  const listed = all || summaries.length <= whole ? summaries : summaries.filter((summary) => chosen.has(summary));
  const lines = listed.flatMap(
    ({ call, laneLabel, model, status, usage, estimate, cost, toolCalls, text, marks }, at) => {
      const said = toolCalls.length > 0 ? `→ ${toolCalls.map(({ name }) => name).join(', ')}` : text;
      const line = [
        String(call.number),
        laneLabel,
        model,
        ...[status, usage?.input, estimate, cacheReadOf(call.response), usage?.output].map(formatCount),
        usage || cost !== null ? formatUsd(cost, USD_PLACES) : formatCount(null),
        marks ? `[${markWords(marks)}] ${said}` : said,
      ];
      return call.number > (listed[at - 1]?.call.number ?? 0) + 1 ? [['…'], line] : [line];
    },
  );
  const heading = ['#', 'lane', 'model', 'status', 'input', 'estimate', 'cached', 'output', 'cost', 'answer'];
  const title =
    listed.length < summaries.length
      ? `The first, costliest and last of ${plural(summaries.length, 'call')} (--all lists each):`
      : 'The calls:';
  return [title, ...table([heading, ...lines], new Set([1, 2, 9]), CELL_CHARS)];
}

function totalsLine(index: SessionIndex): string {
  const { calls, input, output, cost: usd, unpriced } = reportTotals(index);
  const images = chargesOf(index).length - calls;
  const subject = plural(calls, 'call') + (images > 0 ? ` and ${plural(images, 'image request')}` : '');
  if (chargesOf(index).every(({ exchange }) => exchange.unsent)) return `${subject}, with nothing sent to a provider.`;
  if (input + output === 0 && usd === 0) return `${subject}, with no usage reported.`;

  const { cacheShare } = totalsOf(index, index.calls);
  const cached = cacheShare === null ? 'no cached count reported' : `${formatShare(cacheShare)} cached`;
  const tokens =
    input + output === 0 ? '' : `${formatCount(input)} tokens in (${cached}), ${formatCount(output)} out, `;
  const unread = sumOf(unreadOf(index, true), ({ count }) => count);
  const missing = [
    ...(unpriced > 0 ? [`${plural(unpriced, 'call')} of unknown cost`] : []),
    ...(unread > 0 ? [`${formatCount(unread)} unread`] : []),
  ];
  if (missing.length > 0 && usd === 0) return `${subject}: ${tokens}cost unknown.`;
  const caveat = missing.length > 0 ? ` (partial: ${missing.join(', ')})` : '';
  return `${subject}: ${tokens}${formatUsd(usd, USD_PLACES)}${caveat}.`;
}

function priceHint(index: SessionIndex): string[] {
  const models = unpricedModels(chargesOf(index)).map((model) => terminalLine(clip(model)));
  if (models.length === 0) return [];
  return [`No price is known for ${models.join(', ')}. Give your own with --prices FILE; settings are not read.`];
}

function rowTable(index: SessionIndex, { call, tokens, usage }: Summary): string[] {
  const groups = [...Map.groupBy(rowsOf(index, call), ({ kind, label }) => `${kind} ${label}`).values()];
  const lines = groups
    .flatMap((rows) => (rows[0] ? [{ ...rows[0], rows, tokens: sumOf(rows, (row) => row.tokens) }] : []))
    .sort((a, b) => b.tokens - a.tokens);
  const cells = lines
    .slice(0, LISTED_ROWS)
    .map((line) => [
      line.kind,
      line.rows.length > 1 ? `${line.label} ×${line.rows.length}` : line.label,
      formatCount(line.tokens),
      formatCount(call.response.cacheUnstated ? null : sumOf(line.rows, (row) => row.cached)),
      formatShare(line.tokens / tokens),
      '█'.repeat(Math.round((line.tokens / Math.max(1, tokens)) * BAR_CELLS)),
    ]);
  const rest = lines.slice(LISTED_ROWS);
  const restTokens = sumOf(rest, (line) => line.tokens);
  if (rest.length > 0)
    cells.push(['', `${rest.length} more`, formatCount(restTokens), '', formatShare(restTokens / tokens)]);
  const basis = usage ? 'estimated, then scaled to the bill' : 'estimated';
  const heading = ['kind', 'row', 'tokens', 'cached', 'share', ''];
  return [
    `The largest request, call ${call.number} (${basis}):`,
    ...table([heading, ...cells], new Set([0, 1, 5]), CELL_CHARS),
  ];
}

function noteOn(call: CallRecord, remark: string): string {
  return `Call ${call.number}: ${terminalLine(clipAtWord(remark, NOTE_CHARS))}`;
}

function notes(summaries: Summary[], all: boolean): string[] {
  const lines = summaries.flatMap(({ call, error, problems }) =>
    [error, ...problems].flatMap((remark) => (remark ? noteOn(call, remark) : [])),
  );
  const rest = all ? 0 : lines.length - LISTED_NOTES;
  return rest > 0 ? [...lines.slice(0, LISTED_NOTES), `   and ${formatCount(rest)} more; --all lists each.`] : lines;
}

/** One fault in a loop misses on every call, and would bury the findings. */
function missLines(index: SessionIndex): string[] {
  const misses = index.calls.flatMap((call) => {
    const miss = cacheBreakOf(index, call);
    // A prefix that is too short to cache lost nothing, and would be said of every call in a small conversation.
    return miss?.lostTokens ? { ...miss, call } : [];
  });
  return [...Map.groupBy(misses, ({ cause }) => cause).values()].flatMap((alike) => {
    const lines = alike.slice(0, LISTED_MISSES).map(({ call, reason, lostUsd }) => {
      const cost = lostUsd ? ` That cost about ${formatUsd(lostUsd)}.` : '';
      return noteOn(call, `Cache miss. ${reason}${cost}`);
    });
    const rest = alike.length - lines.length;
    if (rest > 0) lines.push(`   ${plural(rest, 'more call')} missed the cache for a like reason; --json has each.`);
    return lines;
  });
}

function findingLines(index: SessionIndex, source: Source): string[] {
  const { findings } = findingsOf(index);
  if (findings.length === 0) return ['No findings.'];
  const priced = (waste: Waste) =>
    waste.tokens === 0 ? '' : ` (${waste.usd === null ? plural(waste.tokens, 'token') : formatCost(waste)})`;
  const blocks = findings.flatMap((finding, position) => {
    const listed = finding.evidence.slice(0, LISTED_EVIDENCE);
    const rest = finding.evidenceCount - listed.length;
    return [
      `${position + 1}. ${terminalLine(finding.title)}${priced(finding)}`,
      ...listed.map(
        (each) =>
          `   call ${each.call}${each.edited ? ' [edited]' : ''}: ${terminalLine(clipAtWord(each.label, EVIDENCE_CHARS))}${priced(each)}`,
      ),
      ...(rest > 0 ? [`   and ${rest} more`] : []),
      `   → ${terminalLine(finding.advice)}`,
      `   ${followUpCommand(source, followUpOf(index, finding))}`,
    ];
  });
  return ['Findings, costliest first (estimates, at the rates paid):', ...blocks];
}
