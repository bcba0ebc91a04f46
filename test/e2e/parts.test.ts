import assert from 'node:assert/strict';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { encodeRecording } from '../../src/export/recording.ts';
import { byPrompt, plan, read } from '../support/agent-scripts.ts';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { delegate, write } from '../support/session-rig.ts';
import { chatAnswer, WireLog } from '../support/wire-log.ts';
import { openRecording, showTab } from '../support/panel-driver.ts';

const MARKUP = '<img src=x> Draft';

describe('the Plan, Graph, Skills and Memory panels', () => {
  let editor, model, chat, panel;
  const held = Promise.withResolvers();
  const button = (name) => panel.getByRole('button', { name });
  const sees = (text) => panel.getByRole('tabpanel').getByText(text).first().waitFor();
  const region = (name) => panel.getByRole('region', { name, exact: true });
  const selectedEvent = (text) =>
    region('Events').locator('[aria-selected="true"]', { hasText: text }).first().waitFor();
  const textsAre = (locator, texts) => eventually(async () => assert.deepEqual(await locator.allInnerTexts(), texts));

  before(async () => {
    const files = [write('/notes.md'), write('/memories/taste.md', 'Short answers.'), write('/skills/bad/SKILL.md')];
    model = await startScriptedModel(
      byPrompt({
        Work: [
          [plan('>Read', ` ${MARKUP}`, ' Polish'), read('/skills/write-a-skill/SKILL.md')],
          [plan('xRead', `>${MARKUP}`), delegate('Help'), ...files],
          { text: 'All done now.', hold: held.promise },
        ],
      }),
    );
    const wire = new WireLog().exchange({ response: chatAnswer() });
    const readBlob = (hash) => wire.readBlob(hash);
    editor = await startEditor({
      env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' },
      files: { 'wire.xray': encodeRecording({ title: 'Wire', events: wire.events, readBlob }) },
    });
    chat = await ChatView.open(editor);
    await chat.newSession();
    await editor.runCommand('Open X-ray Panel');
    panel = await editor.webview('xray');
  });
  afterEach(async () => {
    if (await button('Show latest').isVisible()) await button('Show latest').click();
  });
  after(() => Promise.all([editor?.dispose(), model?.close()]));

  async function eachTabSays(titles) {
    for (const [tab, title] of Object.entries(titles)) {
      await showTab(panel, tab);
      await sees(title);
    }
  }

  it('say that nothing has happened yet', () =>
    eachTabSays({ Plan: 'No plan yet', Skills: 'No skills loaded yet', Memory: 'Nothing yet', Graph: 'No graph yet' }));

  it('Graph follows a live run, and is worked by keyboard', async () => {
    await chat.send('Work');
    await button('model_request, 3 runs, running').waitFor();
    await editor.screenshot('parts-graph-live');
    held.resolve();
    await button('__end__, 1 run').waitFor();
    assert.equal(await panel.locator('.graph-edges [data-conditional="true"]').count(), 3);
    await region('Tools carried').getByRole('button', { name: 'write_todos 2 calls' }).waitFor();
    await region('Tools carried').getByRole('button', { name: 'search_papers unused' }).waitFor();

    await button(/^__start__/).press('ArrowDown');
    await editor.page.keyboard.press('Enter');
    await button('MemoryMiddleware.before_agent, 1 run').waitFor();
    await button(/^model_request/).press('Enter');
    await button('model_request, 1 of 3 runs').press('Enter');
    await button('model_request, 2 of 3 runs').waitFor();
    await selectedEvent('write_todos');
    await button(/^general-purpose/).click();
    await panel.getByRole('group', { name: 'Graph of general-purpose' }).waitFor();
  });

  it('Plan shows what each write changed, and goes back to an earlier one', async () => {
    await showTab(panel, 'Plan');
    const items = panel.getByRole('list', { name: 'Plan' });
    await textsAre(items.locator('.badge'), ['finished', 'started', 'dropped']);
    await textsAre(items.locator('.plan-content'), ['Read', MARKUP, 'Polish']);
    await button(/^call 1 /).click();
    await sees('0 of 3 done');
    await selectedEvent('write_todos');
  });

  it('Skills sets loaded against read, names a malformed one, and jumps to a read', async () => {
    await showTab(panel, 'Skills');
    const skill = (name) => panel.getByRole('listitem', { name, exact: true });
    await textsAre(skill('literature-review').locator('.badge'), ['loaded']);
    await skill('bad').getByText('does not start with a line of ---').waitFor();
    assert.match(await panel.locator('.part .stats').innerText(), /Saved over 4 calls\s+~[1-9][\d,]+/);
    await editor.screenshot('parts-skills');
    await skill('write-a-skill').getByRole('button', { name: 'call 1' }).click();
    await selectedEvent('write-a-skill');
  });

  it('Memory shows that a memory outlives its session and other files do not', async () => {
    await showTab(panel, 'Memory');
    await region('Long-term memory').getByText('written here').waitFor();
    await region('Session files').getByText('/notes.md').waitFor();
    await chat.newSession();
    await region('Session files').getByText('No files yet').waitFor();
    await region('Long-term memory').getByText('Short answers.').waitFor();
    await chat.ask('Hello');
    await textsAre(region('Long-term memory').locator('.badge'), ['found here', 'in the prompt']);
    assert.match(model.requests.at(-1).view.system, /Short answers\./);
    await editor.screenshot('parts-memory');
  });

  it('say that a part is switched off, and offer to switch it on', async () => {
    await chat.newSession();
    await editor.runCommand('Switch Parts On and Off…');
    await editor.quickInput.locator('.monaco-list-row').first().waitFor();
    for (const part of ['Plan', 'Skills', 'Memory']) await editor.pick(part);
    await editor.quickInput.getByRole('button', { name: 'OK' }).click();
    await eachTabSays({ Plan: 'plan is switched off', Skills: 'are switched off', Memory: 'is switched off' });
    await button('Choose parts…').click();
    await editor.quickInput.locator('.monaco-list-row', { hasText: 'Memory' }).first().waitFor();
    await editor.page.keyboard.press('Escape');
  });

  it('say why traffic from the wire has nothing for them', async () => {
    panel = await openRecording(editor, 'wire.xray');
    await eachTabSays({
      Plan: 'No plan on the wire',
      Graph: 'No graph on the wire',
      Skills: 'No skills on the wire',
      Memory: 'No memory to show',
    });
  });
});
