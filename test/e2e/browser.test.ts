import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { OWN_ORIGIN } from '../../src/core/protocol/own-url.ts';
import { CLI_LAUNCHER, chromePid, loopbackChrome, SPOTS, servePages } from '../support/browser-rig.ts';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { seriousViolations } from '../support/panel-driver.ts';

const PASSWORD = 'zebra-quartz';
const OWN_PAGE =
  '<title>Draft</title><link rel="stylesheet" href="look.css"><h1>Draft</h1><p>Written by the agent.</p>';

describe('the Browser panel', () => {
  let editor, model, pages, chat, panel, folder;

  /** The model's reply at each step of 'Make a page' waits for its entry. */
  const holds = { 3: Promise.withResolvers<void>(), 4: Promise.withResolvers<void>() };

  function script({ prompt, step, results }) {
    const open = ['browser_open', { url: '/site/index.html' }];
    const rename = (old_string, new_string) => [
      'edit_file',
      { file_path: '/site/index.html', old_string, new_string, replace_all: true },
    ];
    const calls = {
      'Fill in the form': [
        ['browser_open', { url: pages.origin }],
        ['browser_act', { action: 'fill', target: '#name', value: 'Ada' }],
        ['browser_act', { action: 'select', target: '#plan', value: 'Team' }],
      ],
      'What now?': [['browser_read', { what: 'text' }]],
      'Make a page': [
        [
          'write_file',
          { file_path: '/site/look.css', content: 'body { font: 48px sans-serif; margin: 80px; background: #def }' },
        ],
        ['write_file', { file_path: '/site/index.html', content: OWN_PAGE }],
        open,
        ['browser_snapshot', {}],
        rename('Draft', 'Second'),
        open,
      ],
      'Finish it': [rename('Second', 'Final'), open],
    };
    const [name, args] = calls[prompt][step] ?? [];
    const hold = prompt === 'Make a page' ? holds[step]?.promise : undefined;
    if (name) return { toolCalls: [{ name, args }], hold };
    return `I was told:\n\n${results[0].text}${prompt === 'Finish it' ? '\n\nSee [the page](/site/index.html).' : ''}`;
  }

  before(async () => {
    [model, pages] = await Promise.all([startScriptedModel(script), servePages()]);
    editor = await startEditor({
      env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' },
      settings: { 'agentXray.browser.executable': CLI_LAUNCHER, 'agentXray.browser.chromePath': loopbackChrome() },
    });
    chat = await ChatView.open(editor);
    await chat.newSession();
  });
  after(async () => {
    // The test editor is killed, which would leave the browser to time out.
    await editor?.runCommand('Close the Session’s Browser').catch(() => {});
    await Promise.all([editor?.dispose(), model?.close(), pages?.close()]);
  });

  const inMode = (mode) => panel.locator(`.viewport[data-mode="${mode}"]`).waitFor();
  const inFeed = (text) => panel.getByRole('row').filter({ hasText: text }).first();
  const press = (name) => panel.getByRole('button', { name, exact: true }).click();
  const picture = () => panel.locator('.screen img').getAttribute('src');

  /** Clicks a pixel of the page, through the scaled picture. */
  async function clickPage({ x, y }, pageWidth = 1280) {
    const screen = panel.locator(`.screen[style*="--width: ${pageWidth}"]`);
    await screen.waitFor();
    const scale = (await screen.boundingBox()).width / pageWidth;
    await screen.click({ position: { x: x * scale, y: y * scale } });
  }

  it('starts no browser when it is opened', async () => {
    await chat.send('/browser');
    panel = await editor.webview('browser');
    await inMode('none');
    await editor.screenshot('browser-empty');
    await editor.runCommand('View: Close All Editors');
  });

  it('appears when the agent opens a page, and leaves the focus in the chat', async () => {
    await chat.ask('Fill in the form');
    panel = await editor.webview('browser');
    await panel.getByRole('heading', { name: 'Sign up' }).waitFor();
    assert.match(await inFeed('#name "Ada"').innerText(), /fill[^]*\d\s?m?s/);
    await chat.sees('fill · #name · Ada');
    await editor.page.keyboard.type('still here');
    assert.equal(await chat.composer.inputValue(), 'still here');
  });

  it('takes clicks, keys, Tab and a paste through the picture, and tells the agent', async () => {
    const { keyboard } = editor.page;
    const before = await picture();
    await clickPage(SPOTS.count);
    await inFeed('clicked button "Count 0"').waitFor();
    await eventually(async () => assert.notEqual(await picture(), before));
    await clickPage(SPOTS.name);
    await keyboard.type(' Love');
    await editor.page.evaluate(() => navigator.clipboard.writeText('lace'));
    await keyboard.press('ControlOrMeta+V');
    await keyboard.press('Tab');
    await keyboard.type(PASSWORD);
    await inFeed('password field "Password" (not recorded)').waitFor();
    await editor.screenshot('browser-live-dark');
    await keyboard.press('Enter');
    await eventually(() =>
      assert.ok(pages.requests.includes(`/done?name=Ada+Lovelace&secret=${PASSWORD}`), pages.requests.join()),
    );
    await panel.getByRole('heading', { name: 'Other' }).waitFor();
    await keyboard.press('Escape');
    await panel.locator('.screen[data-inside="false"]').waitFor();

    await chat.ask('What now?');
    const { text } = model.requests.at(-1).view.results[0];
    assert.match(
      text,
      /^Since your last browser call, the user:\n- clicked button "Count 0" at \(2(49|50|51), 3(59|60|61)\)/,
    );
    assert.match(text, /pressed Tab[^]*may be stale[^]*name=Ada\+Lovelace&secret=\[password\]$/);
    assert.ok(!JSON.stringify(model.requests.map(({ view }) => view)).includes(PASSWORD));
  });

  it('offers the options of a select, and follows a link into a new tab', async () => {
    await press('Back');
    await panel.getByRole('heading', { name: 'Sign up' }).waitFor();
    await clickPage({ x: 250, y: 240 });
    await panel.getByRole('listbox', { name: 'select "Plan"' }).locator(':focus').waitFor();
    await editor.screenshot('browser-select');
    assert.deepEqual(await seriousViolations(panel), []);
    await editor.page.keyboard.press('End');
    await editor.page.keyboard.press('Enter');
    await inFeed('chose "--session" in select "Plan"').waitFor();
    await panel.locator('.screen[data-inside="true"]').waitFor();

    await clickPage({ x: 130, y: 470 });
    await panel.getByRole('heading', { name: 'Other' }).waitFor();
    await panel.getByRole('button', { name: 'Other', pressed: true }).waitFor();
    await press('Sign up');
    await panel.getByRole('heading', { name: 'Sign up' }).waitFor();
  });

  it('has no serious violation in any theme', async () => {
    const choose = (label) => editor.runCommand('Choose a Theme…').then(() => editor.pick(label));
    async function audit(name) {
      await editor.screenshot(`browser-${name}`);
      assert.deepEqual(await seriousViolations(panel), [], name);
    }
    for (const theme of ['high-contrast', 'high-contrast-light', 'light', 'dark'] as const) {
      await editor.setTheme(theme);
      await audit(theme);
    }
    for (const theme of ['midnight', 'rainy', 'cloudy', 'sunny']) {
      await choose(new RegExp(theme, 'i'));
      await eventually(async () => assert.equal(await panel.getAttribute('data-theme'), theme));
      await audit(theme);
    }
    await choose('Follow the Editor');
    await press('Close the tab Other');
    await panel.getByRole('navigation', { name: 'Tabs' }).waitFor({ state: 'detached' });
  });

  it('resizes, scrolls, pauses and shows a past step', async () => {
    await editor.setTheme('light');
    await editor.resize({ width: 800, height: 800 });
    await panel.getByRole('combobox', { name: 'Page size' }).click();
    await panel.getByRole('option', { name: 'Phone' }).click();
    await clickPage(SPOTS.ask, 390);
    await panel.getByRole('alertdialog').waitFor();
    await editor.screenshot('browser-narrow-light');
    await press('Cancel');
    await inFeed('dismissed the dialog').waitFor();
    await panel.locator('.screen').hover();
    await editor.page.mouse.wheel(0, 300);
    await inFeed('scrolled down').waitFor();
    await editor.resize({ width: 1440, height: 900 });

    await press('Pause the picture');
    await inMode('paused');
    await press('Resume');
    await inMode('live');
    await inFeed('#name "Ada"').click();
    await panel.getByAltText('The page at this step').waitFor();
    await press('Back to live');
    await inMode('live');
  });

  it('says how to reach the browser, and turns its stream off while hidden', async () => {
    await chat.send('/browser status');
    await editor.page.locator('.monaco-dialog-box', { hasText: 'The browser works' }).waitFor();
    await editor.screenshot('browser-status');
    await editor.clickDialog('Copy Command');
    folder = await eventually(async () => {
      const command = await editor.page.evaluate(() => navigator.clipboard.readText());
      return /^sh (\S+)\/browser.sh snapshot$/.exec(command)[1];
    });
    const isStreaming = () => readdirSync(folder).some((name) => name.endsWith('.stream'));
    assert.ok(isStreaming());
    await editor.runCommand('File: New Untitled Text File');
    await eventually(() => assert.ok(!isStreaming()));
    await editor.runCommand('View: Close Editor');
    panel = await editor.webview('browser');
    await panel.locator('.screen').waitFor();
  });

  it('tells a killed browser from a closed one, and opens the page again', async () => {
    process.kill(chromePid(folder), 'SIGKILL');
    await inMode('failed');
    await panel.getByRole('heading', { name: 'Sign up' }).waitFor();
    await editor.screenshot('browser-failed');
    await press('Try again');
    await inFeed('opened http://127.0.0.1').waitFor();
    await inMode('live');
    await chat.send('/browser close');
    await inMode('closed');
    await editor.notification('The browser is closed.').waitFor();
    await editor.screenshot('browser-closed');
  });

  it('follows the agent to its own page, except while the user looks back in the same turn', async () => {
    const titled = (name) => panel.getByRole('heading', { name }).waitFor();
    const badge = () => panel.locator('.viewport-mode').innerText();
    const total = async () => Number(await panel.getByRole('treegrid').getAttribute('aria-rowcount'));
    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.runCommand('View: Close All Editors');
    await chat.body.getByText('fill · #name · Ada').click();
    await chat.send('Make a page');
    panel = await editor.webview('browser');
    await titled('Draft');
    await inMode('live');
    await panel.locator('.screen').waitFor();
    assert.equal(await panel.getByRole('row', { selected: true }).count(), 0);
    await editor.screenshot('browser-own-page');

    holds[3].resolve();
    await panel
      .getByRole('row')
      .last()
      .filter({ hasText: /snapshot.*\d\s?m?s/s })
      .waitFor();
    const steps = await total();
    await inFeed('/site/index.html').click();
    await inMode('recorded');
    holds[4].resolve();
    await chat.turn('Make a page');
    await eventually(async () => assert.equal((await badge()).trim(), `step ${steps - 1} of ${steps + 1}`));
    await titled('Draft');
    for (const [theme, width] of [
      ['light', 800],
      ['dark', 1440],
    ] as const) {
      await editor.setTheme(theme);
      await editor.resize({ width, height: 900 });
      await editor.screenshot(`browser-earlier-${theme}`);
      assert.deepEqual(await seriousViolations(panel), [], theme);
    }

    await chat.ask('Finish it');
    await titled('Final');
    await inMode('live');
    await panel.getByRole('row').filter({ hasText: '/site/index.html' }).first().click();
    await titled('Draft');
    await panel.getByRole('button', { name: 'Back to live' }).press('Enter');
    await titled('Final');
    await press('Close the browser');
    await inMode('closed');

    await chat.body
      .getByRole('button', { name: `${OWN_ORIGIN}/site/index.html`, exact: true })
      .last()
      .waitFor();
    await chat.press('the page');
    await inMode('live');
    await panel.locator('.screen[style*="--width: 390"]').waitFor();
    await panel
      .getByRole('row')
      .last()
      .filter({ hasText: `opened ${OWN_ORIGIN}` })
      .waitFor();
    await editor.screenshot('browser-own-link');
    await press('Close the browser');
    await inMode('closed');
  });

  it('plays the browser demo from its stills', async () => {
    await editor.runCommand('Play the Browser Demo');
    await chat.sees('The coupon lookup is case-sensitive.');
    panel = await editor.webview('browser');
    await panel.getByRole('heading', { name: /Your basket/ }).waitFor();
    await inFeed('errors').waitFor();
    await panel.getByAltText('The page at this step').waitFor();
    await editor.screenshot('browser-demo');
  });
});
