import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeRecording } from '../../../src/core/log/recording.ts';
import { installDir } from '../../../src/runtime/paths.ts';
import { Memory } from '../../../src/runtime/store/memory.ts';
import { KERNEL_SCOPE } from '../../../src/runtime/store/store.ts';
import { runCli } from '../../support/cli.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { tempDir } from '../../support/home.ts';
import { closeRigs, startRig, write } from '../../support/session-rig.ts';

/** pdf.js tells by these whether it runs in Node. */
const AS_DESKTOP_EDITOR = `Object.defineProperty(globalThis, 'navigator', { get() {} });
  process.versions.electron = '37.0.0';
  process.type = 'utility';
  process.defaultApp = true;`;

/** An environment in which Node runs `prelude`, and leaves a mark when it opens any client socket. */
function watchSockets(prelude = '') {
  const folder = tempDir('watch');
  const [preload, mark] = [join(folder, 'watch.cjs'), join(folder, 'opened')];
  const onSocket = `() => require('node:fs').writeFileSync(${JSON.stringify(mark)}, '')`;
  writeFileSync(preload, `${prelude} require('node:diagnostics_channel').subscribe('net.client.socket', ${onSocket});`);
  return { env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` }, wasOpened: () => existsSync(mark) };
}

/** Every file that a recording ends with: texts as they are, and the rest by hash. */
function filesOf(path) {
  const { events, readBlob } = decodeRecording(readFileSync(path));
  const files = {};
  for (const event of events) {
    if (event.kind === 'asset.stored' || event.kind === 'memory.changed') files[event.path] = event.content?.hash;
    if (event.kind !== 'graph.update' || event.lane !== 'main' || !event.keys.includes('files')) continue;
    const written = JSON.parse(Buffer.from(readBlob(event.update.hash))).files;
    for (const [name, file] of Object.entries(written)) files[name] = file?.content;
  }
  return files;
}

describe('agent-xray demo', () => {
  const file = join(tempDir('out'), 'demo.xray');
  const home = tempDir('home');

  async function demo(args, { home, env, prelude } = {}) {
    const sockets = watchSockets(prelude);
    const { code, stdout, stderr } = await runCli(['demo', ...args], { home, env: { ...env, ...sockets.env } });
    assert.equal(code, 0, stderr);
    assert.ok(!sockets.wasOpened());
    assert.match(stderr, /scripted/);
    assert.match(stdout, /forget its transcript and keep its notes/);
    return stdout + stderr;
  }

  async function replayed(options) {
    const out = join(tempDir('out'), 'again.xray');
    await demo(['--from', file, '--out', out], options);
    return filesOf(out);
  }

  let printed;
  before(async () => {
    printed = await demo(['--out', file]);
  });
  afterEach(closeRigs);

  it('writes a recording that inspect takes apart, with every call priced and closely estimated', async () => {
    const { calls } = JSON.parse((await callCli(['inspect', file, '--json'])).stdout);
    const sum = (items, pick) => items.reduce((total, item) => total + pick(item), 0);
    assert.ok(calls.length >= 25);
    for (const { usage, rows, cost, estimate } of calls) {
      assert.equal(
        sum(rows, ({ tokens }) => tokens),
        usage.input,
      );
      assert.ok(cost > 0);
      assert.ok(Math.abs(estimate / usage.input - 1) < 0.05, `${estimate} for ${usage.input}`);
    }
    assert.equal(calls[0].usage.cacheRead, 0);
    assert.ok(sum(calls, ({ usage }) => usage.cacheRead) > sum(calls, ({ usage }) => usage.input) / 2);
    assert.ok(calls.some(({ usage }) => usage.reasoning > 0));
  });

  it('counts the calls of its turns as inspect does, and the image apart', async () => {
    const { calls } = JSON.parse((await callCli(['inspect', file, '--json'])).stdout);
    const [first, second] = [...printed.matchAll(/^(\d+) calls( and 1 image)? · /gm)];
    assert.deepEqual([Number(first[1]) + Number(second[1]), first[2]], [calls.length, ' and 1 image']);
  });

  it('replays to the same files in an empty home, reading its PDF where Node looks as in a desktop editor', async () => {
    assert.match(filesOf(file)['/review.md'], /## References/);
    assert.deepEqual(await replayed({ home, prelude: AS_DESKTOP_EDITOR }), filesOf(file));
  });

  it("replays to the same files again once that home is well used, and leaves the user's memory alone", async () => {
    const skill = '---\nname: literature-review\ndescription: Reviews in verse.\n---\nRhyme.';
    const toolCalls = [
      write('/memories/preferences.md', 'Be terse.'),
      write('/skills/literature-review/SKILL.md', skill),
    ];
    const rig = await startRig({
      home,
      script: [{ toolCalls }, 'Saved.', 'Hello.'],
      connection: { api: 'openai-chat' },
    });
    await rig.send('Remember this.');
    const act = (name, params) => rig.kernel.actions[name](params, rig.caller());
    const { name } = await act('plugin.install', { source: join(installDir(), 'media', 'example-plugin') });
    await act('plugin.enable', { name, enabled: true });

    const sockets = watchSockets();
    assert.equal((await runCli(['run', 'Hello'], { home, env: sockets.env })).code, 0);
    assert.ok(sockets.wasOpened(), 'The watch sees a real call.');

    const config = { instructions: 'Be odd.', parts: { plan: false }, policy: { '*': 'deny' }, compactAtTokens: 2000 };
    await act('defaults.set', { config });
    const memory = () => new Memory(rig.store, KERNEL_SCOPE).files();
    const before = { memory: memory(), requests: rig.model.requests.length };
    assert.equal(before.memory[0].content, 'Be terse.');

    const env = { TZ: 'Pacific/Kiritimati', LANG: 'tr_TR.UTF-8', OPENAI_BASE_URL: rig.model.baseUrl };
    assert.deepEqual(await replayed({ home, env }), filesOf(file));
    assert.deepEqual({ memory: memory(), requests: rig.model.requests.length }, before);
  });
});
