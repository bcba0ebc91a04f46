import assert from 'node:assert/strict';
import { ChatView } from '../support/chat.ts';
import { call } from '../support/session-rig.ts';
import { FilesDriver } from './files-driver.ts';

export function describeView(stage) {
  describe('the view', () => {
    let editor, model, chat;

    before(async () => {
      ({ editor, model, chat } = stage);
      await stage.newSession();
      await chat.send('/policy write_file allow');
      await chat.sees('The rule for write_file is now allow.');
    });

    it('streams markdown, shows a subagent live, and prices the turn by the settings', async () => {
      const held = Promise.withResolvers();
      const task = { name: 'task', args: { subagent_type: 'general-purpose', description: 'Write a note on caching' } };
      const write = { name: 'write_file', args: { file_path: '/notes/cache.md', content: 'A prefix is reused.' } };
      stage.script = ({ prompt, step }) => {
        if (prompt === task.args.description)
          return [{ toolCalls: [write] }, { text: 'Noted it down.', hold: held.promise }][step];
        return [
          { reasoning: 'A subagent keeps my context small.', text: 'I will hand that on.', toolCalls: [task] },
          '## Caching\n\nA **stable prefix** is billed at a tenth:\n\n- keep the system prompt still\n- append, never edit',
        ][step];
      };
      await chat.send('Explain prompt caching');
      const lane = chat.body.locator('.tool[data-state="running"] .tool-lane');
      await lane.locator('.tool[data-state="ok"]', { hasText: '/notes/cache.md' }).waitFor();
      await lane.getByText('Noted', { exact: true }).waitFor();
      await editor.screenshot('chat-subagent');
      held.resolve();

      const turn = await chat.turn('Explain prompt caching');
      assert.equal(await turn.locator('strong').innerText(), 'stable prefix');
      assert.match(await turn.locator('.reasoning').innerText(), /keeps my context small/);
      assert.match(model.requests.at(-1).view.system, /as a librarian would/);

      const billed = model.requests.flatMap(({ usage }) => usage ?? []);
      const usd =
        billed.reduce((sum, u) => sum + (u.input - u.cacheRead) * 2 + u.cacheRead * 0.2 + u.output * 10, 0) / 1e6;
      const [, cost] = /^\$([\d.]+)\s+[\d.]+m?s\s+4 calls/.exec(await turn.locator('.turn-cost').innerText()) ?? [];
      assert.ok(Math.abs(Number(cost) - usd) < 0.0006, `${cost} is not ${usd}`);
      await editor.statusText(`$${cost}`);
      assert.match(await editor.statusText('/ 100k'), /\d\.?\d*k \/ 100k/);

      await turn.locator('.tool-head').first().click();
      await turn.locator('.tool[data-selected] > .tool-details pre', { hasText: 'Noted it down.' }).waitFor();
      await editor.screenshot('chat-tool');
    });

    it('compacts by the editor’s command', async () => {
      const held = Promise.withResolvers();
      stage.script = ({ tools, step }) => {
        if (tools.length === 0) return { text: 'The agent looked around.', hold: held.promise };
        return step < 2 ? { toolCalls: [call('ls', { path: '/' })] } : 'Nothing new.';
      };
      await chat.ask('Look around');
      await editor.runCommand('Compact the Conversation');
      await chat.sees('Compacting the conversation…');
      held.resolve();
      await chat.body.locator('.compaction').waitFor();
      await editor.screenshot('chat-compacted');
    });

    it('keeps a draft while it is hidden, and then links a file under the name that it was given meanwhile', async () => {
      await chat.ask('Write /draft.md');
      await chat.composer.fill('Half a thought');
      const files = new FilesDriver(editor);
      await files.show();
      await chat.composer.waitFor({ state: 'detached' });
      await files.fromMenu('draft.md', 'Rename');
      await editor.answer('Rename', 'final.md');
      await files.row('final.md').waitFor();

      chat = stage.chat = await ChatView.open(editor);
      assert.equal(await chat.composer.inputValue(), 'Half a thought');
      await chat.body.getByTitle('Open /final.md, which was written as /draft.md').click();
      await (await editor.webview('xray')).getByRole('region', { name: 'Reader' }).getByText('A first draft').waitFor();
      await editor.screenshot('chat-files');
    });
  });
}
