import { once } from 'node:events';
import type { Command } from 'commander';
import { readPrices } from './prices-file.ts';
import { tell } from './terminal-text.ts';

export function registerInspect(program: Command): void {
  program
    .command('inspect')
    .description('take apart a recording, a HAR file or a VCR cassette; stores nothing')
    .argument('<file>', 'the file to read')
    .option('--json', 'print every call with its rows, as JSON')
    .option('--prices <file>', 'JSON of prices by model, as in the setting agentXray.prices, which is not read')
    .action(inspect);
}

async function inspect(file: string, options: { json?: boolean; prices?: string }): Promise<void> {
  const prices = options.prices === undefined ? {} : await readPrices(options.prices);
  const { importFile } = await import('../recorder/import-file.ts');
  const log = await importFile(file);
  const { indexForInspection, inspectionJson } = await import('./inspect-report.ts');
  const index = indexForInspection(log, prices);
  for (const event of index.events) {
    if (event.kind === 'notice' || event.kind === 'gap') tell(event.message);
  }
  const { otherTrafficNotice } = await import('../xray/transcript/other-traffic.ts');
  const skipped = otherTrafficNotice(index);
  if (skipped) tell(skipped);

  const { inspectionText } = await import('./inspect-text.ts');
  for (const text of options.json ? inspectionJson(index) : inspectionText(index)) {
    if (!process.stdout.write(text)) await once(process.stdout, 'drain');
  }
}
