/** What `whatif` prints for a person: the outcome, the bill beside the simulations, and what they assume. */
import type { PricedRun } from '../../core/answers/inspect/priced.ts';
import type { Fix, RunTotals } from '../../core/answers/what-if/views.ts';
import { formatCost, formatCount, formatShare } from '../../core/text/format.ts';
import { describeOutcome, describeSaving } from '../../core/text/savings.ts';
import { flagsOf } from './command-lines.ts';
import { table } from './table.ts';
import { paragraphs, terminalLine } from './terminal-text.ts';

const CELL_CHARS = 40;
const USD_PLACES = 5;

export function whatIfText(view: PricedRun): string[] {
  const { runs, fixes, notes } = view;
  const lines = [
    ['', 'cost', 'calls', 'input', 'cache read', 'cache write', 'output'],
    runLine('the bill', runs.actual),
    runLine('simulated, as it was', runs.simulated),
    ...(fixes ? [] : [runLine('simulated, as changed', runs.changed)]),
  ];
  return paragraphs([
    fixes ? [] : [`${describeOutcome(view)}.`],
    table(lines, new Set([0]), CELL_CHARS),
    fixes ? fixLines(fixes, view.simulated) : [],
    notes.map(terminalLine),
  ]);
}

function runLine(
  name: string,
  { cost, unpriced, calls, images, input, cacheRead, cacheWrite, output }: RunTotals,
): string[] {
  const price = formatCost({ usd: cost, partial: unpriced > 0 }, USD_PLACES);
  const counts = [input, cacheRead, cacheWrite, output].map((count) => formatCount(input > 0 ? count : null));
  return [name, price, formatCount(calls - images), ...counts];
}

function fixLines(fixes: Fix[], simulated: number | null): string[] {
  const lines = fixes.map(({ changes, saving }) => {
    const outcome = saving === null ? 'unknown' : describeSaving(saving);
    const share = saving && simulated ? formatShare(Math.abs(saving) / simulated) : '';
    return [flagsOf(changes).join(' '), outcome, share];
  });
  return [
    'Each change alone (add its flag for the details, or --model for another model):',
    ...table(lines, new Set([0, 1]), CELL_CHARS),
  ];
}
