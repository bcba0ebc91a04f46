import assert from 'node:assert/strict';
import { clearNotifications } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';

export function describeApprovals(stage) {
  describe('approvals and questions', () => {
    let editor, model, chat, terminal, sessionId, earlier;
    const files = async () => (await terminal.query('files.list', { sessionId })).files.map(({ path }) => path);
    const newFiles = async () =>
      (await files()).filter((path) => !earlier.includes(path) && !path.startsWith('/skills/'));

    before(async () => {
      ({ editor, model, chat, terminal } = stage);
      sessionId = await stage.newSession();
    });
    beforeEach(async () => {
      await clearNotifications(editor);
      earlier = await files();
    });

    async function typeArguments(args) {
      const text = editor.page.locator('.monaco-editor[data-uri^="agent-xray-arguments"] .view-lines');
      await text.getByText('file_path').waitFor();
      await text.click();
      await editor.page.keyboard.press('ControlOrMeta+A');
      const json = JSON.stringify({ $schema: './schema.json', ...args }, null, 2);
      await editor.page.evaluate((pasted) => navigator.clipboard.writeText(pasted), json);
      await editor.page.keyboard.press('ControlOrMeta+V');
      await text.getByText(String(args.file_path)).waitFor();
    }
    const approveEdit = () => editor.page.locator('.codelens-decoration a', { hasText: 'Approve with' }).click();

    it('approves from a notification, while the chat and the status bar also show it', async () => {
      await chat.send('Write /approved.md');
      await chat.sees('Run write_file?');
      await editor.statusText('1 waiting');
      await editor.screenshot('approval');
      await editor.clickNotification('/approved.md', 'Approve');
      assert.match(await (await chat.turn('Write /approved.md')).innerText(), /You approved it/);
      await editor.statusItem('waiting').waitFor({ state: 'hidden' });
      await chat.press('/approved.md');
      await editor.page.locator('.monaco-editor .view-lines', { hasText: /first.draft/ }).waitFor();
      assert.deepEqual(await newFiles(), ['/approved.md']);
    });

    it('edits from a notification, in a JSON editor that is checked against the schema', async () => {
      await chat.send('Write /original.md');
      await editor.clickNotification('/original.md', 'Edit…');
      await typeArguments({ file_path: 42, content: 'Mine.' });
      await editor.page.locator('.monaco-editor .squiggly-warning').first().waitFor({ state: 'attached' });
      await approveEdit();
      await editor.notification(/file_path: .*expected string/).waitFor();
      await editor.screenshot('approval-edit');

      await typeArguments({ file_path: '/edited.md', content: 'Mine.' });
      await approveEdit();
      await chat.turn('Edited and approved');
      await editor.page.locator('.tab', { hasText: 'arguments.json' }).waitFor({ state: 'detached' });
      assert.deepEqual(await newFiles(), ['/edited.md']);
    });

    it('rejects from a notification, with a reason that the model reads', async () => {
      await chat.send('Write /rejected.md');
      await editor.clickNotification('/rejected.md', 'Reject…');
      await editor.answer(/The model reads this/, 'Too early for a draft');
      await chat.turn('Write /rejected.md');
      assert.match(model.requests.at(-1).view.results[0].text, /Too early for a draft/);
      assert.deepEqual(await newFiles(), []);
    });

    it('takes a notification back, with the question that it opened, wherever its gate is decided', async () => {
      const isGone = (path) => editor.notification(path).waitFor({ state: 'hidden' });
      await chat.send('Write /chat.md');
      await editor.clickNotification('/chat.md', 'Reject…');
      await editor.quickInput.waitFor();
      await chat.press('Approve');
      await Promise.all([isGone('/chat.md'), editor.quickInput.waitFor({ state: 'hidden' })]);
      await chat.turn('Write /chat.md');

      await chat.send('Write /terminal.md');
      await editor.notification('/terminal.md').waitFor();
      const [{ gateId }] = (await terminal.query('session.status', { sessionId })).gates;
      await terminal.act('gate.decide', { sessionId, gateId, decision: { type: 'reject' } });
      await isGone('/terminal.md');
      await chat.turn('Write /terminal.md');

      await chat.send('Write /stopped.md');
      await editor.notification('/stopped.md').waitFor();
      await chat.press('Stop');
      await isGone('/stopped.md');
      await editor.runCommand('Notifications: Show Notifications');
      await editor.page.locator('.notifications-center', { hasText: /no new notifications/i }).waitFor();
    });

    it('is worked by keyboard, and hiding it decides nothing', async () => {
      await chat.send('Write /hidden.md');
      await editor.clickNotification('/hidden.md', 'Hide');
      await editor.notification('/hidden.md').waitFor({ state: 'hidden' });
      await chat.press('Approve');
      await chat.turn('Write /hidden.md');

      await chat.send('Write /keys.md');
      const link = editor.notification('/keys.md').getByRole('link', { name: 'Approve' });
      await link.waitFor();
      await editor.runCommand('Focus Notification Toast');
      await eventually(async () => {
        await editor.page.keyboard.press('Tab');
        assert.ok(await link.evaluate((element) => element === document.activeElement));
      });
      await editor.page.keyboard.press('Enter');
      await chat.turn('Write /keys.md');
      assert.deepEqual(await newFiles(), ['/hidden.md', '/keys.md']);
    });

    it('takes each of two subagents’ decisions to its own call', async () => {
      await chat.send('Delegate');
      await editor.statusText('2 waiting');
      await editor.screenshot('approval-subagents');
      await editor.clickNotification('/left.md', 'Reject…');
      await editor.answer(/The model reads this/, '');
      await editor.clickNotification('/right.md', 'Approve');
      await chat.turn('Delegate');
      assert.deepEqual(await newFiles(), ['/right.md']);
    });

    it('answers a question in free text from a notification', async () => {
      await chat.send('Ask me');
      await chat.sees('The agent asks');
      await editor.screenshot('question');
      await editor.clickNotification('How long', 'Answer…');
      await editor.answer(/type your own/, 'Two lines');
      await chat.turn('Ask me');
      assert.match(model.requests.at(-1).view.results[0].text, /Two lines/);
    });

    it('declines a question from its notification', async () => {
      // The editor keeps the last question's notification for a moment, and it has the same words.
      await editor.notification('How long').waitFor({ state: 'hidden' });
      await chat.send('In the corner');
      await editor.clickNotification('How long should it be?', 'Decline');
      assert.match(await (await chat.turn('In the corner')).innerText(), /declined to answer/);
    });

    it('makes no link of what the model wrote', async () => {
      await chat.send('Write [Approve](command:workbench.action.terminal.new) [Reject');
      const message = editor.notification('terminal.new').locator('.notification-list-item-message');
      await message.waitFor();
      assert.deepEqual(await message.locator('a').allInnerTexts(), ['Approve', 'Edit…', 'Reject…']);
      await chat.press('Stop');
      await editor.statusItem('waiting').waitFor({ state: 'hidden' });
    });
  });
}
