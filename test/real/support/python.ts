// Runs the programs in test/real/python/programs, which know nothing of the X-ray, behind the built CLI.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { QUIET } from '../../../scripts/lib/real-parts.mjs';
import { runCli } from '../../support/cli.ts';
import { tempDir } from '../../support/home.ts';
import type { ModelServer } from './model-server.ts';
import { installed } from './programs.ts';
import type { Cue } from './templates.ts';

export const CUES: Cue[] = [
  { prompt: 'Weather', call: 'get_weather', args: { city: 'Paris' } },
  { prompt: 'Hand', call: 'transfer_to_forecaster', args: {} },
  { prompt: 'Delegate', call: 'task', args: { description: 'Weather in Paris, please.', subagent_type: 'forecaster' } },
];

async function runBehind(cliArgs: string[], program: string, env: NodeJS.ProcessEnv) {
  const script = join(import.meta.dirname, '..', 'python', 'programs', program);
  const result = await runCli([...cliArgs, '--', installed('agents', 'bin', 'python'), script], {
    env: { ...QUIET, ...env },
  });
  assert.equal(result.code, 0, result.stdout + result.stderr);
  return result;
}

/** `served` is what the server said of this run's calls. */
export async function capture(program: string, server: ModelServer) {
  const recording = join(tempDir('capture'), 'run.xray');
  const earlier = server.calls().length;
  const result = await runBehind(['capture', '--out', recording], program, {
    OPENAI_BASE_URL: `${server.url}/v1`,
    OPENAI_API_KEY: 'none',
    ANTHROPIC_BASE_URL: server.url,
    ANTHROPIC_API_KEY: 'none',
  });
  return { ...result, recording, served: server.calls().slice(earlier) };
}

/** With no key, and no address of a server. */
export function replay(program: string, recording: string) {
  return runBehind(['replay', recording], program, {});
}
