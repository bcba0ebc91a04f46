import assert from 'node:assert/strict';
import { demoPath } from '../../src/runtime/daemon/demos.ts';
import { ChatView, clearNotifications } from '../support/chat.ts';
import { closeDaemons, joinHome, startModel } from '../support/daemon-rig.ts';
import { onScreen } from '../support/on-screen.ts';
import { rowsOf, selectedRow, showTab } from '../support/panel-driver.ts';

export const TUTOR_SETTINGS = {
  'agentXray.tutor.titles': true,
  'agentXray.prices': { 'scripted-model': { input: 2, cacheRead: 0.2, output: 10 } },
};

/** The editor has `TUTOR_SETTINGS` and no connection. */
export function describeTutor(stage) {
  describe('the tutor', () => {
    let editor, client, model, chat, panel;
    const held = Promise.withResolvers();
    const answer = (state = 'done') => chat.body.locator(`.tutor-answer:last-of-type[data-state="${state}"]`);
    const chip = (name) => chat.body.getByRole('group', { name: 'Suggested questions' }).getByRole('button', { name });

    function script({ system, prompt }) {
      if (system.includes('Write a title')) return 'A scripted greeting';
      if (!system.includes('You are the tutor')) return 'Hello.';
      const [, address] = /"link":"(event:\d+)","kind":"compaction"/.exec(prompt) ?? [];
      const text = `Scripted: see [the compaction](${address}), not [a ghost](event:999999) or [a site](https://site.example/).`;
      return { text, hold: held.promise };
    }

    before(async () => {
      ({ editor } = stage);
      model = await startModel(script);
      await clearNotifications(editor);
      chat = await ChatView.open(editor);
      ({ client } = await joinHome(editor.home, 'test'));
      const { sessionId } = await client.act('session.import', { path: demoPath('review') });
      await client.act('session.rename', { sessionId, title: 'To be explained' });
      await editor.sideBarRow('To be explained').click();
      await editor.runCommand('Open X-ray Panel');
      panel = await editor.webview('xray');
    });
    after(closeDaemons);

    it('answers the suggested questions with no connection, and follows their links', async () => {
      await chat.press('Explain');
      await chat.sees('answered from the log alone');
      await chip(/Which middleware/).waitFor();
      await chip(/What is behind/).waitFor();
      await chip(/Why did the agent pause/).click();
      await answer().getByText('A gate is an interrupt').waitFor();
      await showTab(panel, 'Treemap');
      await answer().getByRole('button', { name: 'The pause' }).click();
      await onScreen(selectedRow(panel, 'Events', /may \w+ run\?/));
      assert.equal(await panel.getByRole('tabpanel').getAttribute('aria-label'), 'Treemap');
    });

    it('explains an opened event from its own data', async () => {
      await rowsOf(panel, 'Events').first().click();
      await panel.getByRole('treegrid', { name: 'Events' }).press('Home');
      await rowsOf(panel, 'Events')
        .filter({ hasText: /call 1(?!\d)/ })
        .first()
        .click();
      await panel.getByRole('button', { name: 'Explain' }).last().click();
      const explanation = panel
        .getByRole('region', { name: 'Explanation' })
        .filter({ hasText: 'Call 1 is one request' });
      await explanation.getByRole('button', { name: 'Chapter 1: Harnesses' }).waitFor();
      assert.equal(await explanation.getByRole('button', { name: 'Ask the tutor' }).count(), 0);
    });

    it('streams a model’s answer when asked, with links only to events that exist', async () => {
      const fields = { name: 'Scripted', api: 'openai-chat', baseUrl: model.baseUrl, model: 'scripted-model' };
      await client.act('connection.add', { ...fields, offers: ['completions'], credential: { kind: 'none' } });
      await chat.sees(/Each question sends.*to scripted-model/);
      await panel.getByRole('button', { name: 'Ask the tutor' }).first().waitFor();
      assert.equal(model.requests.length, 0);

      const field = chat.body.getByRole('textbox', { name: 'Question for the tutor' });
      await field.fill('When was there a compaction?');
      await field.press('Enter');
      await answer('running').getByText('Scripted:').waitFor();
      held.resolve();
      await answer().getByText('a ghost').waitFor();
      assert.deepEqual(await answer().locator('a, button').allInnerTexts(), ['the compaction']);
      await answer().getByRole('button', { name: 'the compaction' }).click();
      await selectedRow(panel, 'Events', 'messages summarized').waitFor();

      await showTab(panel, 'Ledger');
      await panel.getByText(/Sidecar calls: \$0\.\d+ for 1 tutor answer/).waitFor();
      await editor.screenshot('tutor-answer');
    });

    it('names a new session after its first exchange', async () => {
      await chat.newSession();
      await chat.ask('Say hello');
      await editor.sideBarRow('A scripted greeting').waitFor();
      await panel.getByText(/Sidecar calls: .* for 1 title/).waitFor();
    });

    it('sends nothing once it is switched off', async () => {
      await editor.runCommand('Agent X-ray: Ask the Tutor');
      editor.updateSettings({ 'agentXray.tutor.useModel': false, 'agentXray.tutor.titles': false });
      await chat.sees('switched off');
      const sent = model.requests.length;
      await chat.newSession();
      await chat.ask('Keep this title');
      await chat.press('Explain');
      await chip('What happened in this session?').click();
      await answer().getByText('From the log, with no model').waitFor();
      await editor.sideBarRow('Keep this title').waitFor();
      assert.equal(model.requests.length, sent + 1);

      await answer().getByRole('button', { name: 'Chapter 1: Harnesses' }).click();
      await editor.page.locator('.gettingStartedContainer').getByText('Harnesses').first().waitFor();
    });
  });
}
