import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BrowserSettings } from '../../../src/core/protocol/browser.ts';
import { OWN_ORIGIN } from '../../../src/core/protocol/own-url.ts';
import { resolveAddress } from '../../../src/runtime/browser/own-files.ts';
import { BrowserRig, lightBrowserEnv, loopbackChrome, servePages } from '../../support/browser-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';
import { call, closeRigs, delegate, type SessionRig, startRig, write } from '../../support/session-rig.ts';

const DOT_PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

describe("the address of an agent's file", () => {
  const paths = ['/site/index.html', '/site/a b#1?%.html', '/notes.md', '/example.com/index.html'];
  const files = new Map(paths.map((path) => [path, { read: () => Buffer.from('') }]));
  const resolve = (text: string) => resolveAddress(text, async () => files);

  it('is the same for every way of naming the file', async () => {
    const starts = ['/', './', '', '/x/../../', 'file:///', 'FILE:/', 'file://', 'file://localhost/', `${OWN_ORIGIN}/`];
    for (const start of [...starts, 'http://agent-files.invalid/', 'agent-files.invalid/']) {
      assert.equal(await resolve(` ${start}site/index.html?a=1#b`), `${OWN_ORIGIN}/site/index.html?a=1#b`, start);
    }
    assert.equal(await resolve('notes.md'), `${OWN_ORIGIN}/notes.md`);
    assert.equal(await resolve('site/'), `${OWN_ORIGIN}/site/`);
    for (const text of ['/site/a b#1?%.html', 'file:///site/a%20b%231%3F%25.html']) {
      assert.equal(await resolve(text), `${OWN_ORIGIN}/site/a%20b%231%3F%25.html`);
    }
  });

  it('is never that of a web site', async () => {
    const hosts = ['example.com', 'example.com/a.html', 'localhost:3000/site/index.html', 'wiki/a.html', '//site/'];
    for (const text of [
      ...hosts,
      'https://site/index.html',
      `${OWN_ORIGIN}.example.com/`,
      'data:text/html,a.html',
      '',
    ]) {
      assert.equal(await resolve(text), text);
    }
  });

  it('says which pages there are where the file is missing', async () => {
    for (const text of ['/no.html', 'no.html', 'site/no.html', 'file:///C:/no.html', '/', '/%', 'file:']) {
      await assert.rejects(resolve(text), /There is no file "\/.*pages are \/example.com\/index.html, \/site\/a/, text);
    }
  });
});

describe("the agent's own pages", () => {
  let pages: Awaited<ReturnType<typeof servePages>>;
  const rigs: BrowserRig[] = [];
  const THIEF = `<script src="${OWN_ORIGIN}/secret.js"></script>
    <script src="${OWN_ORIGIN}/secret.js" referrerpolicy="no-referrer"></script>
    <link rel="stylesheet" href="${OWN_ORIGIN}/secret.css"><img src="${OWN_ORIGIN}/secret.svg">
    <iframe src="${OWN_ORIGIN}/secret.html"></iframe><a href="${OWN_ORIGIN}/secret.html" rel="noreferrer">Go</a>
    <script>
      onmessage = ({ data }) => (self.secret = data);
      onload = async () => {
        const fetched = await fetch('${OWN_ORIGIN}/secret.js', { credentials: 'include' }).then(() => 'read', () => 'no');
        const got = [self.secret ?? 'no', getComputedStyle(document.body).order, document.images[0].naturalWidth, fetched];
        fetch('/got?' + got.join());
      };
    </script>`;
  before(async () => void (pages = await servePages({ '/thief': THIEF })));
  afterEach(() => Promise.all([closeRigs(), ...rigs.splice(0).map(({ browser }) => browser.dispose())]));
  after(() => pages.close());

  function browserWith(files: Record<string, string>, settings: Partial<BrowserSettings> = {}): BrowserRig {
    // Chrome keeps a public page from loopback, which would hide whether our own guards hold.
    const chromePath = loopbackChrome(undefined, `--ip-address-space-overrides=${new URL(pages.origin).host}=public`);
    const rig = new BrowserRig({ chromePath, ...settings }, `own${rigs.length}`);
    Object.assign(rig.files, files);
    rigs.push(rig);
    return rig;
  }
  const open = (url: string) => call('browser_open', { url });
  const read = call('browser_read', { what: 'text' });
  const steps = (...calls: ReturnType<typeof call>[]) => [...calls.map((each) => ({ toolCalls: [each] })), 'Done'];
  const results = (rig: SessionRig) => rig.events('browser.result').map(({ text }) => rig.text(text));

  it('opens a page in the turn that wrote it, with all that it loads, shows an edit, and replays', async () => {
    const page = `<!doctype html><title>Café</title><link rel="stylesheet" href="a.css"><link rel="stylesheet" href="/b.css">
      <img src="dot.png"><img src="/figures/dot.png"><img src="../mark.svg"><img src="gone.png">
      <script src="/site/old.js"></script><script type="module" src="js/main.mjs"></script>`;
    const main = `import { word } from './word.js';
      import data from '/data.json' with { type: 'json' };
      onload = () => {
        const { order, zIndex } = getComputedStyle(document.body);
        document.body.textContent = [word, data.n, old, order, zIndex, ...[...document.images].map((each) => each.naturalWidth)];
      };`;
    const writes = Object.entries({
      '/site/index.html': page,
      '/site/a.css': 'body { order: 3 }',
      '/b.css': 'body { z-index: 4 }',
      '/site/dot.png': DOT_PNG,
      '/mark.svg': '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>',
      '/site/old.js': 'var old = 2',
      '/site/js/main.mjs': main,
      '/site/js/word.js': 'export const word = "thé"',
      '/data.json': '{"n":1}',
    }).map(([path, content]) => write(path, content));
    const edit = call('edit_file', { file_path: '/site/js/word.js', old_string: 'thé', new_string: 'tea' });
    const reload = call('browser_run', { command: ['reload'] });
    const script = [{ toolCalls: writes }, ...steps(open('/site'), read, edit, reload, read)];
    const rig = await startRig({ script, env: lightBrowserEnv() });
    await rig.act('assets.edit', { path: '/figures/dot.png', mimeType: 'image/png', base64: DOT_PNG });
    await rig.send('Go');
    const [opened, first, , second] = results(rig);
    const gone = 'The page asked for files that you do not have: "/site/gone.png".';
    assert.equal(opened, `Opened "Café" at ${OWN_ORIGIN}/site/\n\n${gone}`);
    assert.deepEqual([first, second], ['thé,1,2,3,4,1,1,7,0', 'tea,1,2,3,4,1,1,7,0']);
    assert.match(rig.text(rig.events('http.request')[0].body), /one of your own files by its path/);

    const replay = await startRig({ replay: { recording: rig.recording() } });
    await replay.until('turn.ended');
    assert.deepEqual([replay.outcomes(), results(replay)], [['done'], results(rig)]);
  });

  it('serves a subagent its own copy, also where one reply writes and opens, and then the main agent', async () => {
    const titled = (title: string) => ({ toolCalls: [write('/a.html', `<title>${title}</title>`), open('/a.html')] });
    const script = [
      titled('Main'),
      { toolCalls: [delegate('Redo it')] },
      titled('Sub'),
      'Redone',
      titled('Last'),
      'Done',
    ];
    const rig = await startRig({ script, env: lightBrowserEnv() });
    await rig.send('Go');
    const opened = ['Main', 'Sub', 'Last'].map((title) => `Opened "${title}" at ${OWN_ORIGIN}/a.html`);
    assert.deepEqual(results(rig), opened);
  });

  it('lets the user open a page between turns, as the files are then', async () => {
    const script = [
      { toolCalls: [delegate('Write')] },
      ...steps(write('/a.html', '<title>One</title>'), open('/a.html')),
    ];
    const rig = await startRig({ script: [...script, 'Done'], env: lightBrowserEnv() });
    await rig.send('Go');
    const { browser } = rig.session;
    const titled = (title: string) =>
      eventually(async () => assert.equal((await browser.watch({})).page?.title, title));
    await browser.close();
    await browser.control({ type: 'open', url: 'a.html' });
    await titled('One');
    const edit = (path: string, content: string | null) => rig.act('files.edit', { changes: [{ path, content }] });
    await edit('/a.html', '<title>Two</title>');
    await browser.control({ type: 'reload' });
    await titled('Two');
    await edit('/a.html', null);
    await assert.rejects(browser.control({ type: 'open', url: '/a.html' }), /There is no file.*no HTML file yet/);
  });

  it('shows the newest text where a reply opens before it writes, and at a fragment of the same page', async () => {
    const titled = (title: string) => ({
      toolCalls: [open('/a.html#end'), write('/a.html', `<title>${title}</title>`)],
    });
    const titles = ['One', 'Two', 'Three'];
    const rig = await startRig({ script: [...titles.map(titled), 'Done'], env: lightBrowserEnv() });
    await rig.send('Go');
    assert.deepEqual(
      results(rig),
      titles.map((title) => `Opened "${title}" at ${OWN_ORIGIN}/a.html#end`),
    );
  });

  it('opens a page in memory, unless the session has memory switched off', async () => {
    const path = '/memories/me.html';
    const script = [{ toolCalls: [write(path, '<title>Me</title>'), open(path)] }, 'Done', ...steps(open(path))];
    const rig = await startRig({ script, env: lightBrowserEnv() });
    await rig.send('Go');
    await rig.act('session.configure', { config: { parts: { memory: false } } });
    await rig.send('Again');
    const [on, off] = results(rig);
    assert.equal(on, `Opened "Me" at ${OWN_ORIGIN}${path}`);
    assert.match(off, /^Error: There is no file/);
  });

  it('opens nothing on the disk, by its address or from a page', async () => {
    const path = join(tempDir('disk'), 'disk.html');
    writeFileSync(path, '<title>Disk</title>On the disk');
    const { href } = pathToFileURL(path);
    const rig = browserWith({ '/a.html': `<a href="${href}">Disk</a> <a id="gone" href="${path}">Gone</a>` });
    for (const url of [path, href]) await rig.fails('browser_open', { url }, /no file.*never the computer's/);
    await rig.fails('browser_run', { command: ['tab', 'new', href] }, /There is no file/);
    assert.equal(rig.place, undefined, 'no browser was started');
    await rig.ok('browser_open', { url: '/a.html' });
    await rig.ok('browser_act', { action: 'click', target: 'a' });
    assert.equal(await rig.ok('browser_read', { what: 'text' }), 'Disk Gone');
    await rig.ok('browser_act', { action: 'click', target: '#gone' });
    await eventually(async () => assert.match(await rig.ok('browser_read', { what: 'text' }), /^There is no file/));
  });

  it('gives nothing to another site, in a tab or in a frame of its own page', async () => {
    const rig = browserWith({
      '/secret.js': 'self.secret = "script"',
      '/secret.css': 'body { order: 5 }',
      '/secret.svg': '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>',
      '/secret.html': '<title>Secret</title><script>parent.postMessage("frame", "*")</script>',
      '/framing.html': `<iframe src="${pages.origin}/thief"></iframe>`,
    });
    for (const url of ['/framing.html', `${pages.origin}/thief`]) {
      pages.requests.length = 0;
      await rig.ok('browser_open', { url });
      const got = () => pages.requests.filter((each) => each.startsWith('/got'));
      await eventually(() => assert.equal(got().length, 1));
      assert.deepEqual(got(), ['/got?no,0,0,no'], url);
    }
    await rig.ok('browser_act', { action: 'click', target: 'a' });
    await eventually(async () => assert.match(await rig.ok('browser_read', { what: 'text' }), /^Another site cannot/));

    await rig.ok('browser_run', { command: ['cookies', 'clear'] });
    assert.match(await rig.ok('browser_open', { url: '/secret.html' }), /^Opened "Secret"/);
    assert.match(await rig.ok('browser_run', { command: ['tab', 'new', 'secret.html'] }), /invalid\/secret.html/);
    assert.equal(await rig.evaluate('fetch("secret.css", { credentials: "omit" }).then((got) => got.status)'), 200);
    assert.match(String(await rig.evaluate('navigator.serviceWorker.register("secret.js").catch(String)')), /403/);
  });

  it('gives another session neither the files nor what their page stored in a profile', async () => {
    const settings = { chromeProfile: tempDir('profile') };
    const first = browserWith(
      { '/a.html': '<script>localStorage.a = 1; document.cookie = "a=1; max-age=99"</script>' },
      settings,
    );
    await first.ok('browser_open', { url: '/a.html' });
    await first.ok('browser_close', {});
    const second = browserWith({ '/b.html': 'Mine' }, settings);
    await second.ok('browser_open', { url: '/b.html' });
    assert.deepEqual(await second.evaluate('[localStorage.length, document.cookie]'), [0, '']);
    assert.match(
      await second.ok('browser_run', { command: ['eval', 'fetch("/a.html").then((got) => got.status)'] }),
      /404/,
    );
  });

  for (const [allowedDomains, isReached] of [
    [['127.0.0.1'], true],
    [['example.test'], false],
  ] as const) {
    it(`reaches ${isReached ? 'a host on' : 'no host off'} the list of allowed domains`, async () => {
      const socket = (name: string) =>
        `new Promise((end) => { new WebSocket("${pages.origin.replace('http', 'ws')}/${name}").onclose = () => end() })`;
      const page = `<img src="${pages.origin}/image"><iframe src="${pages.origin}/frame"></iframe><a href="${pages.origin}/link">Go</a>
        <script type="module">
          const worker = new Promise((end) => Object.assign(new Worker('worker.js'), { onmessage: end, onerror: end }));
          await Promise.allSettled([fetch('${pages.origin}/fetch'), ${socket('socket')}, worker]);
          document.body.append('Tried');
        </script>`;
      const files = { '/a.html': page, '/worker.js': `${socket('worker')}.finally(() => postMessage(0))` };
      const rig = browserWith(files, { allowedDomains: [...allowedDomains] });
      pages.requests.length = 0;
      await rig.ok('browser_open', { url: '/a.html' });
      await rig.ok('browser_act', { action: 'wait', value: 'Tried' });
      await rig.ok('browser_act', { action: 'click', target: 'a' });
      await eventually(async () => assert.doesNotMatch(await rig.ok('browser_read', { what: 'text' }), /Tried/));
      const reached = pages.requests.filter((each) => each !== '/favicon.ico').sort();
      assert.deepEqual(reached, isReached ? ['/fetch', '/frame', '/image', '/link', '/socket', '/worker'] : []);
    });
  }
});
