import assert from 'node:assert/strict';
import { encodeHar } from '../../src/export/har.ts';
import { formatUsd } from '../../src/core/text/format.ts';
import { eventually } from '../support/eventually.ts';
import { seeInTab, seriousViolations, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { wastefulRun } from '../support/wasteful-run.ts';
import { chatAnswer, WireLog } from '../support/wire-log.ts';

describe('the What if tab', () => {
  let host, panel, sessionId;
  const box = (name: string) => panel.getByRole('checkbox', { name });

  /** The three costs on screen are those of the query for these changes, and the third is another. */
  function shows(changes: object) {
    return eventually(async () => {
      const { actual, simulated, cost } = await host.client.query('whatif.price', { sessionId, ...changes });
      assert.notEqual(cost, simulated);
      const expected = [actual, simulated, cost].map((usd) => formatUsd(usd));
      assert.deepEqual(await panel.locator('.what-if-runs .number').allTextContents(), expected);
    });
  }

  before(async () => {
    host = await startPanelPage();
    panel = await host.open('trip.har', wastefulRun());
    [{ id: sessionId }] = await host.client.query('sessions.list', {});
  });
  after(() => host?.dispose());

  it('opens from a finding with its change ticked, and says what it assumes', async () => {
    await showTab(panel, 'Findings');
    const finding = panel.getByRole('article', { name: 'never called' });
    const [, amount] = /saves (\S+)\.$/.exec(await finding.getByText('In a simulation').textContent());
    await finding.getByRole('button', { name: 'What if the unused tools were dropped?' }).click();
    await seeInTab(panel, `This would save about ${amount}`);
    assert.ok(await box('Drop the tools').isChecked());
    await shows({ dropUnusedTools: true });
    await seeInTab(panel, 'assumes that the agent takes the same steps');
    await seeInTab(panel, '1 tool is dropped: send_mail.');
  });

  it('adds changes up, by keyboard', async () => {
    await box('Best cache').press('Space');
    await shows({ dropUnusedTools: true, cache: 'best' });
    await panel.getByRole('textbox', { name: 'Cap tool results' }).fill('1,500');
    await shows({ dropUnusedTools: true, cache: 'best', capResults: 1500 });
    await box('No cache').press('Space');
    await shows({ dropUnusedTools: true, cache: 'none', capResults: 1500 });
    assert.ok(!(await box('Best cache').isChecked()));
    assert.deepEqual(await seriousViolations(panel, '[role="tabpanel"]'), []);
  });

  it('names a size that is no number and a model that has no price, and keeps the switches', async () => {
    await panel.getByRole('textbox', { name: 'Cap tool results' }).fill('lots');
    await panel.getByRole('alert').getByText('Give a whole number').waitFor();
    await shows({ dropUnusedTools: true, cache: 'none' });
    const model = panel.getByRole('combobox', { name: 'Model' });
    await model.fill('<b>mine</b>');
    await seeInTab(panel, 'No price is known for the model "<b>mine</b>"');
    await panel.locator('datalist option[value="gpt-4o-mini"]').waitFor({ state: 'attached' });
    await model.fill('gpt-4o-mini');
    await shows({ dropUnusedTools: true, cache: 'none', model: 'gpt-4o-mini' });
  });

  it('starts afresh in another session, and says when there is nothing to price', async () => {
    await host.open('other.har', encodeHar(new WireLog().exchange({ response: chatAnswer({ model: 'gpt-4o' }) })));
    await seeInTab(panel, 'Tick a change to see what it would save');
    await host.open('refused.har', encodeHar(new WireLog().exchange({ status: 429 })));
    await seeInTab(panel, 'Nothing to price yet');
  });
});
