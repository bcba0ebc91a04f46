/** The commands that ask one question about a run, or two. Each prints its answer as JSON or for a person. */
import { type Command, Option } from 'commander';
import type { Changes } from '../../core/answers/what-if/views.ts';
import { parseCall, parseModel, parsePhrase, parseSize } from './option-values.ts';
import { FILE_HELP, PRICES_HELP, readPrices, tellWarnings, withIndex } from './read-log.ts';
import { print, terminalJson } from './terminal-text.ts';

interface Options {
  json?: boolean;
  prices?: string;
}

export function registerQuestions(program: Command): void {
  const commands = [
    program
      .command('show')
      .description('print one call: the rows of its request with their text, and its answer')
      .argument('<file-or-id>', FILE_HELP)
      .argument('<call>', "the call's number, from 1", parseCall)
      .action(show),
    program
      .command('why')
      .description('say whether the agent still has a phrase, and if not, where and how it was lost')
      .argument('<file-or-id>', FILE_HELP)
      .argument('<phrase>', 'a few words, in any case; quote them', parsePhrase)
      .action(why),
    program
      .command('whatif')
      .description('price the same run under a change; with none, say what each would save')
      .argument('<file-or-id>', FILE_HELP)
      .option('--model <model>', 'send every call to this model', parseModel)
      .addOption(
        new Option('--cache <how>', 'with the best marks and a stable prefix, or with no cache').choices([
          'best',
          'none',
        ]),
      )
      .option('--drop-unused-tools', 'leave out the schemas of the tools that were never called')
      .option('--cap-results <tokens>', "cut each tool's result to this size", parseSize)
      .option('--compact-at <tokens>', 'summarize the history whenever a request would pass this size', parseSize)
      .option('--drop-repeats', 'leave out second copies of a text, repeated requests and looping tool calls')
      .action(whatIf),
    program
      .command('compare')
      .description('set two runs side by side, and find the first request where they part')
      .argument('<a>', `the baseline: ${FILE_HELP}`)
      .argument('<b>', 'the run that is measured against it')
      .option('--branch-a <branch>', 'this branch of A, in place of its current one')
      .option('--branch-b <branch>', 'this branch of B, in place of its current one')
      .action(compare),
  ];
  for (const command of commands) command.option('--json', 'print JSON').option('--prices <file>', PRICES_HELP);
}

async function show(file: string, call: number, { json, prices }: Options): Promise<void> {
  await withIndex(file, { prices: await readPrices(prices), reach: 'bill' }, async (index) => {
    const shown = (await import('../../core/answers/inspect/show.ts')).showCall(index, call, !json);
    await tellWarnings(index);
    await print(json ? asJson(shown) : (await import('./show-text.ts')).showText(shown, index.calls.length));
  });
}

async function why(file: string, phrase: string, { json, prices }: Options): Promise<void> {
  await withIndex(file, { prices: await readPrices(prices), reach: 'rows' }, async (index) => {
    const view = (await import('../../core/answers/why/why.ts')).whyOf(index, phrase);
    await tellWarnings(index);
    await print(json ? asJson(view) : (await import('./why-text.ts')).whyText(view, { file, prices }));
  });
}

async function whatIf(file: string, { json, prices, ...changes }: Options & Changes): Promise<void> {
  await withIndex(file, { prices: await readPrices(prices), reach: 'simulation' }, async (index) => {
    const view = (await import('../../core/answers/inspect/priced.ts')).priceRun(index, changes);
    await tellWarnings(index);
    await print(json ? asJson(view) : (await import('./what-if-text.ts')).whatIfText(view));
  });
}

async function compare(fileA: string, fileB: string, options: Options & { branchA?: string; branchB?: string }) {
  const reading = { prices: await readPrices(options.prices), reach: 'rows' } as const;
  const { compareRuns } = await import('../../core/answers/compare/report.ts');
  const { sideOf } = await import('../../core/answers/compare/side.ts');
  await withIndex(fileA, reading, (a) =>
    withIndex(fileB, reading, async (b) => {
      const view = compareRuns(sideOf(a, options.branchA), sideOf(b, options.branchB));
      await tellWarnings(a, 'In A: ');
      await tellWarnings(b, 'In B: ');
      await print(options.json ? asJson(view) : (await import('./compare-text.ts')).compareText(view, fileA, fileB));
    }),
  );
}

function asJson(answer: object): string[] {
  return [`${terminalJson(answer, 2)}\n`];
}
