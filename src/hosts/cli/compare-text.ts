/** What `compare` prints for a person: the totals of both runs, and where they part. */
import type { Comparison } from '../../core/answers/compare/report.ts';
import type { DivergenceView, DivergingCall } from '../../core/answers/compare/views.ts';
import type { ReportedTotals } from '../../core/answers/inspect/report.ts';
import { formatChange, partingSentence } from '../../core/text/comparison.ts';
import { formatCost, formatCount, formatUsd } from '../../core/text/format.ts';
import { markWords } from '../../core/text/marks.ts';
import { table } from './table.ts';
import { paragraphs, terminalLine } from './terminal-text.ts';

const CELL_CHARS = 24;
const TOKENS = { input: 'tokens in', cacheRead: '· cache read', cacheWrite: '· cache write', output: 'tokens out' };

export function compareText(
  { a, b, change, statesCache, parting, notes }: Comparison,
  nameA: string,
  nameB: string,
): string[] {
  const cost = ({ cost: usd, unpriced }: ReportedTotals) =>
    formatCost({ usd: unpriced > 0 && usd === 0 ? null : usd, partial: unpriced > 0 });
  const counts = (name: string, before: number | null, after: number | null) => [
    name,
    ...[before, after].map(formatCount),
    ...changeCells(before, after, formatCount),
  ];
  const lines = [
    ['', 'A', 'B', 'change', ''],
    ['cost', cost(a), cost(b), ...changeCells(change.cost === null ? null : a.cost, b.cost, formatUsd)],
    counts('calls', a.calls, b.calls),
    ...(Object.keys(TOKENS) as (keyof typeof TOKENS)[]).map((key) =>
      counts(TOKENS[key], reported(a, key, statesCache.a), reported(b, key, statesCache.b)),
    ),
  ];
  return paragraphs([
    [`A  ${terminalLine(nameA)} (the baseline)`, `B  ${terminalLine(nameB)}`],
    table(lines, new Set([0]), CELL_CHARS),
    notes.map(terminalLine),
    partingLines(parting).map(terminalLine),
  ]);
}

/** Calls that reported no usage used an unknown number of tokens, not none. */
function reported(totals: ReportedTotals, key: keyof typeof TOKENS, statesCache: boolean): number | null {
  if (key.startsWith('cache') && !statesCache) return null;
  return totals.calls > 0 && totals.input + totals.output === 0 ? null : totals[key];
}

function changeCells(a: number | null, b: number | null, format: (amount: number) => string): string[] {
  const change = formatChange(a, b, format);
  return change ? [change.amount, change.relative] : [a === null || b === null ? formatCount(null) : 'same'];
}

function partingLines(parting: DivergenceView): string[] {
  const { a, b, settings, difference } = parting;
  return [
    'Where they part',
    partingSentence(parting),
    ...callLine('A', a),
    ...callLine('B', b),
    ...settings.map(({ name, before, after }) => `${name} is ${before || 'unset'} in A and ${after || 'unset'} in B.`),
    ...(difference
      ? [
          `That row differs from its character ${formatCount(difference.offset + 1)}:`,
          `A  ${difference.common}«${difference.before}»`,
          `B  ${difference.common}«${difference.after}»`,
        ]
      : []),
  ];
}

function callLine(name: string, call: DivergingCall | null): string[] {
  if (!call) return [];
  const { laneLabel, row, marks } = call;
  const number = marks ? `${call.number} [${markWords(marks)}]` : call.number;
  return [`${name}  call ${number}${laneLabel ? ` (${laneLabel})` : ''}${row ? `, ${row.label}: ${row.preview}` : ''}`];
}
