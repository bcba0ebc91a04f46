import assert from 'node:assert/strict';
import { closeDaemons, joinHome, startModel } from '../support/daemon-rig.ts';
import { startEditor } from '../support/editor.ts';
import { closeTab, openRecording, seeInTab, seriousViolations } from '../support/panel-driver.ts';
import { FERRY_ANSWER, ferryHar, ferryRequest } from '../support/trial-calls.ts';

const KEY = 'sk-ant-PLANTED-trial-key-1';
const ASKING = { text: 'I will check the sea first.', toolCalls: [{ name: 'weather', args: { at: 'Mallaig' } }] };

describe('trying a call again in the editor', () => {
  let editor, panel, model;
  const button = (name: string) => panel.getByRole('button', { name, exact: true });

  before(async () => {
    editor = await startEditor({ files: { 'ferry.har': ferryHar() }, env: { TRIAL_KEY: KEY } });
    model = await startModel([ASKING, FERRY_ANSWER, ASKING, { status: 429 }], { key: KEY });
  });
  after(() => Promise.all([editor?.dispose(), closeDaemons()]));

  it('opens from the palette, sends an edited call, and shows the answers beside the original', async () => {
    const { client } = await joinHome(editor.home, 'test');
    await client.act('connection.add', {
      name: 'Scripted Claude',
      api: 'anthropic-messages',
      baseUrl: model.origin,
      model: ferryRequest.model,
      offers: ['completions'],
      credential: { kind: 'env', variable: 'TRIAL_KEY' },
    });
    panel = await openRecording(editor, 'ferry.har');
    await editor.runCommand('Try This Call Again');
    await panel.getByRole('checkbox', { name: 'Send tool result: Gale force' }).uncheck();
    await panel.getByRole('button', { name: /^system You plan trips/ }).click();
    await panel.getByRole('textbox', { name: 'system: text' }).fill('You plan trips. Warn of bad weather.');
    await panel.getByRole('spinbutton', { name: 'Times' }).fill('4');
    await seeInTab(panel, /Estimate: \$\S+ for 4 sends/);
    await editor.screenshot('trial-edit');
    await button('Send 4 times').click();
    await seeInTab(panel, '2 different answers, 1 like the original, 1 failed');
    assert.equal(model.requests[0].view.system, 'You plan trips. Warn of bad weather.');
  });

  it('is legible in dark and light, wide and narrow', async () => {
    const size = editor.page.viewportSize();
    for (const theme of ['light', 'dark']) {
      await editor.setTheme(theme);
      for (const [name, width] of [
        ['narrow', 760],
        ['wide', size.width],
      ]) {
        await editor.resize({ ...size, width });
        await panel.getByRole('article', { name: 'Send 4' }).scrollIntoViewIfNeeded();
        await editor.screenshot(`trial-${theme}-${name}`);
        assert.ok(await panel.locator('.trials-body').evaluate((body) => body.scrollWidth <= body.clientWidth));
      }
      assert.deepEqual(await seriousViolations(panel, '[role="tabpanel"]'), []);
    }
  });

  it("shows what was sent in the editor's diff, and has it all after a reload without sending again", async () => {
    await button('Show what was sent, beside the recorded request').click();
    await editor.page.locator('.monaco-diff-editor').getByText('Warn of bad weather').first().waitFor();
    await closeTab(editor);
    await editor.reload();
    panel = await editor.webview('xray');
    await seeInTab(panel, '2 different answers, 1 like the original, 1 failed');
    assert.equal(model.requests.length, 4);
  });

  it('leaves room for its button in a narrow Context tab', async () => {
    await button('Back to call 1').click();
    await editor.resize({ width: 760, height: 900 });
    await button('Try again 1').waitFor();
    await editor.screenshot('trial-button');
    assert.ok(await panel.locator('.context-toolbar').evaluate((bar) => bar.scrollWidth <= bar.clientWidth));
  });
});
