import assert from 'node:assert/strict';
import { ChatView, clearNotifications } from '../support/chat.ts';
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

    /** Sends a prompt, and looks away from the chat once the agent waits. */
    async function sendAndLeave(prompt) {
      await chat.send(prompt);
      await editor.statusText(/\d waiting/);
      await editor.page.locator('.activitybar [aria-label^="Explorer"]').first().click();
    }
    async function comeBack() {
      chat = stage.chat = await ChatView.open(editor);
      return chat;
    }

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

    it('notifies of an approval only while its card is out of sight, and only once', async () => {
      const notification = editor.notification('/seen.md');
      const leave = () => editor.page.locator('.activitybar [aria-label^="Explorer"]').first().click();
      await chat.send('Write /seen.md');
      await chat.sees('Run write_file?');
      await editor.statusText('1 waiting');
      assert.equal(await notification.count(), 0);
      await leave();
      await notification.waitFor();
      await editor.statusItem('1 waiting').click();
      await notification.waitFor({ state: 'hidden' });
      await leave();
      await editor.runCommand('Notifications: Show Notifications');
      await editor.page.locator('.notifications-center', { hasText: /no new notifications/i }).waitFor();
      await editor.runCommand('Notifications: Hide Notifications');
      await (await comeBack()).press('Approve');
      await chat.turn('Write /seen.md');
    });

    it('approves from a notification', async () => {
      await sendAndLeave('Write /approved.md');
      await editor.notification('/approved.md').waitFor();
      await editor.screenshot('approval');
      await editor.clickNotification('/approved.md', 'Approve');
      await comeBack();
      assert.match(await (await chat.turn('Write /approved.md')).innerText(), /You approved it/);
      await editor.statusItem('waiting').waitFor({ state: 'hidden' });
      assert.deepEqual(await newFiles(), ['/approved.md']);
    });

    it('edits from a notification, in a JSON editor that is checked against the schema', async () => {
      await sendAndLeave('Write /original.md');
      await editor.clickNotification('/original.md', 'Edit…');
      await typeArguments({ file_path: 42, content: 'Mine.' });
      await editor.page.locator('.monaco-editor .squiggly-warning').first().waitFor({ state: 'attached' });
      await approveEdit();
      await editor.notification(/file_path: .*expected string/).waitFor();
      await editor.screenshot('approval-edit');

      await typeArguments({ file_path: '/edited.md', content: 'Mine.' });
      await approveEdit();
      await (await comeBack()).turn('Edited and approved');
      await editor.page.locator('.tab', { hasText: 'arguments.json' }).waitFor({ state: 'detached' });
      assert.deepEqual(await newFiles(), ['/edited.md']);
    });

    it('rejects from a notification, with a reason that the model reads', async () => {
      await sendAndLeave('Write /rejected.md');
      await editor.clickNotification('/rejected.md', 'Reject…');
      await editor.answer(/The model reads this/, 'Too early for a draft');
      await (await comeBack()).turn('Write /rejected.md');
      assert.match(model.requests.at(-1).view.results[0].text, /Too early for a draft/);
      assert.deepEqual(await newFiles(), []);
    });

    it('takes a notification back, with the question that it opened, wherever its gate is decided', async () => {
      const isGone = (path) => editor.notification(path).waitFor({ state: 'hidden' });
      await sendAndLeave('Write /terminal.md');
      await editor.clickNotification('/terminal.md', 'Reject…');
      await editor.quickInput.waitFor();
      const [{ gateId }] = (await terminal.query('session.status', { sessionId })).gates;
      await terminal.act('gate.decide', { sessionId, gateId, decision: { type: 'reject' } });
      await Promise.all([isGone('/terminal.md'), editor.quickInput.waitFor({ state: 'hidden' })]);
      await (await comeBack()).turn('Write /terminal.md');

      await sendAndLeave('Write /stopped.md');
      await editor.notification('/stopped.md').waitFor();
      await editor.runCommand('Stop the Turn');
      await isGone('/stopped.md');
      await comeBack();
      await editor.runCommand('Notifications: Show Notifications');
      await editor.page.locator('.notifications-center', { hasText: /no new notifications/i }).waitFor();
    });

    it('is worked by keyboard, and hiding it decides nothing', async () => {
      await sendAndLeave('Write /hidden.md');
      await editor.clickNotification('/hidden.md', 'Hide');
      await editor.notification('/hidden.md').waitFor({ state: 'hidden' });
      await (await comeBack()).press('Approve');
      await chat.turn('Write /hidden.md');

      await sendAndLeave('Write /keys.md');
      const link = editor.notification('/keys.md').getByRole('link', { name: 'Approve' });
      await link.waitFor();
      await editor.runCommand('Focus Notification Toast');
      await eventually(async () => {
        await editor.page.keyboard.press('Tab');
        assert.ok(await link.evaluate((element) => element === document.activeElement));
      });
      await editor.page.keyboard.press('Enter');
      await (await comeBack()).turn('Write /keys.md');
      assert.deepEqual(await newFiles(), ['/hidden.md', '/keys.md']);
    });

    it('takes each of two subagents’ decisions to its own call', async () => {
      await sendAndLeave('Delegate');
      await editor.statusText('2 waiting');
      await editor.screenshot('approval-subagents');
      await editor.clickNotification('/left.md', 'Reject…');
      await editor.answer(/The model reads this/, '');
      await editor.clickNotification('/right.md', 'Approve');
      await (await comeBack()).turn('Delegate');
      assert.deepEqual(await newFiles(), ['/right.md']);
    });

    it('answers a question in free text from a notification', async () => {
      await sendAndLeave('Ask me');
      await editor.notification('How long').waitFor();
      await editor.screenshot('question');
      await editor.clickNotification('How long', 'Answer…');
      await editor.answer(/type your own/, 'Two lines');
      await (await comeBack()).turn('Ask me');
      assert.match(model.requests.at(-1).view.results[0].text, /Two lines/);
    });

    it('declines a question from its notification', async () => {
      // The editor keeps the last question's notification for a moment, and it has the same words.
      await editor.notification('How long').waitFor({ state: 'hidden' });
      await sendAndLeave('In the corner');
      await editor.clickNotification('How long should it be?', 'Decline');
      await comeBack();
      assert.match(await (await chat.turn('In the corner')).innerText(), /declined to answer/);
    });

    it('makes no link of what the model wrote', async () => {
      await sendAndLeave('Write [Approve](command:workbench.action.terminal.new) [Reject');
      const message = editor.notification('terminal.new').locator('.notification-list-item-message');
      await message.waitFor();
      assert.deepEqual(await message.locator('a').allInnerTexts(), ['Approve', 'Edit…', 'Reject…']);
      await (await comeBack()).press('Stop');
      await editor.statusItem('waiting').waitFor({ state: 'hidden' });
    });
  });
}
