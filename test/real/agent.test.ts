/** The bundled agent on each real server, through the command line, with no key. */
import assert from 'node:assert/strict';
import { runCli, spawnCli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { tempDir } from '../support/home.ts';
import { CUES, hasBegun, PAGE, SLOW_MS } from './support/agent-cues.ts';
import { MODEL, type ModelServer, SERVERS, startModelServer } from './support/model-server.ts';
import { PLAIN_ANSWER } from './support/templates.ts';

/** One user's home, and one session in it. */
function userOf(server: ModelServer) {
  const context = { home: tempDir('home'), env: { OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_MODEL: MODEL } };
  const firstCall = server.calls().length;
  let sessionId: string;
  const cli = (...args: string[]) => runCli(args, context);
  const runArgs = (args: string[]) => ['run', ...args, ...(sessionId ? ['--session', sessionId] : [])];
  return {
    cli,
    served: () => server.calls().slice(firstCall),
    start: (...args: string[]) => spawnCli(runArgs(args), context),
    async run(code: number, ...args: string[]) {
      const result = await cli(...runArgs(args));
      assert.equal(result.code, code, result.stderr);
      sessionId = /^Session (\S+)/m.exec(result.stderr)[1];
      return result;
    },
    inspect: async () => JSON.parse((await cli('inspect', sessionId, '--json')).stdout).calls,
  };
}

/** Each call's usage is the server's, and its rows add up to that. */
async function assertCounts(user: ReturnType<typeof userOf>) {
  const calls = await user.inspect();
  const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);
  const stated = user.served().map((call) => [call.inputTokens, call.cachedTokens ?? 0, call.outputTokens]);
  assert.deepEqual(
    calls.map(({ usage }) => [usage?.input, usage?.cacheRead ?? 0, usage?.output]),
    stated,
  );
  assert.deepEqual(
    calls.map(({ rows, usage }) => [usage ? sum(rows, 'tokens') : undefined, sum(rows, 'cached')]),
    stated.map((counts) => counts.slice(0, 2)),
  );
  return calls;
}

for (const kind of SERVERS) {
  describe(`the bundled agent on ${kind}`, function () {
    this.timeout(SLOW_MS);
    let server: ModelServer;

    describe('with a window of 8k', () => {
      let user: ReturnType<typeof userOf>;
      before(async () => {
        server = await startModelServer(kind, { windowTokens: 8192, cues: CUES, namesToolsOnly: true });
        user = userOf(server);
      });
      after(() => server?.stop());

      it('calls a tool with its whole harness, and `inspect` has the server’s counts', async () => {
        const { stdout, stderr } = await user.run(0, 'Write a note.');
        assert.equal(stdout.trim(), PLAIN_ANSWER);
        assert.match(stderr, /write_file.*\/note\.md/);
        assert.match(stderr, /spending limit.*does not count calls to smollm2/);
        const [first, second] = await assertCounts(user);
        assert.deepEqual([first.toolCalls[0].name, first.cost, second.text], ['write_file', null, PLAIN_ANSWER]);
        assert.match(JSON.parse(user.served()[1].request).messages.at(-1).content, /\/note\.md/);
      });

      it('shows the server’s cached count in a second turn, where it gives one', async () => {
        await user.run(0, 'Thank you.');
        const { usage } = (await assertCounts(user)).at(-1);
        if (kind === 'llama.cpp') assert.ok(usage.cacheRead > usage.input * 0.9, JSON.stringify(usage));
        else assert.equal(user.served().at(-1).cachedTokens, undefined);
      });

      it('stops in mid-stream, frees the server, and goes on', async () => {
        const counting = user.start('Count.');
        await eventually(() => assert.ok(hasBegun(user.served()[3])), SLOW_MS);
        assert.equal((await counting.stop('SIGINT')).code, 130);
        await eventually(() => assert.ok(user.served()[3].isOver));
        await user.run(0, 'Enough.');
        const stopped = (await assertCounts(user))[3];
        assert.deepEqual([stopped.text !== '', stopped.usage], [true, null]);
      });
    });

    describe('with a window of 4k', () => {
      before(async () => {
        server = await startModelServer(kind, { windowTokens: 4096, cues: CUES });
      });
      after(() => server?.stop());

      it('says before sending that the whole harness does not fit, and how to raise it', async () => {
        const user = userOf(server);
        const { stderr } = await user.run(1, 'Hello.');
        assert.match(stderr, kind === 'ollama' ? /4,096.*OLLAMA_CONTEXT_LENGTH.*--lean/ : /4,096.*--ctx-size.*--lean/);
        assert.deepEqual(user.served(), []);
      });

      it('compacts with the lean harness and goes on, and the server never cuts or refuses a request', async () => {
        const user = userOf(server);
        for (let page = 1; page <= 3; page++) await user.run(0, `Page ${page}. ${PAGE}`, '--lean');
        await user.run(0, 'Thank you.');
        await assertCounts(user);
        const requests = user.served().map(({ request }) => JSON.parse(request));
        assert.ok(
          requests.some(({ tools }) => !tools),
          'No summary was asked for.',
        );
        assert.match(JSON.stringify(requests.at(-1).messages[1]), /has been summarized/);
        assert.deepEqual(new Set(user.served().map(({ status }) => status)), new Set([200]));
        assert.doesNotMatch(server.log(), /truncating input|truncated = 1/);
      });
    });
  });
}
