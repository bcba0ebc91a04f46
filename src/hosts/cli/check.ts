import { type Command, InvalidArgumentError } from 'commander';
import { FINDING_KINDS, type FindingKind } from '../../core/answers/check/kinds.ts';
import type { Limits } from '../../core/answers/check/limits.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { parseIncrease, parseShare, parseTokens, parseUsd } from './option-values.ts';
import { FILE_HELP, PRICES_HELP, readPrices, tellWarnings, withIndex } from './read-log.ts';
import { tell, terminalJson, terminalLine } from './terminal-text.ts';

interface CheckOptions extends Omit<Limits, 'increase'> {
  baseline?: string;
  maxIncrease?: number;
  json?: boolean;
  prices?: string;
}

export function registerCheck(program: Command): void {
  program
    .command('check')
    .description('hold a run to a budget, to a baseline or to having no finding of a kind; exits with 1 on a breach')
    .argument('<file-or-id>', FILE_HELP)
    .option('--max-cost <usd>', 'the most that all calls may cost together', parseUsd)
    .option('--max-input <tokens>', 'the most input tokens over all calls, cached ones included', parseTokens)
    .option('--max-call-input <tokens>', 'the most input tokens in any one call', parseTokens)
    .option('--min-cache <share>', 'the least share of the input read from the cache: 0.8 or 80%', parseShare)
    .option('--baseline <file-or-id>', 'the run that --max-increase measures from')
    .option('--max-increase <share>', "the most that the cost may rise above the baseline's: 0.1 or 10%", parseIncrease)
    .option('--fail-on <kind>', `fail on a finding of this kind; repeatable: ${FINDING_KINDS.join(', ')}`, addKinds)
    .option('--allow-unread', 'pass although some spending could not be read, and hold the rest to the limits')
    .option('--json', 'print each result and the totals as JSON')
    .option('--prices <file>', PRICES_HELP)
    .action(check);
}

async function check(file: string, options: CheckOptions): Promise<void> {
  const { baseline: baselineFile, maxIncrease: maxShare, json, prices: pricesFile, ...limits } = options;
  if (baselineFile === undefined && maxShare !== undefined)
    throw new UserError('invalid', '--max-increase needs --baseline FILE, the run to measure from.');
  if (baselineFile !== undefined && maxShare === undefined)
    throw new UserError('invalid', '--baseline needs --max-increase SHARE, such as 10%.');
  const prices = await readPrices(pricesFile);
  await withIndex(file, { prices, reach: limits.failOn ? 'findings' : 'bill' }, (index) =>
    baselineFile === undefined || maxShare === undefined
      ? report(index, limits, json)
      : withIndex(baselineFile, { prices, reach: 'bill' }, (baseline) =>
          report(index, { ...limits, increase: { baseline, maxShare } }, json),
        ),
  );
}

async function report(index: SessionIndex, limits: Limits, json = false): Promise<void> {
  const { checkLimits } = await import('../../core/answers/check/limits.ts');
  const baseline = limits.increase?.baseline;
  await tellWarnings(index);
  if (baseline) await tellWarnings(baseline, 'In the baseline: ');

  const results = checkLimits(index, limits);
  const ok = results.every(({ holds }) => holds);
  if (json) {
    const { reportTotals } = await import('../../core/answers/inspect/report.ts');
    const { unreadOf } = await import('../../core/accounting/bill/unread.ts');
    const figures = (run: SessionIndex) => ({ totals: reportTotals(run), unread: unreadOf(run, true) });
    console.log(terminalJson({ ok, results, ...figures(index), baseline: baseline && figures(baseline) }, 2));
  } else {
    for (const { holds, text } of results) console.log(`${holds ? 'ok  ' : 'FAIL'}  ${terminalLine(text)}`);
    await tellReplayed(index);
  }
  if (!ok) process.exitCode = 1;
}

/** A budget that left replayed calls out would hold for any run. */
async function tellReplayed(index: SessionIndex): Promise<void> {
  const { chargesOf } = await import('../../core/accounting/bill/cost.ts');
  const { runMarksOf } = await import('../../core/accounting/bill/marks.ts');
  const { replayedNote } = await import('../../core/text/marks.ts');
  const note = replayedNote(runMarksOf(chargesOf(index)));
  if (note) tell(`${note} The limits count replayed calls as they were recorded.`);
}

function addKinds(names: string, earlier: FindingKind[] = []): FindingKind[] {
  const kinds = names.split(',').map((name) => FINDING_KINDS.find((kind) => kind === name));
  if (kinds.every((kind) => kind !== undefined)) return [...earlier, ...kinds];
  throw new InvalidArgumentError(`The kinds are ${FINDING_KINDS.join(', ')}.`);
}
