import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { demoPath } from '../../src/runtime/daemon/demos.ts';
import { ClaudeLog, prose } from '../support/agent-logs.ts';
import { layoutFaults } from '../support/layout-audit.ts';
import { eachView } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { wastefulRun } from '../support/wasteful-run.ts';

/** What is left for the panel in windows of 400, 900 and 1440 px. */
const WIDTHS = [352, 852, 1392];
const ALWAYS = ['Overview', 'Context', 'Breakdown', 'Treemap', 'Ledger', 'Findings', 'What if'];

function agentLog(): string {
  const log = new ClaudeLog().prompt('Find out why the nightly stock report is late, and mend it.');
  for (let step = 0; step < 12; step++) {
    log.tool('mcp__warehouse_inventory__search_every_shelf', { query: prose(30) }, prose(9000));
  }
  return log.answer('It waited for a lock.').text;
}

describe('every view of the X-ray panel', () => {
  let host;
  before(async () => void (host = await startPanelPage()));
  after(() => host?.dispose());

  const sessions = {
    'demo.xray': [() => readFileSync(demoPath('review')), ['Plan', 'Files', 'Graph', 'Skills', 'Memory']],
    'trip.har': [wastefulRun, []],
    'agent.jsonl': [agentLog, []],
  };
  for (const [name, [content, own]] of Object.entries(sessions)) {
    it(`has no text cut off or on top of other text, at any width, for ${name}`, async () => {
      const panel = await host.open(name, content());
      const [seen, faults] = [[], []];
      for (const width of WIDTHS) {
        await host.page.setViewportSize({ width, height: 800 });
        await panel.getByRole('tab', { name: 'Events' }).waitFor({ state: width < 700 ? 'visible' : 'detached' });
        seen.length = 0;
        for await (const view of eachView(panel)) {
          seen.push(view);
          faults.push(...(await layoutFaults(panel)).map((fault) => `${view} at ${width}: ${fault}`));
        }
      }
      assert.deepEqual(faults, []);
      assert.deepEqual(seen, [...ALWAYS, ...own, 'Jobs', 'Search', 'Compare']);
    });
  }

  it('would be caught with a figure cut off, or with two on top of each other', async () => {
    await host.page.setContent(`<div class="number" style="width: 20px; overflow: hidden; text-overflow: ellipsis">$1,204.50</div>
      <div style="display: flex"><span style="width: 20px; min-width: 0">41,203</span><span>83%</span></div>`);
    const faults = await layoutFaults(host.page.locator('body'));
    assert.deepEqual(faults, ['cut: "$1,204.50"', 'collide: "41,203" and "83%"']);
  });
});
