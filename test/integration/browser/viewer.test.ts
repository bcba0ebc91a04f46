import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { BrowserRig, browserEnv, chromePid, click, keys, SPOTS, servePages } from '../../support/browser-rig.ts';
import { closeDaemons, joinHome, startHome, turnEnded } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';

const PASSWORD = 'zebra quartz&9';
const TRICKY = `<title>Tricky</title><style>input, iframe, div { position: absolute; left: 100px; width: 300px; height: 40px }</style>
<input style="top: 100px" type="password" aria-label="Key" oninput="this.type = 'text'">
<div style="top: 160px" id="host"></div>
<script>host.attachShadow({ mode: 'closed' }).innerHTML = '<input type="password" style="width: 300px; height: 40px">'</script>`;

describe('a viewer of the browser', () => {
  let pages: Awaited<ReturnType<typeof servePages>>;
  before(async () => void (pages = await servePages({ '/tricky': TRICKY })));
  after(() => pages.close());

  describe('in the daemon that runs it', () => {
    let rig: BrowserRig;
    const streamFile = () => join(rig.place?.folder ?? '', 'xray-one.stream');
    const frameOf = (width: number) =>
      eventually(async () => {
        const { frame } = await rig.browser.watch({});
        assert.equal(frame?.width, width);
        return frame;
      });
    const open = (path = '/') => rig.ok('browser_open', { url: pages.origin + path });
    before(() => void (rig = new BrowserRig()));
    after(() => rig.browser.dispose());

    it('starts no browser, and has the stream on only while it watches', async () => {
      assert.equal((await rig.browser.watch({})).phase, 'none');
      assert.equal(rig.place, undefined);
      await open();
      assert.equal((await frameOf(1280))?.height, 720);
      assert.ok(existsSync(streamFile()));
      await eventually(() => assert.ok(!existsSync(streamFile())));
    });

    it('gets a dropped stream back', async () => {
      const before = await frameOf(1280);
      await execa('sh', ['-c', `${rig.browser.shellCommand?.replace(/snapshot$/, 'stream disable')}`], {
        env: rig.setup.env,
      });
      await eventually(async () => assert.match((await rig.browser.watch({})).problem ?? '', /dropped/));
      await eventually(async () => {
        const { problem, frame } = await rig.browser.watch({ frameId: before?.id });
        assert.ok(frame && !problem);
      });
    });

    it('clicks, types, pastes and scrolls, and the agent is told once', async () => {
      await open();
      const typing = [...keys('A', 'x', 'Backspace'), { type: 'text', text: 'da 😀' } as const];
      const wheel = { type: 'wheel', x: 600, y: 300, deltaX: 0, deltaY: 200, modifiers: 0 } as const;
      await rig.browser.input([...click(SPOTS.count), ...click(SPOTS.name), ...typing, wheel, wheel]);
      const told = [
        'Since your last browser call, the user:',
        '- clicked button "Count 0" at (250, 360)',
        '- clicked field "Name" at (250, 120)',
        '- typed "Ax" into field "Name"',
        '- pressed Backspace',
        '- typed "da 😀" into field "Name"',
        '- scrolled down',
      ];
      const result = await rig.ok('browser_read', { what: 'text', selector: '#count' });
      assert.ok(result.startsWith(told.join('\n')), result);
      assert.match(result, /references may be stale.*\n\nCount 1$/);
      assert.equal(await rig.evaluate('document.querySelector("#name").value'), 'Ada 😀');
      await eventually(async () => assert.equal(await rig.evaluate('scrollY'), 400));
      assert.equal(await rig.ok('browser_read', { what: 'text', selector: 'h1' }), 'Sign up');
    });

    it('keeps the keys of a password that is shown, or that is in a closed shadow root', async () => {
      await open('/tricky');
      rig.userActions.length = 0;
      await rig.browser.input([
        ...click(SPOTS.name),
        ...keys('q', 'w', 'x', 'z'),
        ...click(SPOTS.secret),
        ...keys('j', 'k', 'v', 'b'),
      ]);
      const result = await rig.ok('browser_snapshot', {});
      assert.match(result, /textbox "Key".*\[password\]/);
      assert.doesNotMatch(result, /qw|xz|jk|vb/);
      const { text, image, still } = await rig.call('browser_screenshot', {});
      assert.match(text, /shows a password/);
      assert.deepEqual([image, await still], [undefined, undefined]);
      await open();
      assert.ok(await (await rig.call('browser_screenshot', {})).still);
      assert.deepEqual(
        rig.userActions.filter((text) => text.startsWith('typed')),
        ['typed into password field "Key" (not recorded)', 'typed into div (not recorded)'],
      );
    });

    it('answers a dialog, and moves through the history', async () => {
      await open();
      await rig.browser.input(click(SPOTS.ask));
      assert.deepEqual((await rig.browser.watch({})).page?.dialog, { type: 'prompt', message: 'Who?' });
      await rig.browser.control({ type: 'dialog', accept: true, text: 'Me' });
      assert.match(
        await rig.ok('browser_read', { what: 'text', selector: '#out' }),
        /accepted the dialog[^]*Answer: Me$/,
      );
      await rig.browser.control({ type: 'open', url: `${pages.origin}/next` });
      await rig.browser.control({ type: 'back' });
      const { title, canGoForward } = (await rig.browser.watch({})).page ?? {};
      assert.deepEqual([title, canGoForward], ['Sign up', true]);
    });

    it('lands on the right pixel at each size, also where a phone zooms out', async () => {
      for (const [size, width] of [
        ['desktop', 1920],
        ['phone', 390],
      ] as const) {
        await rig.browser.control({ type: 'resize', size });
        await frameOf(width);
        await rig.browser.input(click({ x: width - 20, y: 77 }));
        assert.equal(await rig.evaluate('document.body.dataset.at'), `${width - 20},77`);
      }
      await rig.ok('browser_run', { command: ['set', 'device', 'iPhone 12'] });
      await open();
      const scale = Number(await rig.evaluate('visualViewport.scale'));
      assert.ok(scale < 0.5);
      await eventually(async () => {
        await rig.browser.watch({});
        await rig.browser.input(click({ x: 250 * scale, y: 360 * scale }));
        assert.notEqual(await rig.evaluate('count.textContent'), 'Count 0');
      });
    });

    it("knows the page's size when it comes back after the stream was off", async () => {
      for (const [command, width, height] of [
        [['set', 'viewport', '500', '600'], 500, 600],
        [['set', 'device', 'iPhone 12'], 390, 844],
      ] as const) {
        await rig.ok('browser_run', { command: [...command] });
        await eventually(() => assert.ok(!existsSync(streamFile())));
        assert.equal((await frameOf(width))?.height, height);
      }
      await rig.browser.control({ type: 'resize', size: 'laptop' });
      assert.equal((await frameOf(1280))?.height, 720);
    });
  });

  describe('in another daemon', () => {
    afterEach(closeDaemons);

    async function startTwo() {
      const tools: Record<string, object> = {
        Open: { name: 'browser_open', args: { url: pages.origin } },
        Read: { name: 'browser_read', args: { what: 'text' } },
      };
      const script = ({ prompt, step }) => (step === 0 ? { toolCalls: [tools[prompt]] } : 'Done');
      const serve = await startHome(script as never, { name: 'serve', env: browserEnv() });
      const { client } = await joinHome(serve.home, 'window');
      const { sessionId } = serve;
      assert.equal((await client.act('browser.watch', { sessionId })).phase, 'none');
      await client.act('turn.send', { sessionId, text: 'Open' });
      await turnEnded(client, sessionId);
      const { shellCommand = '' } = await client.act('browser.status', { sessionId });
      const folder = dirname(/^sh (\S+)/.exec(shellCommand)?.[1] ?? '');
      return { ...serve, client, folder, pid: chromePid(folder) };
    }
    const ended = (pid: number) => eventually(() => assert.throws(() => process.kill(pid, 0)));

    it('reaches the page, and neither a frame nor a password is stored or sent', async () => {
      const { client, sessionId, home, model, daemon, pid } = await startTwo();
      const frame = await eventually(
        async () => (await client.act('browser.watch', { sessionId }, 'watching')).frame ?? assert.fail(),
      );
      const inputs = [...click(SPOTS.name), ...keys('A', 'Tab', ...PASSWORD.split(''), 'x', 'Backspace', 'Enter')];
      await client.act('browser.input', { sessionId, inputs }, 'typing');
      await eventually(() => assert.ok(pages.requests.includes('/done?name=A&secret=zebra+quartz%269')));
      await eventually(async () =>
        assert.equal((await client.act('browser.watch', { sessionId })).page?.title, 'Other'),
      );
      await client.act('browser.configure', { settings: { maxOutputBytes: 2000 } });
      await client.act('turn.send', { sessionId, text: 'Read' });
      await eventually(() => assert.equal(model.requests.length, 4));
      assert.match(
        model.requests[3].view?.results[0].text ?? '',
        /\(not recorded\)\n- pressed Enter[^]*secret=\[password\]$/,
      );
      await turnEnded(client, sessionId);

      await daemon.dispose();
      await ended(pid);
      const store = openStore(home);
      const events = JSON.stringify(store.log.read(sessionId, 0, 10_000));
      const blobs = [...events.matchAll(/"hash":"(\w{64})"/g)].map(([, hash]) => Buffer.from(store.blobs.get(hash)));
      assert.deepEqual([store.actions.get('watching'), store.actions.get('typing')], [undefined, undefined]);
      store.dispose();
      const files = readdirSync(home, { withFileTypes: true }).filter((entry) => entry.isFile());
      for (const bytes of [Buffer.from(events), ...blobs, ...files.map(({ name }) => readFileSync(join(home, name)))]) {
        assert.ok(
          !bytes.includes('quartz') && !bytes.includes(frame.jpeg) && !bytes.equals(Buffer.from(frame.jpeg, 'base64')),
        );
      }
    });

    it('closes the browser that a killed daemon left, when its session is deleted', async () => {
      const { home, client, sessionId } = await startHome([], { env: browserEnv() });
      const orphan = new BrowserRig({}, sessionId);
      try {
        await orphan.ok('browser_open', { url: pages.origin });
        const pid = chromePid(orphan.place?.folder ?? '');
        const store = openStore(home);
        store.values.set(sessionId, 'browser/place', orphan.place ?? null);
        store.dispose();
        await client.act('session.delete', { sessionId });
        await ended(pid);
      } finally {
        await orphan.browser.dispose();
      }
    });

    it('closes the browser with its session', async () => {
      const { client, sessionId, folder, pid } = await startTwo();
      await client.act('session.delete', { sessionId });
      await ended(pid);
      assert.ok(!existsSync(folder));
    });
  });
});
