import assert from 'node:assert/strict';
import { encodeRecording } from '../../src/export/recording.ts';
import { byPrompt, plan, read } from '../support/agent-scripts.ts';
import { startHome, turnEnded } from '../support/daemon-rig.ts';
import { eventually } from '../support/eventually.ts';
import { eventRow, seeInTab, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { call, delegate, write } from '../support/session-rig.ts';
import { chatAnswer, WireLog } from '../support/wire-log.ts';

const MARKUP = '<img src=x> Draft';
const SIZE = { width: 1100, height: 800 };

describe('a live session in the X-ray panel', () => {
  let host, panel, client, model, sessionId;
  const holds = { work: Promise.withResolvers(), halfway: Promise.withResolvers(), end: Promise.withResolvers() };
  const button = (name) => panel.getByRole('button', { name });
  const send = (text) => client.act('turn.send', { sessionId, text });

  async function newSession(config = {}) {
    ({ sessionId } = await client.act('session.create', { config }));
    host.focus({ sessionId });
  }

  before(async () => {
    const files = [write('/notes.md'), write('/memories/taste.md', 'Short answers.'), write('/skills/bad/SKILL.md')];
    const look = Array.from({ length: 24 }, () => call('ls', { path: '/' }));
    ({ client, model, sessionId } = await startHome(
      byPrompt({
        'Look around': [
          look,
          look,
          { text: 'Halfway there', toolCalls: look, hold: holds.halfway.promise },
          { text: 'All done', hold: holds.end.promise },
        ],
        Work: [
          [plan('>Read', ` ${MARKUP}`, ' Polish'), read('/skills/write-a-skill/SKILL.md')],
          [plan('xRead', `>${MARKUP}`), delegate('Help'), ...files],
          { text: 'All done now.', hold: holds.work.promise },
        ],
      }),
    ));
    host = await startPanelPage(SIZE, client);
    panel = host.focus({ sessionId });
  });
  after(() => host?.dispose());

  it('is followed until something is picked, and again when told to', async () => {
    const showsCall = (number) => panel.getByRole('heading', { name: `Call ${number}`, exact: true }).waitFor();
    await panel.getByText('No request to take apart').waitFor();
    await send('Look around');

    const running = eventRow(panel, 'call 3').getByRole('img', { name: 'Running' });
    await eventually(async () => assert.ok((await running.boundingBox()).y < SIZE.height));
    await showsCall(3);
    await panel.getByText('rows are estimates').waitFor();

    await button('Previous call').click();
    await showsCall(2);
    holds.halfway.resolve();
    await panel.locator('.header').getByText('4 calls').waitFor();
    await showsCall(2);
    await button(/^Follow$/).click();
    await showsCall(4);
    holds.end.resolve();
    await eventRow(panel, /turn\s*done/).waitFor();
  });

  describe('its Plan, Graph, Skills and Memory', () => {
    const region = (name) => panel.getByRole('region', { name, exact: true });
    const selectedEvent = (text) =>
      region('Events').locator('[aria-selected="true"]', { hasText: text }).first().waitFor();
    const textsAre = (locator, texts) => eventually(async () => assert.deepEqual(await locator.allInnerTexts(), texts));

    before(() => newSession());
    afterEach(async () => {
      if (await button('Show latest').isVisible()) await button('Show latest').click();
    });

    async function eachTabSays(titles) {
      for (const [tab, title] of Object.entries(titles)) {
        await showTab(panel, tab);
        await seeInTab(panel, title);
      }
    }

    it('say that nothing has happened yet', () =>
      eachTabSays({
        Plan: 'No plan yet',
        Skills: 'No skills loaded yet',
        Memory: 'Nothing yet',
        Graph: 'No graph yet',
      }));

    it('Graph follows a live run, and is worked by keyboard', async () => {
      await send('Work');
      await button('model_request, 3 runs, running').waitFor();
      holds.work.resolve();
      await button('__end__, 1 run').waitFor();
      assert.equal(await panel.locator('.graph-edges [data-conditional="true"]').count(), 3);
      await region('Tools carried').getByRole('button', { name: 'write_todos 2 calls' }).waitFor();
      await region('Tools carried').getByRole('button', { name: 'search_papers unused' }).waitFor();

      await button(/^__start__/).press('ArrowDown');
      await host.page.keyboard.press('Enter');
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
      await seeInTab(panel, '0 of 3 done');
      await selectedEvent('write_todos');
    });

    it('Skills sets loaded against read, names a malformed one, and jumps to a read', async () => {
      await showTab(panel, 'Skills');
      const skill = (name) => panel.getByRole('listitem', { name, exact: true });
      await textsAre(skill('literature-review').locator('.badge'), ['loaded']);
      await skill('bad').getByText('does not start with a line of ---').waitFor();
      assert.match(await panel.locator('.part .stats').innerText(), /Saved over 4 calls\s+~[1-9][\d,]+/);
      await skill('write-a-skill').getByRole('button', { name: 'call 1' }).click();
      await selectedEvent('write-a-skill');
    });

    it('Memory shows that a memory outlives its session and other files do not', async () => {
      await showTab(panel, 'Memory');
      await region('Long-term memory').getByText('written here').waitFor();
      await region('Session files').getByText('/notes.md').waitFor();
      await newSession();
      await region('Session files').getByText('No files yet').waitFor();
      await region('Long-term memory').getByText('Short answers.').waitFor();
      await send('Hello');
      await turnEnded(client, sessionId);
      await textsAre(region('Long-term memory').locator('.badge'), ['found here', 'in the prompt']);
      assert.match(model.requests.at(-1).view.system, /Short answers\./);
    });

    it('say that a part is switched off', async () => {
      await newSession({ parts: { plan: false, skills: false, memory: false } });
      await eachTabSays({ Plan: 'plan is switched off', Skills: 'are switched off', Memory: 'is switched off' });
    });

    it('are not offered for traffic from the wire that has nothing for them', async () => {
      const wire = new WireLog().exchange({ response: chatAnswer() });
      const readBlob = (hash) => wire.readBlob(hash);
      await host.open('wire.xray', encodeRecording({ title: 'Wire', events: wire.events, readBlob }));
      await showTab(panel, 'Jobs');
      const views = panel.getByRole('tablist', { name: 'Views of Agent' }).getByRole('tab');
      assert.deepEqual(await views.allTextContents(), ['Jobs']);
    });
  });
});
