import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { OWN_ORIGIN } from '../../src/core/protocol/own-url.ts';
import { SPOTS } from '../support/browser-rig.ts';
import { BrowserView } from '../support/browser-view.ts';
import { ChatView, clearNotifications } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { closeTab } from '../support/panel-driver.ts';

const PASSWORD = 'zebra-quartz';

/** The model follows `browsingScript`, about the form that `pages` serves. */
export function describeBrowser(stage) {
  describe('the Browser panel', () => {
    let editor, model, pages, themes, chat, view;
    const findView = async () => void (view = new BrowserView(await editor.webview('browser')));
    const picture = () => view.body.locator('.screen img').getAttribute('src');

    before(async () => {
      ({ editor, model, pages, themes } = stage);
      await closeTab(editor);
      chat = await ChatView.open(editor);
      await chat.newSession();
    });
    // The test editor is killed, which would leave the browser to time out.
    after(() => editor?.runCommand('Close the Session’s Browser').catch(() => {}));

    it('starts no browser when it is opened', async () => {
      await chat.send('/browser');
      await findView();
      await view.inMode('none');
      await closeTab(editor);
    });

    it('appears when the agent opens a page, and leaves the focus in the chat', async () => {
      await chat.ask('Fill in the form');
      await findView();
      await view.titled('Sign up');
      assert.match(await view.step('#name "Ada"').innerText(), /fill[^]*\d\s?m?s/);
      await chat.sees('fill · #name · Ada');
      await editor.page.keyboard.type('still here');
      assert.equal(await chat.composer.inputValue(), 'still here');
    });

    it('takes clicks, keys, Tab and a paste through the picture, and tells the agent', async () => {
      const { keyboard } = editor.page;
      const before = await picture();
      await view.clickPage(SPOTS.count);
      await view.step('clicked button "Count 0"').waitFor();
      await eventually(async () => assert.notEqual(await picture(), before));
      await view.clickPage(SPOTS.name);
      await keyboard.type(' Love');
      await editor.page.evaluate(() => navigator.clipboard.writeText('lace'));
      await keyboard.press('ControlOrMeta+V');
      await keyboard.press('Tab');
      await keyboard.type(PASSWORD);
      await view.step('password field "Password" (not recorded)').waitFor();
      await editor.screenshot('browser-live-dark');
      await keyboard.press('Enter');
      await eventually(() =>
        assert.ok(pages.requests.includes(`/done?name=Ada+Lovelace&secret=${PASSWORD}`), pages.requests.join()),
      );
      await view.titled('Other');
      await keyboard.press('Escape');
      await view.body.locator('.screen[data-inside="false"]').waitFor();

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
      await view.press('Back');
      await view.titled('Sign up');
      await view.clickPage({ x: 250, y: 240 });
      await view.body.getByRole('listbox', { name: 'select "Plan"' }).locator(':focus').waitFor();
      await themes.audit(view.body, ['dark']);
      await editor.page.keyboard.press('End');
      await editor.page.keyboard.press('Enter');
      await view.step('chose "--session" in select "Plan"').waitFor();
      await view.body.locator('.screen[data-inside="true"]').waitFor();

      await view.clickPage({ x: 130, y: 470 });
      await view.titled('Other');
      await view.body.getByRole('button', { name: 'Other', pressed: true }).waitFor();
      await view.press('Sign up');
      await view.titled('Sign up');
    });

    it('has no serious violation in any theme, live or at a past step', async () => {
      await themes.audit(view.body);
      await view.press('Close the tab Other');
      await view.body.getByRole('navigation', { name: 'Tabs' }).waitFor({ state: 'detached' });
      await view.step('#name "Ada"').click();
      await view.inMode('recorded');
      await themes.audit(view.body, ['dark', 'light']);
      await view.press('Back to live');
      await view.inMode('live');
    });

    it('says how to reach the browser, and turns its stream off while hidden', async () => {
      await chat.send('/browser status');
      await editor.page.locator('.monaco-dialog-box', { hasText: 'The browser works' }).waitFor();
      await editor.clickDialog('Copy Command');
      const folder = await eventually(async () => {
        const command = await editor.page.evaluate(() => navigator.clipboard.readText());
        return /^sh (\S+)\/browser.sh snapshot$/.exec(command)[1];
      });
      const isStreaming = () => readdirSync(folder).some((name) => name.endsWith('.stream'));
      assert.ok(isStreaming());
      await editor.runCommand('File: New Untitled Text File');
      await eventually(() => assert.ok(!isStreaming()));
      await closeTab(editor);
      await findView();
      await view.body.locator('.screen').waitFor();
    });

    it('comes back live for the agent’s own page, though an earlier step was picked in the chat', async () => {
      await closeTab(editor);
      await chat.body.getByText('fill · #name · Ada').click();
      await chat.ask('Make a page');
      await findView();
      await view.titled('Second');
      await view.inMode('live');
      await view.body.locator('.screen').waitFor();
      assert.equal(await view.body.getByRole('row', { selected: true }).count(), 0);
      await editor.screenshot('browser-own-page');
    });

    it('is closed from the chat, and opened again by a link to the agent’s page', async () => {
      await chat.send('/browser close');
      await view.inMode('closed');
      await editor.statusItem('The browser is closed.').waitFor();
      await clearNotifications(editor);
      await chat.body
        .getByRole('button', { name: `${OWN_ORIGIN}/site/index.html`, exact: true })
        .last()
        .waitFor();
      await chat.press('the page');
      await view.inMode('live');
      await view.body
        .getByRole('row')
        .last()
        .filter({ hasText: `opened ${OWN_ORIGIN}` })
        .waitFor();
      await view.press('Close the browser');
      await view.inMode('closed');
    });

    it('starts the browser demo from its command', async () => {
      await closeTab(editor);
      await editor.runCommand('Play the Browser Demo');
      await findView();
      await view.titled(/Your basket/);
      await view.body.getByAltText('The page at this step').waitFor();
      await editor.screenshot('browser-demo');
    });
  });
}
