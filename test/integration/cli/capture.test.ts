import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { fileURLToPath } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { serveOnLoopback } from '../../../fixtures/loopback.ts';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { Defaults } from '../../../src/runtime/kernel/defaults.ts';
import { openStore, storeFile } from '../../../src/runtime/store/open-store.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { runCli, spawnCli } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { everythingIn, exchangesOf } from '../../support/traffic.ts';

const CLIENTS = [process.execPath, fileURLToPath(import.meta.resolve('./sdk-clients.ts'))];
const KEYS = { OPENAI_API_KEY: 'sk-PLANTED-1', ANTHROPIC_API_KEY: 'sk-PLANTED-2', GEMINI_API_KEY: 'AI-PLANTED-3' };
const script = (source) => [process.execPath, '--input-type=module', '-e', source];
const CALL = `console.log((await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
  method: 'POST', body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'Hi' }] }),
})).json()).choices[0].message.content);`;

async function answerAsGemini(request, response) {
  const part = (text) => ({ candidates: [{ content: { role: 'model', parts: [{ text }] } }] });
  const last = (text) => ({
    candidates: [{ ...part(text).candidates[0], finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: 1000, candidatesTokenCount: 100 },
  });
  const frames = [part('Hello, '), last('wörld.')].map((frame) => `data: ${JSON.stringify(frame)}\r\n\r\n`);
  const isStream = request.url.includes('alt=sse');
  response.writeHead(200, {
    'content-type': isStream ? 'text/event-stream' : 'application/json',
    'content-encoding': 'gzip',
  });
  response.end(gzipSync(isStream ? frames.join('') : JSON.stringify(last('Hello, wörld.'))));
}

function storedIn(home) {
  const store = openStore(home);
  try {
    return store.sessions.list().map((session) => {
      const events = store.log.read(session.id, 0);
      const log = { events, readBlob: (hash) => store.blobs.get(hash) };
      return { ...session, events, exchanges: exchangesOf(log), everything: everythingIn(log) };
    });
  } finally {
    store.dispose();
  }
}

describe('agent-xray capture and replay', () => {
  let model;
  let gemini;
  let upstreams;
  before(async () => {
    model = await startScriptedModel(() => ({ text: 'Hello, wörld.' }));
    gemini = await serveOnLoopback(answerAsGemini);
    upstreams = {
      OPENAI_BASE_URL: model.baseUrl,
      ANTHROPIC_BASE_URL: model.origin,
      GOOGLE_GEMINI_BASE_URL: gemini.origin,
    };
  });
  after(() => Promise.all([model.close(), gemini.close()]));
  const capture = (command, options = {}) => runCli(['capture', '--', ...command], { env: upstreams, ...options });

  it("sums up at the user's own prices, as the editor does", async () => {
    const home = tempDir();
    const store = openStore(home);
    new Defaults(store).setPrices({ 'gpt-4o': { input: 0, output: 0 } });
    store.dispose();
    const { stderr } = await capture(script(CALL), { home });
    assert.match(stderr, /gpt-4o: 1 call, .* out, \$0(\.0+)?\n/);
  });

  describe('with the official SDKs', () => {
    const home = tempDir();
    const out = join(tempDir(), 'run.xray');
    let direct;
    let captured;
    before(async () => {
      const env = scrubbedEnv(undefined, { ...KEYS, ...upstreams });
      direct = await execa(CLIENTS[0], CLIENTS.slice(1), { env, extendEnv: false, stripFinalNewline: false });
      const flags = [`openai=${model.baseUrl}`, `anthropic=${model.origin}`, `gemini=${gemini.origin}`];
      const options = [...flags.flatMap((flag) => ['--upstream', flag]), '--out', out];
      captured = await runCli(['capture', ...options, '--', ...CLIENTS], { env: KEYS, home });
    });

    it('gives them the same results through the proxy as without it', () => {
      assert.match(direct.stdout, /Hello, wörld/);
      assert.deepEqual([captured.code, captured.stdout], [0, direct.stdout], captured.stderr);
    });

    it('records and stores every call', async () => {
      const log = await importFile(out);
      const texts = SessionIndex.of(log).calls.map((call) => call.response.text);
      assert.deepEqual(texts, Array(8).fill('Hello, wörld.'));
      const [session] = storedIn(home);
      assert.deepEqual([session.source, session.title, session.events], ['capture', log.title, log.events]);
      assert.match(captured.stderr, new RegExp(`agent-xray inspect ${session.id}`));
    });

    it('ends with the bill', () => {
      // Twice 1,000 tokens at $0.30 a million and 100 at $2.50.
      assert.match(captured.stderr, /gemini-2\.5-flash: 2 calls, 2,000 tokens in, 200 out, \$0\.0011\n/);
      assert.match(captured.stderr, /Total: 8 calls/);
    });

    it('leaves their keys nowhere', () => {
      const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
      const stored = files.map((file) => readFileSync(join(file.parentPath, file.name)));
      for (const kept of [...stored, storedIn(home)[0].everything, gunzipSync(readFileSync(out)), captured.stderr]) {
        assert.ok(!kept.includes('PLANTED'));
      }
    });

    it('replays to the same results with no key, no upstream call and nothing stored', async () => {
      const before = model.requests.length;
      const emptyHome = tempDir();
      const replayed = await runCli(['replay', out, '--', ...CLIENTS], { env: upstreams, home: emptyHome });
      assert.deepEqual([replayed.code, replayed.stdout], [0, direct.stdout], replayed.stderr);
      assert.match(replayed.stderr, /Answered 8 requests from the recording\./);
      assert.deepEqual([model.requests.length, readdirSync(emptyHome)], [before, []]);
    });

    it('names the nearest request and the first difference on a miss', async () => {
      const { code, stderr } = await runCli(['replay', out, '--', ...CLIENTS, 'Say goodbye.']);
      assert.equal(code, 1);
      assert.match(stderr, /nearest is call 1 .*messages\[0\]\.content: recorded "Say hello\.", sent "Say goodbye\."/);
      assert.match(stderr, /^\+ +"content": "Say goodbye\."/m);
    });
  });

  it('exits as the command does, leaves it the terminal, and says what to check when no call arrived', async () => {
    const home = tempDir();
    const result = await capture(script('process.stdin.pipe(process.stdout); process.exitCode = 7'), {
      input: 'in',
      home,
    });
    assert.deepEqual([result.code, result.stdout, readdirSync(home)], [7, 'in', []]);
    assert.match(result.stderr, /No model call arrived[^]*OPENAI_BASE_URL/);
  });

  it('shows a call in the store while the command still runs, and passes on a signal', async function () {
    if (process.platform === 'win32') this.skip();
    const home = tempDir();
    const cli = spawnCli(['capture', '--', ...script(`${CALL} process.stdin.resume()`)], { env: upstreams, home });
    await eventually(() => assert.equal(storedIn(home)[0].exchanges[0].outcome, 'complete'));
    const { code, stderr } = await cli.stop('SIGTERM');
    assert.equal(code, 143);
    assert.match(stderr, /gpt-4o.*: 1 call, /);
  });

  it('serves the command while the store is locked, and catches up afterwards', async () => {
    const home = tempDir();
    openStore(home).dispose();
    const locker = new DatabaseSync(storeFile(home));
    locker.exec('BEGIN IMMEDIATE');
    const source = `${CALL} await new Promise((go) => setTimeout(go, 1000)); ${CALL} console.log('done')`;
    const cli = spawnCli(['capture', '--', ...script(source)], { env: upstreams, home });
    await cli.waitFor(/done/);
    locker.close();
    assert.doesNotMatch((await cli.exited).stderr, /gap/);
    assert.equal(storedIn(home)[0].exchanges.length, 2);
  });

  it('serves the command when the store is damaged, and reports the gap', async () => {
    const home = tempDir();
    writeFileSync(storeFile(home), 'not a database, and long enough to have a header');
    const { code, stdout, stderr } = await capture(script(CALL), { home });
    assert.deepEqual([code, stdout], [0, 'Hello, wörld.\n']);
    assert.match(stderr, /There is a gap: the session was not stored\. .*damaged/);
  });

  it('keeps the command line, which may hold a key, out of the session', async () => {
    const home = tempDir();
    await capture([...script(CALL), '--', '--api-key', 'PLANTED'], { home });
    const [{ title, everything }] = storedIn(home);
    assert.doesNotMatch(title + everything, /PLANTED/);
  });

  const ran = script("console.log('ran')");
  const mistakes = {
    'an unknown provider': [['capture', '--upstream', 'acme=http://127.0.0.1:1', '--', ...ran], /one of openai/],
    'an upstream that is no URL': [['capture', '--upstream', 'openai=here', '--', ...ran], /must be a URL/],
    'a recording that cannot be written': [['capture', '--out', 'no/such/x.xray', '--', ...ran], /Cannot write/],
    'no command': [['capture'], /missing required argument/],
    'a missing recording': [['replay', 'absent.xray', '--', ...ran], /no such file/],
  };
  // Windows leaves an unknown command to its shell, which says so itself.
  if (process.platform !== 'win32') mistakes['a missing program'] = [['capture', '--', './absent'], /no such program/];
  for (const [name, [args, message]] of Object.entries(mistakes)) {
    it(`exits 2 with one line, and runs nothing, for ${name}`, async () => {
      const { code, stdout, stderr } = await runCli(args, { env: upstreams });
      assert.deepEqual([code, stdout, stderr.trimEnd().split('\n').length], [2, '', 1], stderr);
      assert.match(stderr, message);
    });
  }
});
