import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { importSession } from '../../../src/runtime/daemon/transfers.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { encodeHar } from '../../../src/export/har.ts';
import { ClaudeLog } from '../../support/agent-logs.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { runCli } from '../../support/cli.ts';
import { closeDaemons, startHome } from '../../support/daemon-rig.ts';
import { tempDir } from '../../support/home.ts';
import { startReceiver } from '../../support/otlp-receiver.ts';
import { chatAnswer, chatRequest, WireLog } from '../../support/wire-log.ts';

const COMMANDS = (name: string) => [
  ['inspect', name, '--json'],
  ['show', name, '1', '--json'],
  ['why', name, 'Hello', '--json'],
  ['whatif', name, '--json'],
  ['compare', name, name, '--json'],
  ['check', name, '--baseline', name, '--max-increase', '0', '--json'],
  ['spend', name, '--json'],
  ['export', name, '--format', 'csv'],
];

describe('naming a run on the command line', function () {
  this.timeout(60_000);
  const [home, cwd] = [tempDir('home'), tempDir()];
  const cli = (...args) => callCli(args, { home, cwd });
  const request = chatRequest(undefined, 'gpt-4o');
  const save = (name: string, input: number) =>
    writeFileSync(
      join(cwd, name),
      encodeHar(new WireLog().exchange({ request, response: chatAnswer({ model: 'gpt-4o', input }) })),
    );
  let logId;

  before(async () => {
    const store = openStore(home);
    for (const [sessionId, input] of [
      ['abc111111111', 11],
      ['abc222222222', 22],
    ] as const) {
      save(`${input}.har`, input);
      await importSession(store, { sessionId, path: join(cwd, `${input}.har`) });
    }
    store.dispose();
    new ClaudeLog().prompt('Hello').answer('Hi').save(join(cwd, 'log.jsonl'));
    logId = JSON.parse((await cli('spend', 'log.jsonl', '--by', 'session', '--json')).stdout).groups[0].id;
  });
  afterEach(closeDaemons);

  it('takes the start of a session’s or a log’s id in every command', async () => {
    for (const [id, start] of [
      ['abc222222222', 'abc2'],
      [logId, logId.slice(0, 6)],
    ]) {
      for (const [at, args] of COMMANDS(start).entries()) {
        const short = await cli(...args);
        assert.equal(short.code, 0, short.stderr);
        assert.deepEqual(short, await cli(...COMMANDS(id)[at]));
      }
    }
  });

  it('lists the candidates where it starts several', async () => {
    for (const args of [...COMMANDS('abc'), ['replay', 'abc', '--', 'node'], ['chat', '--session', 'abc']]) {
      const { code, stdout, stderr } = await cli(...args);
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, /^agent-xray: "abc" is ambiguous.*abc222222222 \(22\.har\), abc111111111 \(11\.har\)\.\n$/);
    }
  });

  it('prefers a file of that name', async () => {
    save('abc1', 33);
    for (const command of ['inspect', 'spend'])
      assert.equal(JSON.parse((await cli(command, 'abc1', '--json')).stdout).totals.input, 33);
    assert.match((await cli('export', 'abc1', '--format', 'csv')).stdout, /,33,/);
    assert.equal(JSON.parse((await cli('inspect', 'abc11', '--json')).stdout).totals.input, 11);
  });

  it('exports a file with no store, and sends one to a collector', async () => {
    assert.equal((await callCli(['export', '22.har', '--out', '22.xray'], { cwd })).code, 0);
    assert.equal(JSON.parse((await cli('inspect', '22.xray', '--json')).stdout).totals.input, 22);
    const collector = await startReceiver();
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.origin, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' };
    const { code, stderr } = await runCli(['export', '22.har', '--format', 'otlp'], { cwd, env }).finally(() =>
      collector.close(),
    );
    assert.equal(code, 0, stderr);
    assert.ok(collector.spans().some(({ name }) => name.includes('gpt-4o')));
  });

  it('replays a stored session', async () => {
    const program = `fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: process.argv[1] })
      .then((response) => response.json()).then(({ usage }) => console.log(usage.prompt_tokens))`;
    const { stdout } = await runCli(['replay', 'abc2', '--', 'node', '-e', program, JSON.stringify(request)], { home });
    assert.equal(stdout, '22\n');
  });

  it('goes on with a session, and does not import one again', async () => {
    const started = await startHome(() => 'Noon.');
    const { stderr, code } = await runCli(['run', 'When?', '--session', started.sessionId.slice(0, 4)], {
      home: started.home,
    });
    assert.deepEqual([code, stderr.includes(`Session ${started.sessionId}`)], [0, true]);
    assert.match((await cli('import', 'abc2')).stderr, /abc222222222 is stored already/);
  });
});
