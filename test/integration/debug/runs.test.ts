import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { chargesOf, sumCharges } from '../../../src/core/accounting/bill/cost.ts';
import { FORMS, KEY, nameOf, travelModel, useDebugger } from '../../support/dap.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';

const TRIP = { prompts: ['Run write_file plan.md', 'My gate is 47B.', 'Which gate?'] };
const isRunning = async (pid) =>
  /^[^Z]/.test((await execa('ps', ['-o', 'stat=', '-p', pid], { reject: false })).stdout);

describe('A run in the debugger', function () {
  this.timeout(120_000);
  const debug = useDebugger();

  for (const form of FORMS) {
    it(`restarts from a call, with the earlier answers from the log (${nameOf(form)})`, async () => {
      const plan = { ...form, ...TRIP, system: 'It is {now}.' };
      const { client, model } = await debug(plan, { breakpoints: ['tool write_file', 'call 4'] });
      let stop = await client.stop();
      await stop.set(['Answer', 'toolCalls', '0', 'arguments', 'path'], 'draft.md');
      await stop.go();
      stop = await client.stop();
      await client.ask('restartFrame', { frameId: stop.frames[1].id });

      stop = await client.stop();
      assert.deepEqual([stop.reason, stop.text, model.requests.length], ['restart', 'Restarted from call 3', 3]);
      assert.match(
        stop.frames.map(({ name }) => name).join('|'),
        /^Call 3: request\|Call 2 \(replayed\).*\|Call 1 \(edited, replayed\)/,
      );
      await client.ask('restartFrame', { frameId: stop.frames[0].id });
      stop = await client.stop();
      assert.deepEqual([stop.text, model.requests.length], ['Restarted from call 3', 3]);
      await stop.set(['Request', 'messages', '5 user'], 'My gate is unknown.');
      await client.setBreakpoints([]);
      await stop.go();
      assert.equal(await client.finish(), 0);

      assert.equal(model.requests.length, 5);
      assert.equal(client.printed.match(/ran: write_file draft.md/g).length, 3);
      assert.equal(client.said.match(/tools do run again/g).length, 1);
      assert.match(client.said, /gpt-4o: 2 calls|sonnet-4-6: 2 calls/);
      assert.doesNotMatch(client.said, /did not succeed|: 4 calls/);
      const runs = client.runs();
      const spent = chargesOf(runs[2]).map((charge) => charge.spent);
      assert.deepEqual([runs.length, spent], [3, [false, false, true, true]]);
      const { exchange, response } = runs[2].calls[0];
      const paths = [exchange.answerEdit.original, response].map(({ toolCalls }) => toolCalls[0].arguments.path);
      assert.deepEqual(paths, ['plan.md', 'draft.md']);
      const told = client.events.filter(({ event }) => event === 'agentXray.run').map(({ body }) => body);
      assert.deepEqual(told[2], { sessionId: runs[2].id, restartOf: { session: runs[1].id, call: 3 } });
      assert.equal(client.events.filter(({ event }) => event === 'exited').length, 1);
    });

    for (const [side, breakpoint] of Object.entries({ request: 'call 1', answer: 'tool write_file' })) {
      it(`pays once for a call that times out and is sent again, paused at its ${side} (${nameOf(form)})`, async () => {
        const impatientUntil = join(tempDir(), 'flag');
        const plan = { ...form, prompts: ['Run write_file a'], impatientUntil };
        const { client, model } = await debug(plan, { breakpoints: [breakpoint] });
        const stop = await client.stop();
        await client.hears(/stopped waiting while call 1/);
        writeFileSync(impatientUntil, '');
        await client.hears(/patient/);
        const goneOnAt = Date.now();
        await stop.go();
        assert.equal(await client.finish(), 0);
        const { calls } = client.runs()[0];
        assert.deepEqual([model.requests.length, calls.length, calls[0].at >= goneOnAt], [2, 2, side === 'request']);
      });
    }
  }

  it('restarts a run that has ended, and stops rather than pay where the program has gone another way', async () => {
    const { client: first } = await debug({ api: 'chat', ...TRIP });
    await first.finish();
    const options = { home: first.home, launch: { restartFrom: { session: first.runs()[0].id.slice(0, 8), call: 4 } } };

    const same = await debug({ api: 'chat', ...TRIP }, options);
    assert.deepEqual([(await same.client.stop()).at, same.model.requests.length], ['Call 4: request', 0]);
    const other = await debug({ api: 'chat', prompts: TRIP.prompts.with(1, 'My gate is 9.') }, options);
    const stop = await other.client.stop();
    assert.deepEqual([stop.at, other.model.requests.length], ['Call 3: request', 0]);
    assert.match(stop.text, /gone another way before call 4\..*My gate is 9/);
  });

  it('restarts beside a lane whose call was never answered, and stops at both', async () => {
    const beside = { system: 'You are a porter.', prompts: ['Carry this.', 'And this.', 'Last one.'] };
    const plan = { api: 'chat', prompts: ['Hold on.'], beside };
    const { client, model } = await debug(plan, { breakpoints: ['contains "Hold on"', 'contains "Last one"'] });
    const stops = async () =>
      [await client.stop(), await client.stop()].sort((a, b) => a.frames.length - b.frames.length);
    const [, porter] = await stops();
    await client.setBreakpoints([]);
    await client.ask('restartFrame', { frameId: porter.frames[0].id });
    const [first, second] = await stops();
    assert.match(first.text, /of the earlier run, which ended before its answer did/);
    assert.deepEqual([second.text, model.requests.length], [`Restarted from call ${porter.frames[0].id}`, 2]);
  });

  it('holds back no other lane, and gives each lane a thread', async () => {
    const beside = { system: 'You are a porter.', prompts: ['Carry this.', 'And this.', 'Last one.'] };
    const plan = { api: 'anthropic', prompts: ['Hold on.'], beside };
    const { client, model } = await debug(plan, { breakpoints: ['contains "Hold on"', 'contains "Last one"'] });
    const [first, second] = [await client.stop(), await client.stop()].sort(
      (a, b) => a.frames.length - b.frames.length,
    );
    assert.deepEqual([first.frames.length, second.frames.length, first.allThreadsStopped], [1, 3, false]);
    const { threads } = await client.ask('threads');
    assert.deepEqual(
      threads.map(({ id }) => id),
      [first.threadId, second.threadId].toSorted((a, b) => a - b),
    );
    const { content } = await client.ask('source', second.frames[2].source);
    assert.equal(JSON.parse(content).messages[0].content, 'Carry this.');

    await second.go();
    await second.go();
    await client.hears(/(heard.*\n){3}/);
    assert.ok(model.requests.every(({ view }) => view.system === beside.system));
    await first.go();
    assert.equal(await client.finish(), 0);
  });

  for (const [how, end] of Object.entries({
    disconnects: (client) => client.close(),
    'closes the pipe': (client) => client.child.stdin.end() && client.closed,
    'sends a signal': (client) => client.child.kill('SIGTERM') && client.closed,
  })) {
    for (const inTerminal of [false, true]) {
      it(`ends the program and its children, and leaves a whole session, when the client ${how}${inTerminal ? ' (terminal)' : ''}`, async () => {
        const cwd = tempDir('cwd');
        writeFileSync(
          join(cwd, 'agent.mjs'),
          `import { spawn, execSync } from 'node:child_process';
          import { writeFileSync } from 'node:fs';
          const apart = spawn('sh', ['-c', 'trap "" TERM; while :; do sleep 1; done'], { detached: true, stdio: 'ignore' });
          const orphan = String(execSync('sleep 600 >/dev/null 2>&1 & echo $!')).trim();
          writeFileSync('pids', [process.pid, apart.pid, orphan].join(' '));
          process.on('SIGTERM', () => {});
          for (const content of ['One.', 'Two.']) await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST',
            headers: { authorization: 'Bearer ${KEY}' }, body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content }] }) })).text();`,
        );
        const terminal = ({ args: [file, ...args] }) =>
          spawn(file, args, { detached: true, stdio: 'ignore', env: { PATH: process.env.PATH } });
        const launch = { command: [process.execPath, 'agent.mjs'], cwd };
        const { client, model } = await debug(
          {},
          { launch, breakpoints: ['call 2'], terminal: inTerminal ? terminal : undefined },
        );
        const { path } = await client.stop();
        const pids = readFileSync(join(cwd, 'pids'), 'utf8').split(' ');
        assert.deepEqual(await Promise.all(pids.map(isRunning)), [true, true, true]);
        await end(client);

        await eventually(async () => assert.deepEqual(await Promise.all(pids.map(isRunning)), [false, false, false]));
        const [index] = client.runs();
        const charges = chargesOf(index);
        assert.deepEqual(
          index.calls.map(({ exchange }) => exchange.end.outcome),
          ['complete', 'aborted'],
        );
        assert.deepEqual([charges[1].usd, sumCharges(charges).partial, model.requests.length], [0, false, 1]);
        assert.deepEqual([existsSync(path), readdirSync(client.temp)], [false, []]);
      });
    }
  }

  it('leaves no call paused, and no edit that the program never got, in a run that is stopped at an answer', async () => {
    const { client } = await debug({ api: 'chat', ...TRIP }, { breakpoints: ['tool write_file'] });
    await (await client.stop()).set(['Answer', 'text'], 'Never read.');
    await client.close();
    const [{ exchange, state, usd }] = chargesOf(client.runs()[0]);
    assert.deepEqual([exchange.paused, exchange.answerEdit, state, usd > 0], [undefined, undefined, 'done', true]);
  });

  it('runs the program in the editor’s terminal, with that shell’s environment and no key in its command', async () => {
    let [asked, runner] = [];
    const terminal = (request) => {
      asked = request;
      runner = spawn(request.args[0], request.args.slice(1), {
        detached: true,
        env: { FROM_SHELL: 'yes', GONE: 'no' },
      });
      runner.stdin.end('typed\n');
    };
    const script = 'read line; echo "$line $FROM_SHELL ${GONE-unset} $OPENAI_API_KEY"; exit 7';
    const launch = { command: ['/bin/sh', '-c', script], env: { OPENAI_API_KEY: KEY, GONE: null } };
    const { client } = await debug({}, { launch, terminal, script: travelModel });
    assert.equal(String((await once(runner.stdout, 'data'))[0]), `typed yes unset ${KEY}\n`);
    assert.equal(await client.finish(), 7);
    assert.ok(!JSON.stringify(asked).includes(KEY));
    assert.match(client.said, /No model call arrived/);
  });

  for (const [launch, message] of [
    [{}, /"command" must be a list/],
    [{ command: 'python agent.py' }, /"command" must be a list/],
    [{ command: ['no-such-program'] }, /Cannot run "no-such-program": there is no such program/],
    [{ command: ['sh'], cwd: '/no/such/folder' }, /"cwd" is no folder/],
    [{ command: ['sh'], upstreams: { bing: 'http://127.0.0.1:1' } }, /"upstreams.*takes the names openai/],
    [{ command: ['sh'], upstreams: { openai: 'localhost' } }, /The upstream for openai must be a URL/],
    [{ command: ['sh'], restartFrom: { session: 'abc', call: 1 } }, /There is no file or session "abc"/],
  ]) {
    it(`refuses to launch ${JSON.stringify(launch)}, and names the cause`, async () => {
      const client = debug.client();
      await client.initialize();
      await assert.rejects(client.ask('launch', launch), message);
    });
  }
});
