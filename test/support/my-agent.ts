import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { installDir } from '../../src/runtime/paths.ts';

/** What the scripted model says to chapter 10's agent. */
export function journalScript({ step, results }) {
  const text = 'Agents forget what is not sent.';
  if (step === 0) return { toolCalls: [{ name: 'count_words', args: { text } }] };
  if (step === 1) return { toolCalls: [{ name: 'add_to_journal', args: { text: `${text} (${results[0].text})` } }] };
  return `The tool said: ${results[0].text}`;
}

/** Stands in for `npm install`, with the versions that a test holds equal to the project's own. */
export function lendPackages(folder) {
  symlinkSync(join(installDir(), 'node_modules'), join(folder, 'node_modules'), 'junction');
}
