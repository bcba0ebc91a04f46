// Mocha root hooks (see .mocharc.json): a failed test leaves its windows' pictures and the editor's logs in test-results/.
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installDir } from '../../src/runtime/paths.ts';

export const RESULTS_DIR = join(installDir(), 'test-results');

export interface Evidence {
  pictures: Buffer[];
  errors: string[];
  logsDir?: string;
}

/** One for each editor that is open, or that was closed since the last test ended. */
export const witnesses = new Set<{ isOpen: boolean; collect(): Promise<Evidence> }>();

export function saveEvidence(title: string, { pictures, errors, logsDir }: Evidence): string {
  const dir = join(RESULTS_DIR, 'failed', title.replace(/\W+/g, '-').slice(0, 120));
  mkdirSync(dir, { recursive: true });
  pictures.forEach((picture, index) => writeFileSync(join(dir, `window-${index + 1}.png`), picture));
  writeFileSync(join(dir, 'console-errors.txt'), errors.join('\n'));
  if (logsDir && existsSync(logsDir)) cpSync(logsDir, join(dir, 'logs'), { recursive: true });
  return dir;
}

async function settle(failedTitle: string | undefined): Promise<void> {
  for (const witness of witnesses) {
    if (failedTitle) console.log(`      see ${saveEvidence(failedTitle, await witness.collect())}`);
    if (!witness.isOpen) witnesses.delete(witness);
  }
}

export const mochaHooks = {
  afterEach() {
    const test = this.currentTest;
    return settle(test.state === 'failed' ? test.fullTitle() : undefined);
  },
};
