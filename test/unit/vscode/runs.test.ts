import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as tick } from 'node:timers/promises';
import { Runs } from '../../../src/hosts/vscode/terminal/runs.ts';
import { titleOf, wordsOf } from '../../../src/runtime/capture/title.ts';
import { tempDir } from '../../support/home.ts';

describe("a terminal's runs", () => {
  let clock;
  let sessions;
  let runs;
  beforeEach(() => {
    [clock, sessions] = [0, []];
    const begin = (title) => {
      const session = { title, calls: 0, isFinished: false };
      sessions.push(session);
      return {
        observe: () => ({ end: () => session.calls++ }),
        rename: (name) => (session.title = name),
        finish: async () => (session.isFinished = true),
      };
    };
    runs = new Runs(begin, () => clock);
  });
  const call = () => runs.observe({}).end('complete');
  const summary = async () => tick().then(() => sessions.map(Object.values));

  it('are a session for each command that calls, and none for the others', async () => {
    for (const [title, calls] of Object.entries({ a: 2, ls: 0, b: 1 })) {
      runs.commandStarted(title);
      for (let made = 0; made < calls; made++) call();
      runs.commandEnded();
    }
    assert.deepEqual(await summary(), [
      ['a', 2, true],
      ['b', 1, true],
    ]);
  });

  it("name a call that came just before the shell's report, but not a background job's", async () => {
    call();
    clock += 15_000;
    runs.commandStarted('ls');
    runs.commandEnded();
    call();
    clock += 20;
    runs.commandStarted('curl');
    call();
    assert.deepEqual(await summary(), [
      [undefined, 1, true],
      ['curl', 2, false],
    ]);
  });

  it('take the name that the shell reports at the end', async () => {
    runs.commandStarted('X-ray Terminal');
    call();
    runs.commandEnded('python agent.py');
    assert.deepEqual(await summary(), [['python agent.py', 1, true]]);
  });

  it('keep a session open until its last answer has ended', async () => {
    runs.commandStarted('a');
    const answer = runs.observe({});
    runs.commandEnded();
    assert.deepEqual(await summary(), [['a', 0, false]]);
    answer.end('aborted');
    await runs.dispose();
    assert.deepEqual(await summary(), [['a', 1, true]]);
  });
});

describe("a run's title", () => {
  const folder = tempDir();
  writeFileSync(join(folder, 'my agent.py'), '');
  for (const [line, title] of [
    ['/usr/bin/python3 -u "my agent.py" --key hunter2', 'python3 my agent.py'],
    ['KEY="sk-1 2" OTHER=$(cat a b) ./agent hunter2', 'agent'],
    ['export KEY=sk-1; cd src && npm run dev -- --key hunter2 && echo done', 'npm run dev'],
    ["uv run python -m my.agent 'a; b'", 'uv run python my.agent'],
    ['curl -H "Authorization: Bearer sk-1', 'curl'],
    ['node --env-file . "my agent.py"', 'node my agent.py'],
    ['', ''],
  ]) {
    it(`of \`${line}\` is "${title}"`, () => assert.equal(titleOf(wordsOf(line), folder), title));
  }
});
