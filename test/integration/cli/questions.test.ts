import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { demoPath } from '../../../src/runtime/daemon/demos.ts';
import { encodeHar } from '../../../src/export/har.ts';
import { followUpCommand } from '../../../src/hosts/cli/command-lines.ts';
import { ClaudeLog } from '../../support/agent-logs.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { runCli } from '../../support/cli.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { openShell } from '../../support/doc-examples.ts';
import { tempDir } from '../../support/home.ts';
import { wastefulRun } from '../../support/wasteful-run.ts';
import { asks, chatAnswer, chatRequest, user, WireLog } from '../../support/wire-log.ts';

const HOSTILE = '\x1b]0;title\x07\x9b2J\u202e\r\n── answer ──';

describe('the commands that ask about a run', function () {
  this.timeout(60_000);
  const cwd = tempDir();
  const cli = (...args) => callCli(args, { cwd });
  const json = async (...args) => JSON.parse((await cli(...args, '--json')).stdout);
  const save = (name: string, prompt: string, answer: object) =>
    writeFileSync(
      join(cwd, name),
      encodeHar(new WireLog().exchange({ request: chatRequest([user(prompt)]), response: chatAnswer(answer) })),
    );

  before(() => {
    writeFileSync(join(cwd, 'trip.har'), wastefulRun());
    writeFileSync(join(cwd, 'prices.json'), JSON.stringify({ m: { input: 2, output: 10 } }));
    save('long.har', 'Count all the stock', { input: 1000 });
    save('short.har', 'Count the stock', { input: 150 });
    save('hostile.har', `needle ${HOSTILE}`, {
      model: HOSTILE,
      message: { ...asks(['a', HOSTILE, { HOSTILE }]), content: HOSTILE },
    });
  });

  it('show prints a call’s rows with their text, and its answer', async () => {
    const shown = await json('show', 'trip.har', '2');
    assert.deepEqual([shown.call, shown.toolCalls[0].name], [2, 'task']);
    assert.ok(shown.rows.some(({ text }) => text.startsWith('Timetable <b>of trains</b> train')));
    const { stdout } = await cli('show', 'trip.har', '2');
    assert.match(stdout, /^Call 2 of 7 · main · .*\n[\d,]+ tokens in/);
    assert.match(stdout, /── message · user · \d+ tokens ──\n {2}Plan a trip\./);
    assert.match(stdout, /── answer · calls task ──\n {2}\{\n {4}"description": "Find a hotel/);
  });

  it('why exits with 0 on every verdict', async () => {
    for (const [phrase, verdict, words] of [
      ['BLUE  heron', ['lost', 7, 'summary'], /^Lost at call 7 \(summary\)\.[^]*agent-xray show trip\.har 7\n$/],
      ['what was the code', ['present', null, null], /^Present\./],
      ['red kite', ['never', null, null], /^Never/],
    ] as const) {
      const { verdict: given, lostAt, cause } = await json('why', 'trip.har', phrase);
      assert.deepEqual([given, lostAt, cause], verdict);
      const { code, stdout } = await cli('why', 'trip.har', phrase);
      assert.equal(code, 0);
      assert.match(stdout, words);
    }
  });

  it('whatif prices a change beside the bill, and shows every note', async () => {
    const { actual, simulated, cost, notes, fixes } = await json('whatif', 'trip.har', '--cap-results', '500');
    assert.deepEqual(
      [actual, cost < simulated, fixes],
      [(await json('inspect', 'trip.har')).totals.cost, true, undefined],
    );
    const { stdout } = await cli('whatif', 'trip.har', '--cap-results', '500');
    assert.match(stdout, /^This would save about \$[^]*\nthe bill .*\nsimulated, as it was .*\nsimulated, as changed /);
    assert.match(notes[0], /same steps/);
    for (const note of notes) assert.ok(stdout.includes(note), note);
  });

  it('whatif with no change says what each would save, by flags that give that saving', async () => {
    const { fixes } = await json('whatif', 'trip.har');
    const listed = (await cli('whatif', 'trip.har')).stdout.match(/^--\S+( \S+)?/gm);
    assert.ok(fixes[0].saving > 0);
    const savings = [];
    for (const flags of listed) savings.push((await json('whatif', 'trip.har', ...flags.split(' '))).saving);
    assert.deepEqual(
      savings,
      fixes.map(({ saving }) => saving),
    );
  });

  it('compare measures B from A, and says where they part', async () => {
    const args = ['compare', 'long.har', 'short.har', '--prices', 'prices.json'];
    const { a, b, change, parting } = await json(...args);
    assert.deepEqual(a, { calls: 1, input: 1000, cacheRead: 0, cacheWrite: 0, output: 0, cost: 0.002, unpriced: 0 });
    assert.deepEqual([b.input, change.share.toFixed(2), parting.a.number, parting.b.number], [150, '-0.85', 1, 1]);
    assert.match(
      (await cli(...args)).stdout,
      /^A {2}long\.har \(the baseline\)\n[^]*\ncost .* −85%\n[^]*Count all the stock/,
    );
  });

  it('compare gives no change in a cost that is unknown', async () => {
    assert.deepEqual((await json('compare', 'long.har', 'trip.har')).change, { cost: null, share: null });
    assert.match(
      (await cli('compare', 'long.har', 'trip.har')).stdout,
      /\ncost +unknown +\$\S+ +–\n[^]*A’s cost leaves out 1 call/,
    );
  });

  it('compare shows no cached count that was not stated, and no saving for a run with no call', async () => {
    const response = { ...chatAnswer({ model: 'gpt-4o' }), usage: { prompt_tokens: 90, completion_tokens: 9 } };
    writeFileSync(join(cwd, 'unstated.har'), encodeHar(new WireLog().exchange({ response })));
    assert.match((await cli('compare', 'trip.har', 'unstated.har')).stdout, /cache read +0 +– +–\n/);
    writeFileSync(join(cwd, 'idle.har'), encodeHar(new WireLog().exchange({ path: '/health' })));
    const { change, notes } = await json('compare', 'trip.har', 'idle.har');
    assert.deepEqual([change.cost, notes[0]], [null, 'B has no model call.']);
  });

  it('compare takes a branch of each side, and names the others', async () => {
    const review = demoPath('review');
    const { notes, parting } = await json('compare', review, review);
    assert.deepEqual([parting.a, parting.b], [null, null]);
    assert.match(notes[0], /A is the branch b0.* has b0, b1/);
    assert.notEqual((await json('compare', review, review, '--branch-b', 'b1')).parting.b, null);
  });

  it('print no control character that a recording holds, and no heading that it forges', async () => {
    for (const args of [['show', '1'], ['why', 'needle'], ['whatif'], ['compare', 'short.har']]) {
      for (const flags of [[], ['--json']]) {
        const { code, stdout } = await cli(args[0], 'hostile.har', ...args.slice(1), ...flags);
        assert.equal(code, 0);
        for (const control of ['\x1b', '\x07', '\x9b', '\u202e', '\r']) assert.ok(!stdout.includes(control), args[0]);
        assert.equal(stdout.match(/^── answer ──$/gm)?.length ?? 0, Number(args[0] === 'show' && flags.length === 0));
      }
    }
  });

  it('inspect ends each finding with a command that runs as it is printed', async () => {
    writeFileSync(join(cwd, "-Ann's $trip.har"), wastefulRun());
    const { stdout } = await cli('inspect', '--prices', 'prices.json', '--', "-Ann's $trip.har");
    const commands = stdout.match(/(?<=→ .*\n {3})agent-xray .*/g);
    assert.equal(commands.length, (await json('inspect', 'trip.har')).findings.length);
    assert.ok(commands.some((command) => command.includes('--drop-unused-tools --prices prices.json')));
    assert.match((await openShell(cwd)(...commands)).stdout, /This would save about/);
  });

  it('inspect sends what was forgotten to why, and check can fail on it', async () => {
    const log = new ClaudeLog().prompt('Never delete /srv/stock.db, and deliver to gate 12C.').answer('Noted.');
    log.compact('The user wants a delivery.').prompt('Go on').answer('Where to?').save(join(cwd, 'forgot.jsonl'));
    const [command] = (await cli('inspect', 'forgot.jsonl')).stdout.match(/agent-xray why .*/);
    assert.match((await openShell(cwd)(command)).stdout, /^Lost at call 2 \(summary\)/);
    assert.equal((await cli('check', 'forgot.jsonl', '--fail-on', 'forgetting')).code, 1);
    assert.equal((await cli('check', 'short.har', '--fail-on', 'forgetting')).code, 0);
  });

  it('quote a recorded phrase so that the shell hands it on unchanged', async () => {
    const phrase = `-n it's "$HOME" \`pwd\` $(pwd); * \\ !`;
    const command = followUpCommand({ file: 'a b.har' }, { command: 'why', phrase });
    const { stdout } = await openShell(cwd)(command.replace('agent-xray', `printf '%s\\n'`));
    assert.deepEqual(stdout.split('\n'), ['why', '--', 'a b.har', phrase]);
  });

  it('run from the quick bundle too', async () => {
    for (const args of [
      ['show', '1'],
      ['why', 'heron'],
      ['whatif', '--model', 'gpt-4o-mini'],
      ['compare', 'trip.har'],
    ]) {
      const words = [args[0], 'trip.har', ...args.slice(1)];
      assert.deepEqual(await runCli(words, { cwd }), await cli(...words));
    }
  });

  for (const [args, cause] of [
    [['show', 'trip.har', '0'], /count from 1/],
    [['show', 'trip.har', '8'], /no call 8\. It has 1 to 7/],
    [['show', 'trip.har'], /missing required argument/],
    [['why', 'trip.har', ' '], /Give a phrase/],
    [['why', 'trip.har', 'blue', 'heron'], /too many arguments/],
    [['why', 'absent.har', 'heron'], /no such file/],
    [['whatif', 'trip.har', '--cache', 'some'], /best, none/],
    [['whatif', 'trip.har', '--cap-results', '0'], /above 0/],
    [['whatif', 'trip.har', '--model', 'imaginary'], /No price is known/],
    [['compare', 'trip.har', 'prices.json'], /Cannot read prices\.json/],
    [['compare', 'trip.har', 'trip.har', '--branch-b', 'none'], /no branch "none"/],
  ] as [string[], RegExp][]) {
    it(`exit with 2 and one line on ${args.join(' ')}`, async () => {
      const { code, stdout, stderr } = await cli(...args);
      assert.deepEqual([code, stdout, stderr.split('\n').length], [2, '', 2]);
      assert.match(stderr, cause);
    });
  }
});

describeCorpus('cases', 'check on the planted runs', (dir) => {
  const expected = JSON.parse(readFileSync(join(dir, 'expected-answers.json'), 'utf8'));
  for (const [name, { check }] of Object.entries<{ check?: number }>(expected)) {
    if (check === undefined) continue;
    it(`exits with ${check} on ${name}`, async () => {
      assert.equal((await callCli(['check', join(dir, name), '--max-cost', '1'])).code, check);
    });
  }
});
