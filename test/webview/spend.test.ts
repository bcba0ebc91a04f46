import assert from 'node:assert/strict';
import { join } from 'node:path';
import { jumpTo } from '../../src/core/protocol/view.ts';
import { ClaudeLog, prose } from '../support/agent-logs.ts';
import { closeDaemons, joinHome } from '../support/daemon-rig.ts';
import { eventually } from '../support/eventually.ts';
import { tempDir } from '../support/home.ts';
import { assertOnlyText, MARKUP } from '../support/hostile-session.ts';
import { selectedRow } from '../support/panel-driver.ts';
import { startPlainPage } from '../support/plain-page.ts';

const LOG_START = Date.parse('2026-03-02T12:00:00Z');
const DAY_MS = 86_400_000;
const HOSTILE = `${MARKUP} onerror="document.body.dataset.owned=1">`;
const dayOf = (days: number) => new Date(LOG_START + days * DAY_MS).toLocaleDateString('sv');

describe('coding agents’ logs in the webviews', () => {
  let client, host, page;
  const user = tempDir('user');
  const save = (log: ClaudeLog) => log.save(join(user, '.claude', 'projects', 'p', `${log.sessionId}.jsonl`));
  const section = (name: string) => page.getByRole('region', { name, exact: true });
  const button = (name: string | RegExp) => page.getByRole('button', { name });
  const bars = () => page.getByRole('toolbar', { name: 'Cost over time' }).getByRole('button');
  const seeTotals = (text: RegExp) => eventually(async () => assert.match(await section('Totals').innerText(), text));

  async function show(view: string, served = client): Promise<void> {
    await host?.dispose();
    host = await startPlainPage(view, served);
    ({ page } = host);
  }

  before(async () => {
    ({ client } = await joinHome(tempDir('home'), 'test', { env: { HOME: user } }));
    const start = (days: number, options = {}) => new ClaudeLog({ at: LOG_START + days * DAY_MS, ...options });
    save(start(0).prompt('Count the stock').tool('Read', {}, prose(9000)).answer('Done.'));
    save(start(4, { cwd: '/work/till', model: 'claude-haiku-4-5' }).prompt('Open the till').answer('Open.'));
    const hostile = start(2, { cwd: `/work/${HOSTILE}`, model: HOSTILE });
    save(hostile.prompt(`Try ${HOSTILE}`).tool(HOSTILE, {}, HOSTILE).answer(HOSTILE));
  });
  after(async () => {
    await host?.dispose();
    await closeDaemons();
  });

  describe('the Spend page', () => {
    before(() => show('spend'));

    it('leads with the permissions, then with the total once one is given by keyboard', async () => {
      await page.getByText('No spend to show yet').waitFor();
      assert.equal(await page.getByRole('region').first().getAttribute('aria-label'), 'Coding agents’ logs');
      await button('Refresh').focus();
      await page.keyboard.press('Tab');
      await page.keyboard.press('Enter');
      await seeTotals(/Calls\s+5\s+Sessions\s+3/);
      assert.equal(await page.getByRole('region').first().getAttribute('aria-label'), 'Totals');
    });

    it('shows a cost that is not known as unknown, and the total as a lower bound', async () => {
      await seeTotals(/≥ \$0\.\d+[^]*leaves out 2 calls with no known price/);
      assert.match(await section('By model').getByRole('button').last().innerText(), /unknown$/);
      assert.equal(await bars().nth(2).getAttribute('aria-label'), `${dayOf(2)}: unknown, 2 calls`);
    });

    it('keeps a model’s colour in a range that leaves the costlier ones out', async () => {
      const haiku = section('By model').getByRole('button', { name: /haiku/ }).locator('[data-series]');
      assert.equal(await haiku.getAttribute('data-series'), '1');
      await bars().nth(4).click();
      await seeTotals(/Calls\s+1\s/);
      assert.equal(await haiku.getAttribute('data-series'), '1');
      assert.equal(await bars().locator('[data-series]').getAttribute('data-series'), '1');
      assert.equal(await page.locator('.spend-legend [data-series="1"] + span').innerText(), 'claude-haiku-4-5');
      await show('spend');
      await seeTotals(/Calls\s+5/);
    });

    it('keeps text from a log as text', async () => {
      await button(/^Calls and tool results of Try/).click();
      for (const name of ['By model', 'By project', 'By tool', 'Costliest calls', 'Largest tool results']) {
        await section(name).getByText(MARKUP).first().waitFor();
      }
      await assertOnlyText(page.locator('body'));
    });

    it('keeps idle days on the axis, and narrows to a day by keyboard', async () => {
      assert.equal(await bars().count(), 5);
      await bars().last().focus();
      await page.keyboard.press('ArrowLeft');
      await section('By day')
        .getByText(`${dayOf(3)}: no calls`)
        .waitFor();
      await page.keyboard.press('Home');
      await page.keyboard.press('Enter');
      await seeTotals(/Calls\s+2\s+Sessions\s+1/);
      assert.equal(await bars().count(), 1);
      assert.equal(await page.getByLabel('Last day').inputValue(), dayOf(0));
    });

    it('draws two years by the week, from a date that is typed', async () => {
      await page.getByLabel('First day').focus();
      // Slowly, so that answers arrive while it is half typed.
      await page.keyboard.type(dayOf(-727).replace(/(\d+)-(\d+)-(\d+)/, '$2$3$1'), { delay: 80 });
      await section('By week').waitFor();
      await eventually(async () => assert.equal(await bars().count(), 104));
      await button('All time').click();
    });

    it('filters by a project or model until that is cleared', async () => {
      await section('By project').getByRole('button', { name: /^till/ }).click();
      await seeTotals(/Calls\s+1\s/);
      await button('Clear the filter on the project till').click();
      await section('By model')
        .getByRole('button', { name: /sonnet/ })
        .click();
      await seeTotals(/Calls\s+2\s/);
      await page.getByLabel('First day').fill(dayOf(1));
      await button('Show everything').click();
      await seeTotals(/Calls\s+5\s/);
    });

    it('refreshes by itself, shows progress, and stays stopped after a cancel or a failure', async () => {
      // The daemon's own readings end too soon to be seen, so its state is played here.
      let state = {};
      const [acted, watchers] = [[], []];
      const play = (next: object) => {
        state = next;
        for (const watcher of watchers) watcher({ topic: 'logs' });
      };
      const refreshes = () => acted.filter((name) => name === 'spend.refresh').length;
      await show('spend', {
        act: async (name) => void acted.push(name),
        query: async (name, params) => {
          const answer = await client.query(name, params);
          return name === 'logs.state' ? { agents: answer.agents, ...state } : answer;
        },
        watch(watcher) {
          watchers.push(watcher);
          return { dispose: () => watchers.pop() };
        },
      });
      await eventually(() => assert.equal(refreshes(), 1));
      await page.clock.install();
      play({ outcome: 'done' });
      await eventually(async () => {
        await page.clock.fastForward(30_000);
        assert.ok(refreshes() > 1);
      });

      play({ progress: { step: 'counting', done: 1200, total: 10_000 } });
      await page.getByText('Counting: 1,200 of 10,000').waitFor();
      await button('Cancel').click();
      await eventually(() => assert.equal(acted.at(-1), 'spend.cancel'));
      play({ outcome: 'cancelled' });
      await page.getByRole('alert').getByText('The reading was cancelled').waitFor();
      await page.clock.fastForward(120_000);
      play({ outcome: 'failed', error: 'The disk is full.' });
      await page.getByRole('alert').getByText('The reading failed: The disk is full.').waitFor();
      assert.equal(acted.at(-1), 'spend.cancel');
      await button('Refresh').click();
      await eventually(() => assert.equal(acted.at(-1), 'spend.refresh'));
    });
  });

  describe('a log as a session', () => {
    it('shows a row that is jumped to, though it is old and the other view was left on', async () => {
      const log = new ClaudeLog().prompt('Look everywhere').tool('Read', {}, prose(5000, 'first'));
      for (let step = 0; step < 110; step++) log.tool('Grep', { step }, `match ${step}`);
      const { sessionId } = await client.act('logs.open', { path: save(log.answer('Done.')) });
      const [{ selection }] = (await client.query('spend.session', { sessionId })).results;
      const { seq } = await client.query('context.call', { sessionId });
      await show('xray');
      await button('Open a recording').waitFor();
      host.tell('view.focus', { sessionId, tab: 'context' });
      await page.getByRole('tab', { name: 'What changed' }).click();
      host.tell('view.focus', { selection: { seq, row: selection.row }, ...jumpTo('context') });
      await selectedRow(page, 'Rows of the request', 'Line 1 of the first report').waitFor();
    });

    it('lets the chat show a branch that the log has left', async () => {
      const log = new ClaudeLog().prompt('Pick a colour').answer('Which kind?');
      const fork = log.parentUuid;
      log.prompt('A warm one').answer('Ochre.').parentUuid = fork;
      const { sessionId } = await client.act('logs.open', { path: save(log.prompt('A cold one').answer('Teal.')) });
      await show('chat');
      await page.getByText('See inside an agent').waitFor();
      host.tell('view.focus', { sessionId });
      await page.getByText('This is a log of Claude Code.').waitFor();
      await page.getByText('Teal.').waitFor();
      await page.getByRole('combobox', { name: 'Branch' }).click();
      await page.getByRole('option', { name: /A warm one/ }).click();
      await page.getByText('Ochre.').waitFor();
      assert.equal(await page.getByText('Teal.').count(), 0);
    });
  });
});
