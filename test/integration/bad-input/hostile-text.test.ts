import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCli } from '../../support/cli.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { tempDir } from '../../support/home.ts';
import { ESCAPES, hostileRecording } from '../../support/hostile-session.ts';

describe('hostile text in every field of a session', () => {
  const home = tempDir('home');
  const file = join(tempDir(), 'hostile.xray');
  let id;

  before(async () => {
    writeFileSync(file, await hostileRecording());
    id = (await callCli(['import', file], { home })).stdout.trim();
  });

  const commands = {
    inspect: () => ['inspect', file],
    'inspect --json': () => ['inspect', file, '--json'],
    sessions: () => ['sessions'],
    'sessions --json': () => ['sessions', '--json'],
    check: () => ['check', file, '--max-cost', '1'],
    'a replay': () => ['demo', '--from', file],
    chat: () => ['chat', '--session', id],
    'a CSV export': () => ['export', id, '--format', 'csv'],
  };
  for (const [name, args] of Object.entries(commands)) {
    it(`is shown by ${name}, with no escape and no formula`, async () => {
      const cli = name === 'chat' ? runCli : callCli;
      const { stdout, stderr } = await cli(args(), { home, input: '/plan\n/jobs\n/context\n' });
      assert.match(stdout + stderr, /=1\+1 <img/);
      for (const escape of ESCAPES) assert.equal((stdout + stderr).includes(escape), false, JSON.stringify(escape));
      if (name.includes('CSV')) assert.doesNotMatch(stdout, /(^|,)"?=/m);
    });
  }
});

describe('hostile text in the name of a connection', () => {
  it('is escaped in the JSON list, which still parses to it', async () => {
    const [home, name] = [tempDir('home'), 'Mine\u009b2J\u202e'];
    await callCli(['connections', 'add', name, '--url', 'http://127.0.0.1:9', '--model', 'm'], { home });
    const { stdout } = await callCli(['connections', '--json'], { home });
    assert.equal(JSON.parse(stdout)[0].name, name);
    assert.ok(stdout.includes('Mine\\u009b2J\\u202e'));
  });
});
