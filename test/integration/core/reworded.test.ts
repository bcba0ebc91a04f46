import assert from 'node:assert/strict';
import { join } from 'node:path';
import { execaNode } from 'execa';
import { root } from '../../../scripts/lib/project.mjs';
import { scrubbedEnv } from '../../support/home.ts';

describe('after our prompts are reworded', () => {
  const LABELS = ['base', 'files', 'subagents', 'planning', 'research', 'skills', 'memory'];
  const labelsOf = (rows) => rows.map(({ label }) => label);
  let rows;
  before(async () => {
    const recording = join(root, 'test/fixtures/released/0.1.0/session.xray');
    const options = { env: scrubbedEnv(), extendEnv: false };
    const { stdout } = await execaNode(join(import.meta.dirname, 'reworded-process.ts'), [recording], options);
    rows = JSON.parse(stdout);
  });

  it('a session of the first release keeps its labels', () => {
    assert.match(rows.released[0].text, /^You are a research agent/);
    assert.deepEqual(labelsOf(rows.released), LABELS);
  });

  it('a new session is labelled by the new words', () => {
    assert.match(rows.fresh[0].text, /^You are Newa research agent/);
    assert.match(rows.fresh.at(-1).text, /^<agent_memoryNew>/);
    assert.deepEqual(labelsOf(rows.fresh), LABELS);
  });
});
