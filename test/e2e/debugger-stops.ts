import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pidtree from 'pidtree';
import { clearNotifications } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';

const SAY = `
const say = (system, content) =>
  fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'system', content: system }, { role: 'user', content }] }),
  });`;

export const CREW = {
  'crew.mjs': `${SAY}
import { existsSync } from 'node:fs';
const cook = say('You are the cook.', 'Ahoy, soup?');
while (!existsSync('go')) await new Promise((resolve) => setTimeout(resolve, 50));
await Promise.all([cook, say('Steer by the stars.', 'Ahoy, where to?')]);`,
  'porter.mjs': `${SAY}
await say('Carry the bags.', 'Good day.');
await say('Carry the bags.', 'Ahoy, this one?');`,
};

export function describeStops(stage) {
  describe('with more than one call paused', () => {
    let editor, debug, model;
    const systems = () => model.requests.splice(0).map(({ view }) => view.system);
    const panelAt = async (call) =>
      (await editor.webview('xray')).locator('.pager-place', { hasText: `call ${call}` }).waitFor();
    const start = async (file) => {
      await debug.openFile(file);
      await editor.runCommand('Debug Agent');
    };

    before(async () => {
      ({ editor, debug, model } = stage);
      model.requests.length = 0;
      await editor.runCommand('View: Close All Editor Groups');
      await debug.addBreakpoint('contains "text"', 'Ahoy');
    });
    after(() => editor.runCommand('Remove All Breakpoints'));

    it('leaves the keyboard and F5 with the first lane, and then shows the second', async () => {
      await start('crew.mjs');
      await debug.append(await debug.pausedAt(1), 'You are the cook.', ' No');
      writeFileSync(join(editor.workspace, 'go'), '');
      await debug.tab('call-2').waitFor();
      await (await editor.webview('xray')).getByText('2 calls').first().waitFor();
      await editor.page.keyboard.insertText(' salt.');
      await panelAt(1);
      await editor.page.keyboard.press('F5');
      await eventually(() => assert.equal(model.requests.length, 1));
      assert.deepEqual(systems(), ['You are the cook. No salt.']);
      await debug.pausedAt(2);
      await debug.row('debug-variables', 'Steer by the stars.').waitFor();
      await panelAt(2);
    });

    it('does not take a call’s document for the agent’s file', async () => {
      await debug.document('call-2.request.json').click();
      await editor.runCommand('Debug Agent');
      await editor.notification(/Open the file that starts your agent/).waitFor();
      await clearNotifications(editor);
    });

    it('says what an answer that is left unwritten does', async () => {
      await debug.press('Write the Answer');
      const caption = debug.document('call-2.answer.json').locator('.view-line span');
      const text = () =>
        caption.evaluateAll((spans) => spans.map((span) => getComputedStyle(span, '::after').content).join());
      await eventually(async () => assert.match(await text(), /If you write nothing, the request is sent/));
      await debug.press('Stop');
      await debug.ended();
    });

    it('shows a second session’s call only once F5 would let that one go', async () => {
      await start('crew.mjs');
      await debug.pausedAt(1);
      await debug.tab('call-2').waitFor();
      await start('porter.mjs');
      await debug.tab('call-2').nth(1).waitFor();
      assert.ok(await debug.document('porter.mjs').isVisible());
      await panelAt(1);
      await debug.press('Stop');
      await debug.row('debug-variables', 'Carry the bags.').waitFor();
      await (await debug.pausedAt(2)).getByText('Carry the bags.').waitFor();
      await panelAt(2);
      assert.deepEqual(systems(), ['Carry the bags.']);
    });

    it('leaves no request on disk when the adapter is killed', async function () {
      if (process.platform !== 'linux') return debug.press('Stop').then(() => this.skip());
      const uri = await debug.document('call-2.request.json').getAttribute('data-uri');
      const folder = dirname(decodeURIComponent(new URL(uri).pathname));
      assert.ok(existsSync(folder));
      process.kill(await eventually(onlyAdapter), 'SIGKILL');
      await editor.notification(/ended unexpectedly\. It got SIGKILL/).waitFor();
      await debug.ended();
      await eventually(() => assert.ok(!existsSync(folder)));
      await clearNotifications(editor);
    });

    /** It is looked for only among the processes that this test started. */
    async function onlyAdapter(): Promise<number> {
      const found = (await pidtree(process.pid)).filter(
        (pid) => existsSync(`/proc/${pid}`) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('cli.cjs\0dap'),
      );
      assert.equal(found.length, 1);
      return found[0];
    }
  });
}
