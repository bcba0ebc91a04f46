/** Nothing is paid for, and no edit is made or dropped, without a person's order. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCli } from '../../support/cli.ts';
import { KEY, useDebugger } from '../../support/dap.ts';
import { tempDir } from '../../support/home.ts';

const program = (source) => [
  process.execPath,
  '--input-type=module',
  '-e',
  `const ask = async (messages, signal) => (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST',
    signal, headers: { authorization: 'Bearer ${KEY}' }, body: JSON.stringify({ model: 'gpt-4o', messages }) })).json();
  const said = (content, role = 'user') => ({ role, content });
  ${source}`,
];
const THREE = { api: 'chat', system: 'It is {now}. Be kind.', prompts: ['One.', 'Two.', 'Three.', 'Four.'] };

describe('What the debugger sends', function () {
  this.timeout(120_000);
  const debug = useDebugger();

  it('stops every lane that goes another way in a restart', async () => {
    const prompts = ['Run read_file a', 'Last one.'];
    const plan = { api: 'chat', prompts, varies: true, beside: { system: 'Porters carry bags.', prompts } };
    const { client, model } = await debug(plan, { breakpoints: ['call 6'] });
    const { frames } = await client.stop();
    await client.hears(/(heard.*\n[^]*){3}/);
    await client.ask('restartFrame', { frameId: frames[0].id });
    const stops = [await client.stop(), await client.stop()];
    for (const { text } of stops) assert.match(text, /gone another way before call 6/);
    assert.equal(model.requests.length, 5);
  });

  it('says that tools run again also in a restart from the first call', async () => {
    const { client } = await debug(THREE, { breakpoints: ['call 1'] });
    await client.ask('restartFrame', { frameId: (await client.stop()).frames[0].id });
    await client.stop();
    assert.match(client.said, /tools do run again/);
  });

  it('takes a retry with a new clock for the paused call, and says that the program had hung up', async () => {
    const flag = join(tempDir(), 'flag');
    const command = program(`for (let done; !done; ) {
      const isPatient = process.getBuiltinModule('node:fs').existsSync(${JSON.stringify(flag)});
      if (isPatient) setTimeout(console.log, 500, 'patient');
      const text = 'It is ' + new Date().toISOString() + ', run ' + crypto.randomUUID();
      done = await ask([said(text)], isPatient ? undefined : AbortSignal.timeout(300)).catch(() => {});
    }`);
    const { client, model } = await debug({}, { launch: { command }, breakpoints: ['call 1'] });
    const stop = await client.stop();
    await stop.set(['Request', 'model'], 'gpt-4o-mini');
    await client.hears(/stopped waiting/);
    writeFileSync(flag, '');
    await client.hears(/patient/);
    await stop.go();
    await client.finish();
    assert.deepEqual(
      model.requests.map(({ view }) => view.model),
      ['gpt-4o-mini'],
    );
    assert.equal(client.said.match(/stopped waiting while call 1 was paused/g).length, 1);
  });

  it('makes a kept edit for its own agent alone', async () => {
    const command =
      program(`for (const name of ['Ann', 'Bob']) await ask([said('Be terse. Your customer: ' + name, 'system'), said('Hi from ' + name)]);
      await ask([said('Grade essays from 1 to 9.', 'system'), said('An essay.')]);`);
    const { client, model } = await debug({}, { launch: { command }, breakpoints: ['call 1'] });
    const stop = await client.stop();
    await stop.set(['Request', 'system'], 'Be warm. Your customer: Ann');
    await client.ask('agentXray.keepEdits', { threadId: stop.threadId });
    await stop.go();
    await client.finish();
    const systems = model.requests.map(({ view }) => view.system);
    assert.deepEqual(systems, [
      'Be warm. Your customer: Ann',
      'Be warm. Your customer: Bob',
      'Grade essays from 1 to 9.',
    ]);
  });

  it('brings a kept edit into a restart of a stored run, until it is ended, and compares from the call on', async () => {
    const { client: first } = await debug(THREE, { breakpoints: ['call 1'] });
    let stop = await first.stop();
    await stop.set(['Request', 'system'], (await stop.value('Request', 'system')).replace('kind', 'curt'));
    await stop.set(['Request', 'keep edits'], 'true');
    await stop.go();
    await first.finish();

    const { home } = first;
    const { client, model } = await debug(THREE, {
      home,
      launch: { restartFrom: { session: first.runs()[0].id, call: 3 } },
    });
    stop = await client.stop();
    await stop.set(['Request', 'keep earlier edits'], 'false');
    await stop.go();
    await client.finish();
    assert.deepEqual(
      model.requests.map(({ view }) => view.system.slice(-8)),
      ['Be curt.', 'Be kind.'],
    );
    const { stdout } = await runCli(['compare', ...client.runs().map(({ id }) => id)], { home });
    assert.match(stdout, /call 3/);
    assert.doesNotMatch(stdout, /call 1\b|no request in common/);

    const trace = join(home, 'trace.json');
    await runCli(['export', client.runs()[1].id, '--format', 'otlp', '--out', trace], { home });
    assert.equal(JSON.parse((await runCli(['spend', trace, '--json'], { home })).stdout).totals.calls, 2);
  });
});
