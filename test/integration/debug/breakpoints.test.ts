import assert from 'node:assert/strict';
import { execa } from 'execa';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { FORMS, KEY, nameOf, plannedAgent, travelModel, useDebugger } from '../../support/dap.ts';
import { scrubbedEnv } from '../../support/home.ts';

const PADDING = 'Mind the timetable of every platform and pier. '.repeat(300);

describe('The debugger’s breakpoints', function () {
  this.timeout(120_000);
  const debug = useDebugger();

  for (const form of FORMS) {
    it(`stops at each kind of function breakpoint, and nowhere else (${nameOf(form)})`, async () => {
      const prompts = ['My gate is 47B.', 'Run write_file notes.md', 'Is there a lounge?', PADDING];
      const breakpoints = ['call 1', 'tool write_file', 'lost "gate is 47b"', 'contains "pier"', 'cost > 0.005'];
      const { client, model } = await debug({ ...form, prompts, keepsTurns: 2, exitCode: 3 }, { breakpoints });

      let stop = await client.stop();
      assert.deepEqual([stop.reason, stop.at, model.requests.length], ['function breakpoint', 'Call 1: request', 0]);
      await stop.go();

      stop = await client.stop();
      assert.deepEqual([stop.at, stop.text], ['Call 2: answer', 'The answer asks for write_file']);
      assert.equal(await stop.value('Answer', 'toolCalls', '0', 'arguments', 'path'), 'notes.md');
      assert.doesNotMatch(client.printed, /ran:/);
      await stop.go();

      stop = await client.stop();
      assert.deepEqual([stop.at, model.requests.length], ['Call 4: request', 3]);
      assert.equal(stop.text, '"gate is 47b" was in call 3, and is not in this request');
      assert.deepEqual(
        stop.frames.map(({ id }) => id),
        [4, 3, 2, 1],
      );
      await client.setBreakpoints([...breakpoints, 'input > 2k']);
      await stop.go();

      stop = await client.stop();
      assert.match(
        `${stop.at} ${stop.text}`,
        /^Call 5: request The request contains "pier"\. .* estimated [23],\d{3} tokens$/,
      );
      assert.equal(stop.hitBreakpointIds.length, 2);
      await stop.go();

      stop = await client.stop();
      assert.match(`${stop.at} ${stop.text}`, /^Call 5: answer The run has cost \$0\.0\d+, which is over \$0\.005/);
      await stop.go();
      assert.equal(await client.finish(), 3);
    });

    it(`stops at a provider’s error, a cache miss and a loop (${nameOf(form)})`, async () => {
      const again = { toolCalls: [{ name: 'read_file', args: { path: 'a' } }] };
      const script = [{ status: 429, headers: { 'retry-after-ms': '1' } }, again, again, again, 'Done.'];
      const plan = { ...form, prompts: ['Go.'], system: `It is {now}. ${PADDING}`, marksCache: true };
      const { client } = await debug(plan, { script, filters: ['error', 'cache-miss'] });

      let stop = await client.stop();
      assert.deepEqual([stop.reason, stop.text], ['exception', 'The call failed with status 429: Rate limit reached.']);
      await stop.go();

      stop = await client.stop();
      assert.match(`${stop.at} ${stop.text}`, /^Call 3: answer The cache missed\. .*system prompt/);
      await client.ask('setExceptionBreakpoints', { filters: ['loop'] });
      await stop.go();

      stop = await client.stop();
      assert.deepEqual([stop.at, stop.text], ['Call 5: request', 'read_file has now given the same result 3 times']);
      await stop.go();
      assert.equal(await client.finish(), 0);
    });

    it(`sends the same bytes as without us, with no breakpoint and with ones that never stop (${nameOf(form)})`, async () => {
      const plan = { ...form, prompts: ['Run read_file é.md', 'Thanks.'] };
      const script = (view) => {
        const reply = travelModel(view);
        return reply.toolCalls ? { toolCalls: [{ ...reply.toolCalls[0], id: 'toolu_1' }] } : reply;
      };
      const sent = ({ requests }) =>
        requests.map(({ path, raw, headers: { host: _host, ...headers } }) => ({ path, headers, body: String(raw) }));
      const alone = await startScriptedModel(script);
      const keys = { OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: KEY };
      const env = scrubbedEnv(undefined, { ...keys, OPENAI_BASE_URL: alone.baseUrl, ANTHROPIC_BASE_URL: alone.origin });
      const [node, ...args] = plannedAgent(plan);
      const { stdout } = await execa(node, args, { env, extendEnv: false, stripFinalNewline: false });
      await alone.close();
      assert.equal(alone.requests.length, 3);

      for (const breakpoints of [[], ['call 9', 'tool nothing']]) {
        const { client, model } = await debug(plan, { script, breakpoints });
        assert.equal(await client.finish(), 0);
        assert.deepEqual([sent(model), client.printed], [sent(alone), stdout]);
        assert.equal(client.runs()[0].calls.length, 3);
      }
    });
  }

  it('shows one that cannot be parsed as unverified, with the reason', async () => {
    const client = debug.client();
    await client.initialize();
    const { breakpoints } = await client.setBreakpoints(['call 2', 'cost < 1', 'lost gate', 'main']);
    assert.deepEqual(
      breakpoints.map(({ verified }) => verified),
      [true, false, false, false],
    );
    assert.deepEqual(
      breakpoints.slice(1, 3).map(({ message }) => message),
      ['Write it as cost > 0.50', 'Write it as lost "text"'],
    );
    assert.match(breakpoints[3].message, /^Write one of: call 7, tool write_file/);
  });

  it('steps to each request and answer in turn, from the entry', async () => {
    const { client } = await debug(
      { api: 'chat', prompts: ['Run read_file a', 'Thanks.'] },
      { launch: { stopOnEntry: true } },
    );
    const seen = [];
    for (const command of ['next', 'stepIn', 'stepOut', 'continue']) {
      const stop = await client.stop();
      seen.push(`${stop.reason} ${stop.at}`);
      await stop.go(command);
    }
    assert.deepEqual(seen, [
      'entry Call 1: request',
      'step Call 1: answer',
      'step Call 2: request',
      'step Call 3: request',
    ]);
    assert.equal(await client.finish(), 0);
  });

  it('stops on entry by "auto" only where it can read no breakpoint', async () => {
    for (const [breakpoint, expected] of [
      ['main', 'entry Call 1: request'],
      ['call 2', 'function breakpoint Call 2: request'],
    ]) {
      const options = { launch: { stopOnEntry: 'auto' }, breakpoints: [breakpoint] };
      const { client } = await debug({ api: 'chat', prompts: ['Hi.', 'Thanks.'] }, options);
      const stop = await client.stop();
      assert.equal(`${stop.reason} ${stop.at}`, expected);
    }
  });

  it('streams an answer as it comes where nothing could stop at it, and pauses when told to', async () => {
    const { promise: hold, resolve } = Promise.withResolvers();
    const source = `const call = () => fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST',
        headers: { authorization: 'Bearer ${KEY}' },
        body: JSON.stringify({ model: 'gpt-4o', stream: true, messages: [{ role: 'user', content: 'Hi' }] }) });
      for await (const _ of (await call()).body) console.log('a piece');
      await (await call()).text();`;
    const launch = { command: [process.execPath, '--input-type=module', '-e', source] };
    const { client } = await debug(
      {},
      { script: [{ text: 'One two.', hold }, 'Three.'], launch, breakpoints: ['call 9'] },
    );
    await client.hears(/a piece/);
    await client.ask('pause', { threadId: 1 });
    resolve();
    const stop = await client.stop();
    assert.deepEqual([stop.reason, stop.at], ['pause', 'Call 2: request']);
  });

  it('says that a call with no price is left out of a breakpoint on cost', async () => {
    const { client } = await debug({ api: 'chat', prompts: ['Hi.'] }, { breakpoints: ['call 1', 'cost > 0'] });
    const stop = await client.stop();
    await stop.set(['Request', 'model'], 'my-own-model');
    await stop.go();
    await client.finish();
    assert.match(client.said, /my-own-model has no known price, so a breakpoint on cost leaves it out/);
  });
});
