import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { demoPath } from '../../src/runtime/daemon/demos.ts';
import { SOUTH, startCoastSurvey } from '../support/coast-survey.ts';
import { eventually } from '../support/eventually.ts';
import { seeInTab, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { wastefulRun } from '../support/wasteful-run.ts';

describe('the Compare tab', () => {
  let host, panel;
  const figures = async (name) => {
    const row = panel.getByRole('rowheader', { name, exact: true }).locator('..');
    return (await row.getByRole('cell').allTextContents()).slice(0, 2);
  };

  before(async () => {
    host = await startPanelPage({ width: 1100, height: 800 }, (await startCoastSurvey()).client);
  });
  after(() => host?.dispose());

  it('asks for a second session where there is one branch', async () => {
    panel = await host.open('trip.har', wastefulRun());
    await showTab(panel, 'Compare');
    await seeInTab(panel, 'Pick a session for B');
  });

  it("starts with a session's own branches, and takes another session", async () => {
    await host.open('review.xray', readFileSync(demoPath('review')));
    await seeInTab(panel, 'The first that differ are');
    await panel.getByRole('combobox', { name: 'Session B' }).press('End');
    await seeInTab(panel, 'They have no request in common');
    assert.equal((await figures('Calls'))[1], '3');
  });

  it('swaps the sides, and picks another by keyboard', async () => {
    await panel.getByRole('button', { name: 'Swap A and B' }).click();
    await eventually(async () => assert.equal((await figures('Calls'))[0], '3'));
    await panel.getByRole('combobox', { name: 'Session B' }).press('End');
    await seeInTab(panel, 'both made the same 3 requests');
    await panel.getByRole('combobox', { name: 'Branch B' }).press('ArrowUp');
    await seeInTab(panel, 'They have 1 request in common');
    assert.deepEqual(await figures('Calls'), ['3', '2']);
    assert.deepEqual(await figures('Tool calls'), ['1', '0']);
    await panel.getByRole('region', { name: 'Where they part' }).getByText(SOUTH).first().waitFor();
  });

  it('fits a narrow window', async () => {
    await host.page.setViewportSize({ width: 410, height: 700 });
    await panel.getByRole('tab', { name: 'Events' }).waitFor();
    assert.ok(await panel.locator('.compare-body').evaluate((body) => body.scrollWidth <= body.clientWidth));
  });
});
