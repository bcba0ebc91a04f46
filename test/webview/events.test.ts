import assert from 'node:assert/strict';
import { jumpTo } from '../../src/core/protocol/view.ts';
import { encodeRecording } from '../../src/export/recording.ts';
import { ClaudeLog } from '../support/agent-logs.ts';
import { byPrompt } from '../support/agent-scripts.ts';
import { startHome } from '../support/daemon-rig.ts';
import { eventually } from '../support/eventually.ts';
import { eventRow, readTable, rowsOf, selectedRow, seriousViolations, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { TimedRun, twoReaders } from '../support/timed-run.ts';
import { chatAnswer, WireLog } from '../support/wire-log.ts';

const SIZE = { width: 1100, height: 700 };

describe('Events, Ledger and Jobs', () => {
  let host, panel, client;
  const hold = Promise.withResolvers();
  const open = async (name, log) => (panel = await host.open(name, encodeRecording(log)));
  const barOf = (text) => eventRow(panel, text).locator('.waterfall-bar');
  const status = () => panel.getByRole('region', { name: 'Events' }).getByRole('status');
  const jump = (tab, seq) => host.focus({ ...jumpTo(tab), selection: { seq }, selectedAt: Date.now() });

  /** A selected row that is only drawn, just beyond the edge, is not seen. */
  const sees = (list, text) =>
    eventually(async () => {
      const row = await selectedRow(panel, list, text).boundingBox({ timeout: 1000 });
      const frame = await panel.getByRole('treegrid', { name: list }).boundingBox();
      assert.ok(row.y >= frame.y && row.y + row.height <= frame.y + frame.height + 1);
    });

  before(async () => {
    ({ client } = await startHome(byPrompt({ Think: [{ text: 'One moment, please.', hold: hold.promise }] })));
    host = await startPanelPage(SIZE, client);
  });
  after(() => (hold.resolve(), host?.dispose()));

  describe('as a waterfall', () => {
    it('draws parallel lanes on one axis, and says each figure in words', async () => {
      await open('readers.xray', twoReaders().log());
      await showTab(panel, 'Waterfall');
      const [first, north, south, fetch] = await Promise.all(
        ['call 1', 'call 2', 'call 3', 'fetch_paper'].map((text) => barOf(text).boundingBox()),
      );
      const seconds = (px) => Math.round((3 * px) / first.width);
      assert.deepEqual(
        [north, south, fetch].map(({ x, width }) => [seconds(x - first.x), seconds(width)]),
        [
          [3, 3],
          [3, 8],
          [6, 7],
        ],
      );
      await panel.getByRole('img', { name: 'Waiting 1.0s, Streaming 7.0s, from 3.0s.' }).waitFor();
      await panel.getByRole('img', { name: 'The whole session, 30.0s at work: main, reader 1, reader 2' }).waitFor();
      await eventRow(panel, '2h 00m idle').waitFor();
      assert.deepEqual(
        await seriousViolations(panel, '[aria-label="Events"]', ['aria-required-children', 'role-img-alt']),
        [],
      );
    });

    it('shares its selection and keys with the list', async () => {
      await panel.locator('.track > [data-time="tools"]').click();
      await sees('Events', 'fetch_paper');
      await panel.getByRole('treegrid', { name: 'Events' }).press('ArrowUp');
      await showTab(panel, 'List');
      await sees('Events', 'call 3');
      await showTab(panel, 'Waterfall');
    });

    it('fits its axis to the rows in view, so that a call among 500 can be read', async () => {
      const run = new TimedRun().turn(0, 1000);
      for (let call = 0; call < 500; call++) run.call(call * 2, call * 2 + 1, call * 2 + 2);
      await open('long.xray', run.log());
      await panel.getByRole('treegrid', { name: 'Events' }).press('End');
      await eventually(async () => {
        const ticks = await panel.locator('.waterfall-tick').allInnerTexts();
        assert.ok(ticks.length > 1 && ticks.every((tick) => /^1[56]:\d\d$/.test(tick)), ticks.join());
        assert.ok((await barOf('call 500').boundingBox()).width > 5);
      });
      assert.ok((await rowsOf(panel, 'Events').count()) < 60);
    });

    it('grows a running call while no event comes', async () => {
      const { sessionId } = await client.act('session.create', {});
      host.focus({ sessionId });
      await client.act('turn.send', { sessionId, text: 'Think' });
      await panel.getByRole('img', { name: /Streaming .* so far/ }).waitFor();
      await panel.getByRole('img', { name: /Streaming [1-9][\d.]*s so far/ }).waitFor();
      hold.resolve();
      await panel.getByRole('img', { name: /so far/ }).waitFor({ state: 'detached' });
    });

    it('is not offered without times', async () => {
      await open('untimed.xray', new WireLog().exchange({ response: chatAnswer(), labels: { untimed: true } }));
      await eventRow(panel, '100 → 0').waitFor();
      assert.equal(await panel.getByRole('tab', { name: 'Waterfall' }).or(panel.locator('.tracks')).count(), 0);
    });
  });

  describe('after a jump', () => {
    const seqs = {};
    before(async () => {
      const run = twoReaders()
        .add(2, { kind: 'graph.task', taskId: 'k', node: 'tidy_up', phase: 'start' })
        .turn(8000, 8400);
      for (let call = 0; call < 200; call++) run.call(8000 + call * 2, 8001 + call * 2, 8002 + call * 2);
      const log = run.log();
      seqs.step = log.events.find(({ kind }) => kind === 'graph.task').seq;
      seqs.late = log.events.filter(({ kind }) => kind === 'http.request')[149].seq;
      await open('jumps.xray', log);
      await showTab(panel, 'List');
    });

    it('show a graph step, and say why', async () => {
      jump('events', seqs.step);
      await sees('Events', 'tidy_up');
      await status().getByText('One graph step is shown because it was selected.').waitFor();
    });

    it('show what a text hides, keep the text, and let a new text hide it again', async () => {
      const filter = panel.getByRole('textbox', { name: 'Filter events' });
      await filter.fill('fetch_paper');
      await status().getByText('The filter hides the selected event.').waitFor();
      jump('events', seqs.late);
      await sees('Events', 'call 150');
      assert.deepEqual([await rowsOf(panel, 'Events').count(), await filter.inputValue()], [2, 'fetch_paper']);

      await filter.fill('no such words');
      await panel.getByText('No event matches').waitFor();
      jump('events', seqs.late);
      await sees('Events', 'call 150');
      await status().getByRole('button', { name: 'Clear the filter' }).click();
      await eventRow(panel, 'call 151').waitFor();
    });

    it('show what "This lane" or a kind hides', async () => {
      await panel.getByRole('treegrid', { name: 'Events' }).press('Home');
      await eventRow(panel, 'fetch_paper').click();
      await panel.getByRole('button', { name: 'This lane' }).click();
      await eventRow(panel, 'call 1').waitFor({ state: 'detached' });
      jump('events', seqs.late);
      await sees('Events', 'call 150');

      await status().getByRole('button', { name: 'Clear the filter' }).click();
      await panel.getByRole('button', { name: 'Kinds' }).click();
      await panel.getByRole('button', { name: /^Gates/ }).click();
      await eventRow(panel, 'call 150').waitFor({ state: 'detached' });
      jump('events', seqs.late);
      await sees('Events', 'call 150');
      await status().getByRole('button', { name: 'Clear the filter' }).click();
    });

    for (const list of ['Events', 'Ledger', 'Jobs']) {
      it(`go back to a row of ${list} that was selected already, and scrolled away`, async () => {
        jump(list.toLowerCase(), seqs.late);
        await sees(list, 'call 150');
        await panel.getByRole('treegrid', { name: list }).evaluate((element) => element.scrollTo(0, 0));
        await rowsOf(panel, list).filter({ hasText: 'Work from second 0' }).waitFor();
        jump(list.toLowerCase(), seqs.late);
        await sees(list, 'call 150');
      });
    }
  });

  describe('with long names and large figures', () => {
    before(async () => {
      const log = new ClaudeLog({ model: 'claude-sonnet-4-5-20250929' }).prompt('Count all the stock');
      log.contextTokens = 900_000;
      for (let step = 0; step < 150; step++) {
        log.at += 700_000;
        log.tool('mcp__warehouse_inventory__count_items_on_every_shelf', { step }, 'Counted.');
      }
      log.reply([{ type: 'tool_use', id: 'toolu_last', name: 'Bash', input: { command: 'sleep 9' } }]);
      panel = await host.open('stock.jsonl', log.text);
    });

    for (const width of [350, 700, 850, 1090]) {
      it(`cut no figure and overlap no cell at ${width} px`, async () => {
        await host.page.setViewportSize({ width, height: 700 });
        for (const list of ['Ledger', 'Jobs', 'Events']) {
          if (list !== 'Events' || width < 700) await showTab(panel, list);
          await eventually(async () => {
            const faults = await panel.getByRole('treegrid', { name: list }).evaluate(overflowsIn);
            assert.deepEqual(faults, [], list);
          });
        }
      });
    }

    it('open a row of the ledger to the figures that have no column', async () => {
      await host.page.setViewportSize({ width: 350, height: 700 });
      await showTab(panel, 'Ledger');
      await panel.getByText(/^Open a row for \d more figures/).waitFor();
      assert.equal((await readTable(panel, 'Ledger'))[0].Cached, undefined);
      await rowsOf(panel, 'Ledger').nth(2).click();
      await panel.locator('.list-detail').getByText('900,000').waitFor();
    });

    it('say that a log has no result for a tool, and not that it was cut', async () => {
      await showTab(panel, 'Jobs');
      await panel.getByRole('treegrid', { name: 'Jobs' }).press('End');
      await selectedRow(panel, 'Jobs', /Bash.*no result/).waitFor();
    });
  });
});

/** The cells whose text passes their own edges or the list's. A text that ends in an ellipsis does not. */
function overflowsIn(list) {
  const right = list.getBoundingClientRect().left + list.clientWidth;
  const cells = [...list.querySelectorAll('.list-row > *')].filter((cell) => cell.textContent);
  if (cells.length < 10) return ['too few cells'];
  const isCut = (cell) => cell.scrollWidth > cell.clientWidth + 1 || cell.getBoundingClientRect().right > right;
  return cells.filter(isCut).map((cell) => cell.textContent);
}
