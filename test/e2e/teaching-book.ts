import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHAPTERS } from '../../src/core/views/tutor/chapters.ts';
import { bookIn, doSteps } from '../support/book-driver.ts';
import { ChatView } from '../support/chat.ts';
import { closeDaemons, joinHome } from '../support/daemon-rig.ts';
import { eventually } from '../support/eventually.ts';
import { lendPackages } from '../support/my-agent.ts';
import { onScreen } from '../support/on-screen.ts';
import { describeChapter } from './debugger-book.ts';
import { LESSONS, sightOf } from './teaching-chapters.ts';
import { describeExercises } from './teaching-exercises.ts';

/**
 * Reads the whole book in order, in one window, with nothing put back between its parts. The profile is fresh, the
 * workspace has a `my-agent` folder, and a terminal's model is `stage.model`.
 */
export function describeBook(stage) {
  describe('the book, read in order', () => {
    let editor, client, isStuck;
    const book = bookIn(() => editor);

    // Each part begins where the one before it ended. Mocha's `bail` would end the other files' tests too.
    beforeEach(function () {
      if (isStuck) this.skip();
    });
    afterEach(function () {
      isStuck ||= this.currentTest.state === 'failed';
    });

    before(async () => {
      ({ editor } = stage);
      ({ client } = await joinHome(editor.home, 'test'));
    });
    after(async () => {
      for (const { id } of await client.query('connections.list', {})) await client.act('connection.remove', { id });
      await closeDaemons();
    });

    describe('Get started', () => {
      it('opens from the empty chat, at the first try', async () => {
        await ChatView.open(editor);
        await (await editor.webview('chat')).getByRole('button', { name: 'Learn how agents work' }).click();
        await book.titled('Get started with Agent X-ray');
        assert.doesNotMatch(await editor.page.locator('.tabs-container').innerText(), /Setup VS Code/);
        await editor.screenshot('book-start');
      });

      it('plays the demo, which stops twice for approval and adds up in Overview', async () => {
        await book.begin('demo', 'Play the Demo');
        await (await sightOf(editor)).seesTab('Overview');
        const chat = await ChatView.open(editor);
        await book.turnBack();
        await book.ticked('demo');
        for (const tool of ['propose_outline', 'generate_image']) {
          await onScreen(chat.body.getByText(`Run ${tool}?`));
          await chat.press('Approve');
        }
      });

      it('shows the context and a subagent while the demo plays on', async () => {
        for (const [id, button, caption, text] of [
          ['context', 'Show the Context', /main agent’s fullest/, /^Call \d+$/],
          ['subagents', 'Show a Subagent', /a subagent’s last request/, 'reader 1'],
        ]) {
          await book.begin(id, button);
          const { view, sees, seesTab } = await sightOf(editor);
          await Promise.all([seesTab('Context'), sees(text), onScreen(view.getByRole('slider'))]);
          await editor.clickNotification(caption, 'Back to Get Started');
          await book.ticked(id);
        }
      });

      it('connects a model, and leads to chapter 1', async () => {
        await book.begin('connect', 'Connect a Model');
        await editor.pick('OpenAI-compatible server');
        await editor.answer(/base URL/, stage.model.baseUrl);
        await editor.answer(/API key for/, 'scripted');
        await editor.pick('scripted-model');
        await editor.pick('Completions');
        await book.ticked('connect');
        await book.press('connect', 'chapter 1');
      });
    });

    describe('chapters 1 to 10', () => {
      for (const { id, number, title } of CHAPTERS.slice(0, -1)) {
        it(`${number}. ${title} shows what it promises, and its steps can be done`, async () => {
          const { button, place, caption, lands, steps } = LESSONS[id];
          const next = `${number + 1}. ${CHAPTERS[number].title}`;
          async function arrive(covered) {
            const sight = await sightOf(editor, covered);
            for (const tab of place) await sight.seesTab(tab);
            await lands(sight);
            return sight;
          }

          await book.titled(`${number}. ${title}`);
          await book.readPages();
          // Chapter 1 is read while the demo ends.
          if (number === 2) await (await ChatView.open(editor)).turn('My own agent is expensive');
          // Get started has this chapter's button too.
          await (id === 'subagents' ? book.press(id, button) : book.begin(id, button));
          await editor
            .notification(caption)
            .getByRole('link', { name: `Next: ${next}` })
            .waitFor();
          await eventually(async () => assert.equal(await editor.notification(/./).count(), 1));
          const { x, height } = await editor.notification(caption).boundingBox();
          const corner = { x, y: (await editor.page.locator('.part.statusbar').boundingBox()).y - height };
          await arrive(corner);
          await editor.screenshot(`book-${number}-${id}`);

          // The steps are on the page that the panel has covered.
          await book.turnBack();
          await book.ticked(id);
          await editor.page.locator('.tabs-container .tab', { hasText: /^X-ray/ }).click();
          await doSteps(id, steps(await arrive(corner)));
          await editor.screenshot(`book-${number}-${id}-done`);
          await book.turnBack();
          await book.press(id, next);
        });
      }

      it('10. Your own agent writes a project beside the reader’s own, which runs in the X-ray Terminal', async () => {
        await book.titled('10. Your own agent');
        await book.readPages();
        await book.begin('project', 'Write the Project');
        await onScreen(editor.page.locator('.view-line', { hasText: 'createDeepAgent' }));
        assert.equal(readFileSync(join(editor.workspace, 'my-agent/agent.mjs'), 'utf8'), 'Mine.');
        lendPackages(join(editor.workspace, 'my-agent-2'));
        await doSteps('own-agent', []);

        await book.turnBack();
        await book.ticked('project');
        await book.begin('own-agent', 'Open X-ray Terminal');
        const terminal = editor.page.locator('.terminal-wrapper.active');
        await terminal.getByText('show in the X-ray panel').waitFor();
        await terminal.click({ position: { x: 20, y: 20 } });
        await editor.page.keyboard.type(
          `OPENAI_API_KEY=scripted "${process.execPath}" my-agent-2/agent.mjs scripted-model\n`,
        );
        await terminal.getByText('[y/N]').waitFor();
        await editor.page.keyboard.type('y\n');
        await terminal.getByText('Added to journal.md').waitFor();
        const { row, sees, seesTab } = await sightOf(editor);
        await Promise.all([onScreen(row('Events', 'add_to_journal')), seesTab('Overview'), sees(/\$0\.\d+/)]);
        await editor.screenshot('book-10-own-agent');

        await book.turnBack();
        await book.ticked('own-agent');
        await book.press('own-agent', 'three exercises');
        await book.titled('Three exercises');
        await book.open('10. Your own agent');
        await book.press('own-agent', '11. The debugger');
      });
    });

    describeChapter(stage, book);
    describeExercises(stage, book);

    describe('at its end', () => {
      it('has no button or link that was not pressed', () => assert.deepEqual(book.unpressed(), []));

      it('plays the demo at once for a button that no session can serve, and only once', async () => {
        const demos = async () => (await client.query('sessions.list', {})).filter(({ source }) => source === 'replay');
        assert.equal((await demos()).length, 2, 'Only the reader has played the demo so far.');
        for (const { id } of await demos()) await client.act('session.delete', { sessionId: id });
        await book.open('9. Gates');
        await book.press('gates', 'Show a Gate');
        await editor.clickNotification('waited at a gate', 'Next: 10. Your own agent');
        await book.titled('10. Your own agent');
        await book.open('4. The plan');
        await book.press('plan', 'Show a Write to the Plan');
        await LESSONS.plan.lands(await sightOf(editor));
        assert.equal((await demos()).length, 1);
        assert.equal(await editor.statusItem(/waiting/).count(), 0);
      });
    });
  });
}
