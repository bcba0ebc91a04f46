import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { checkBrowser } from '../../../src/runtime/browser/status.ts';
import { BrowserRig, chromePid, servePages } from '../../support/browser-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';

const LONG = Array.from({ length: 400 }, (_, line) => `<p>Line ${line} of a long page</p>`).join('');

describe('the browser tools, with the real CLI and Chromium', () => {
  let pages: Awaited<ReturnType<typeof servePages>>;
  let rig: BrowserRig;
  const others: BrowserRig[] = [];
  const another = (...args: ConstructorParameters<typeof BrowserRig>) =>
    others[others.push(new BrowserRig(...args)) - 1];
  const open = (path = '/') => rig.ok('browser_open', { url: pages.origin + path });
  const text = (selector?: string) => rig.ok('browser_read', { what: 'text', selector });

  before(async () => {
    pages = await servePages({ '/long': LONG });
    rig = new BrowserRig();
  });
  afterEach(async () => {
    Object.assign(rig.setup.settings, { timeoutMs: 60_000, maxOutputBytes: 32_768 });
    await Promise.all(others.splice(0).map(({ browser }) => browser.dispose()));
  });
  after(() => Promise.all([rig.browser.dispose(), pages.close()]));

  it('starts nothing until a page is opened, and then queues calls made at once', async () => {
    await rig.fails('browser_snapshot', {}, /No page is open/);
    assert.equal(await rig.ok('browser_close', {}), 'No browser was open.');
    assert.equal(rig.place, undefined);
    const results = await Promise.all([open('/a'), text(), open(), text('h1')]);
    assert.deepEqual(results.slice(1), ['You asked for /a', `Opened "Sign up" at ${pages.origin}/`, 'Sign up']);
    assert.ok(!existsSync(join(rig.place?.folder ?? '', 'xray-one.stream')), 'the stream is off');
  });

  it('fills, selects, hovers, scrolls, waits and presses', async () => {
    await open();
    const snapshot = await rig.ok('browser_snapshot', { interactiveOnly: true });
    const target = /textbox "Name" \[(@e\d+)\]/.exec(snapshot)?.[1];
    assert.ok(target, snapshot);
    await rig.ok('browser_act', { action: 'fill', target, value: 'Ada' });
    await rig.ok('browser_act', { action: 'select', target: '#plan', value: 'Team' });
    assert.equal(await rig.evaluate('plan.value'), 'Team');
    await rig.ok('browser_act', { action: 'hover', target: '#popup' });
    await rig.ok('browser_act', { action: 'wait', value: 'Hovered' });
    await rig.ok('browser_act', { action: 'scroll', value: 'down', amount: 300 });
    assert.equal(await rig.evaluate('scrollY'), 300);
    await rig.ok('browser_act', { action: 'scroll', target: '#end' });
    assert.ok(Number(await rig.evaluate('scrollY')) > 5000);
    await rig.ok('browser_act', { action: 'press', target: '#name', value: 'Enter' });
    await rig.ok('browser_act', { action: 'wait', value: 'name=Ada' });
    await rig.ok('browser_act', { action: 'wait', target: 'p' });
    await rig.fails('browser_act', { action: 'click', target }, /from before this page loaded/);
    await rig.fails('browser_act', { action: 'wait', target: '#never', amount: 500 }, /did not appear within 500 ms/);
  });

  it('does not pass on false successes', async () => {
    await open();
    await rig.fails('browser_act', { action: 'fill', target: '#count', value: 'x' }, /not a text field/);
    await rig.fails('browser_act', { action: 'scroll', value: 'sideways' }, /up, down/);
    assert.match(await rig.ok('browser_act', { action: 'click', target: 'input' }), /the first of 2 matches/);
  });

  it('keeps values that look like flags as text, and local files out of reach', async () => {
    await open();
    for (const value of ['--json', '-h', '--debug', '--session other', '"; echo 😀']) {
      await rig.ok('browser_act', { action: 'fill', target: '#name', value });
      assert.equal(await rig.evaluate('document.querySelector("#name").value'), value);
    }
    await rig.ok('browser_act', { action: 'select', target: '#plan', value: '--session' });
    assert.equal(await rig.evaluate('--clicks, plan.value'), '--session');
    const file = join(tempDir(), 'private.html');
    writeFileSync(file, 'Private');
    const url = pathToFileURL(file).href;
    await rig.fails('browser_open', { url }, /no file .* never the computer's/);
    await rig.fails('browser_run', { command: ['tab', 'new', url] }, /no file .* never the computer's/);
    await rig.fails('browser_run', { command: ['upload', '#name', file] }, /not allowed/);
    assert.equal(await text('h1'), 'Sign up');
  });

  it('reads the console and errors, and cuts a long text', async () => {
    await open();
    assert.match(await rig.ok('browser_read', { what: 'console' }), /\[warning\] careful/);
    assert.match(await rig.ok('browser_read', { what: 'errors' }), /ReferenceError: missing is not defined/);
    await open('/long');
    rig.setup.settings.maxOutputBytes = 1024;
    assert.match(await text(), /^Line 0 [^]*long page\n+\[Cut: the first \d+ of \d+ bytes/);
  });

  it('takes screenshots within the size limit, and a small still of each result', async () => {
    await open('/long');
    const sizes: string[] = [];
    for (const args of [{}, { target: 'p' }, { fullPage: true }]) {
      const { text: said, image = new Uint8Array(), still } = await rig.call('browser_screenshot', args);
      assert.deepEqual([...image.subarray(0, 2)], [0xff, 0xd8], said);
      assert.ok(image.length <= 750_000 && Number((await still)?.length) <= 40_000);
      sizes.push(said);
    }
    assert.match(sizes[0], /1280 by 720/);
    assert.match(sizes[1], /by \d\d pixels/);
    assert.match(sizes[2], /640 by 2000 pixels\. It is cut to the top \d+%/);
  });

  it('reports a dialog, refuses at once what would hang on it, and answers it', async () => {
    await open();
    assert.match(await rig.ok('browser_act', { action: 'click', target: '#ask' }), /A prompt dialog asks "Who\?"/);
    await rig.fails('browser_screenshot', {}, /dialog is holding the page/);
    await rig.ok('browser_act', { action: 'accept_dialog', value: '--json' });
    assert.equal(await text('#out'), 'Answer: --json');
    await rig.ok('browser_act', { action: 'click', target: '#ask' });
    await rig.ok('browser_act', { action: 'dismiss_dialog' });
    assert.equal(await text('#out'), 'Answer: null');
  });

  it('runs commands for tabs, cookies, network and audits', async () => {
    await open();
    const run = (...command: string[]) => rig.call('browser_run', { command });
    await rig.ok('browser_act', { action: 'click', target: '#popup' });
    await eventually(async () => assert.equal((await run('get', 'title')).page?.title, 'Other'));
    await run('tab', 'close');
    assert.equal((await run('tab', 'new', `${pages.origin}/second`)).page?.url, `${pages.origin}/second`);
    assert.equal((await run('tab', 'close')).page?.title, 'Sign up');
    await run('cookies', 'set', 'flavour', 'oat');
    assert.match((await run('cookies')).text, /"value": "oat"/);
    await run('network', 'requests');
    await run('reload');
    assert.ok((await run('network', 'requests')).text.includes(pages.origin));
    assert.match((await run('a11y')).text, /html-has-lang/);
  });

  it('stays usable, on the same page, after a cancel and after a timeout', async () => {
    await open();
    await rig.ok('browser_act', { action: 'click', target: '#count' });
    const canceller = new AbortController();
    const hanging = rig.call('browser_open', { url: `${pages.origin}/hang` }, canceller.signal);
    await eventually(() => assert.ok(pages.requests.includes('/hang')));
    canceller.abort();
    await assert.rejects(hanging, { name: 'AbortError' });
    assert.equal(await text('#count'), 'Count 1');

    rig.setup.settings.timeoutMs = 1000;
    await rig.fails('browser_act', { action: 'wait', value: 'never', amount: 600_000 }, /stopped after 1000 ms/);
    await rig.fails('browser_run', { command: ['eval', 'for (;;);'] }, /stopped after 1000 ms/);
    rig.setup.settings.timeoutMs = 60_000;
    assert.equal(await text('#count'), 'Count 1');
  });

  it('gives a shell command that reaches the same page', async function () {
    if (process.platform === 'win32') this.skip();
    await open('/from-a-shell');
    const { verdict, shellCommand = '' } = await checkBrowser(rig.setup, rig.browser.shellCommand);
    assert.equal(verdict, 'works');
    const { stdout } = await execa('sh', ['-c', shellCommand], { env: rig.setup.env, extendEnv: false });
    assert.match(stdout, /You asked for \/from-a-shell/);
    assert.equal(await text(), 'You asked for /from-a-shell');
  });

  it('keeps two sessions apart, each with its own domains, and closes only its own', async () => {
    const second = another({ allowedDomains: ['127.0.0.1'] }, 'two');
    await Promise.all([open('/first'), second.ok('browser_open', { url: `${pages.origin}/second` })]);
    await rig.evaluate('document.cookie = "who=first"');
    assert.equal(await second.evaluate('document.cookie'), '');
    const elsewhere = `${pages.origin.replace('127.0.0.1', 'localhost')}/elsewhere`;
    await second.fails('browser_open', { url: elsewhere }, /not in the allowed domains/);
    assert.ok(!pages.requests.includes('/elsewhere'));

    const { folder = '' } = second.place ?? {};
    const pid = chromePid(folder);
    assert.equal(await second.ok('browser_close', {}), 'Closed the browser.');
    await eventually(() => assert.throws(() => process.kill(pid, 0)));
    assert.ok(!existsSync(folder));
    assert.equal(await text(), 'You asked for /first');
  });

  it('keeps a profile from one browser to the next', async () => {
    const keeper = another({ chromeProfile: tempDir('profile') }, 'keeper');
    await keeper.ok('browser_open', { url: pages.origin });
    await keeper.evaluate('document.cookie = "kept=yes; max-age=999"');
    await keeper.ok('browser_close', {});
    await keeper.ok('browser_open', { url: pages.origin });
    assert.equal(await keeper.evaluate('document.cookie'), 'kept=yes');
  });

  it('says that Chrome was killed, and starts another with the next page', async () => {
    await open();
    process.kill(chromePid(rig.place?.folder ?? ''), 'SIGKILL');
    await eventually(async () => assert.equal((await rig.browser.watch({})).phase, 'failed'));
    await rig.fails('browser_snapshot', {}, /Chrome has exited.*Open one first/);
    await open();
    assert.equal(await rig.evaluate('innerHeight'), 720);
  });

  it('closes under a command that hangs', async () => {
    const hanging = rig.fails('browser_open', { url: `${pages.origin}/hang` }, /The user closed the browser/);
    await eventually(() => assert.equal(pages.requests.filter((url) => url === '/hang').length, 2));
    assert.equal(await rig.browser.close(), true);
    await hanging;
    assert.ok(!existsSync(rig.place?.folder ?? ''));
  });

  it('says what to install or change when it cannot start', async () => {
    const url = pages.origin;
    const noCli = another({ executable: 'no-such-program' });
    await noCli.fails('browser_open', { url }, /"no-such-program" was not found.*npm install/);
    assert.equal((await checkBrowser(noCli.setup)).verdict, 'missing');

    const noChrome = another({ chromePath: join(tempDir(), 'no-chrome') });
    await noChrome.fails('browser_open', { url }, /Chrome did not start[^]*agent-browser install/);
    assert.ok(!existsSync(noChrome.place?.folder ?? ''));
    assert.equal((await checkBrowser(noChrome.setup)).verdict, 'broken');

    const both = another({ chromeProfile: tempDir(), allowedDomains: ['127.0.0.1'] });
    await both.fails('browser_open', { url }, /cannot be used together/);
    assert.equal((await checkBrowser(rig.setup)).verdict, 'works');
  });
});
