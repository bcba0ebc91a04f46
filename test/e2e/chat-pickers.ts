import assert from 'node:assert/strict';
import { join } from 'node:path';
import { FULL_PARTS, LEAN_PARTS } from '../../src/core/text/lean.ts';
import { installDir } from '../../src/runtime/paths.ts';
import { eventually } from '../support/eventually.ts';

export function describePickers(stage) {
  describe('the pickers', () => {
    let editor, model, chat, terminal, sessionId;
    const becomes = (field, value) =>
      eventually(async () =>
        assert.deepEqual((await terminal.query('session.status', { sessionId })).config[field], value),
      );
    const pressOk = () => editor.quickInput.getByRole('button', { name: 'OK' }).click();
    const configure = () => chat.body.getByTitle('Harness, policy and limits').click();

    before(async () => {
      ({ editor, model, chat, terminal } = stage);
      sessionId = await stage.newSession();
    });

    it('installs and enables a plugin, then completes and expands its command', async () => {
      stage.script = () => 'Explained.';
      await editor.runCommand('Install Plugin…');
      await editor.pick('From a Git URL');
      await editor.answer(/repository/, join(installDir(), 'media', 'example-plugin'));
      await editor.clickNotification('Installed study-aids', 'Enable');
      await chat.composer.fill('/ex');
      await chat.body.getByRole('option', { name: /explain/ }).waitFor();
      await chat.composer.press('Tab');
      await chat.composer.pressSequentially('monads');
      await chat.composer.press('Enter');
      await chat.turn('/explain monads');
      assert.match(model.requests.at(-1).view.prompt, /^Explain monads to a programmer/);

      await editor.runCommand('Manage Plugins…');
      await editor.pick('study-aids');
      await eventually(async () => assert.ok((await editor.choices()).some((label) => label.includes('/compare'))));
      await editor.pick('Disable');
      await chat.composer.fill('/');
      await chat.body.getByRole('option', { name: /explain/ }).waitFor({ state: 'detached' });
      await editor.screenshot('chat-commands');
    });

    it('switches a part off for the shown session only', async () => {
      await editor.runCommand('Switch Parts On and Off…');
      await editor.pick('Plan');
      await pressOk();
      await becomes('parts', { ...FULL_PARTS, plan: false });
      assert.deepEqual((await terminal.query('defaults.get', {})).config.parts, FULL_PARTS);
      await editor.runCommand('Configure This Session…');
      await editor.pick('off: plan');
      await editor.quickInput.getByText('Choose Parts…').waitFor();
      await editor.screenshot('harness-picker');
      await editor.pick('Lean');
      await becomes('parts', LEAN_PARTS);
    });

    it('goes from the lean harness to the full one, and back by switching every part off', async () => {
      await configure();
      await editor.pick('lean: every part off');
      await editor.pick('Full');
      await becomes('parts', FULL_PARTS);

      await configure();
      await editor.pick('full: every part on');
      await editor.pick('Choose Parts…');
      await editor.quickInput.getByRole('checkbox', { name: 'Toggle all checkboxes' }).click();
      await pressOk();
      await becomes('parts', LEAN_PARTS);
      await chat.body.locator('.composer').getByText('Lean', { exact: true }).waitFor();
    });

    it('sets the threshold for compaction', async () => {
      await editor.runCommand('Set Compaction Threshold…');
      await editor.answer(/Compact when a request/, '54321');
      await becomes('compactAtTokens', 54_321);
    });

    it('pauses at a limit on spend, and stops when told to', async () => {
      await editor.runCommand('Set Limits…');
      await editor.answer(/many steps/, '7');
      await editor.answer(/US dollars/, '0.001');
      await becomes('limits', { stepsPerTurn: 7, usdPerTurn: 0.001 });
      await chat.send('List');
      await chat.sees(/It is at \$[\d.]+, and its limit is \$0\.001/);
      await editor.screenshot('gate-spend');
      await chat.press('Stop here');
      await chat.turn('was stopped in the editor', 'cancelled');
    });
  });
}
