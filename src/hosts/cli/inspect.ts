import type { Command } from 'commander';
import { FILE_HELP, PRICES_HELP, readPrices, withIndex } from './read-log.ts';
import { print, tell } from './terminal-text.ts';

interface InspectOptions {
  json?: boolean;
  all?: boolean;
  prices?: string;
}

export function registerInspect(program: Command): void {
  program
    .command('inspect')
    .description(
      "take apart a session, a recording, a HAR file, a VCR cassette, a trace or a coding agent's log; stores nothing",
    )
    .argument('<file-or-id>', FILE_HELP)
    .option('--all', 'list every call of a long session')
    .option('--json', 'print every call with its rows, as JSON')
    .option('--prices <file>', PRICES_HELP)
    .action(inspect);
}

async function inspect(file: string, { json, all, prices }: InspectOptions): Promise<void> {
  await withIndex(file, { prices: await readPrices(prices), reach: 'findings' }, async (index) => {
    const { noticesOf } = await import('../../core/answers/inspect/report.ts');
    const { otherTrafficNotice } = await import('../../core/answers/other-traffic.ts');
    for (const notice of [...noticesOf(index, true), otherTrafficNotice(index)]) if (notice) tell(notice);
    await print(
      json
        ? (await import('./inspect-json.ts')).inspectionJson(index)
        : (await import('./inspect-text.ts')).inspectionText(index, { file, prices }, all),
    );
  });
}
