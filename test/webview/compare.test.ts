import assert from 'node:assert/strict';
import { encodeHar } from '../../src/export/har.ts';
import { SOUTH, startCoastSurvey } from '../support/coast-survey.ts';
import { seeInTab, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { wastefulRun } from '../support/wasteful-run.ts';
import { chatAnswer, chatRequest, user, WireLog } from '../support/wire-log.ts';

function runAt(at: number, input: number): Uint8Array {
  const log = Object.assign(new WireLog(), { at });
  const request = chatRequest([user(`Read ${input} lines`)], 'gpt-4o');
  return encodeHar(log.exchange({ request, response: chatAnswer({ model: 'gpt-4o', input }) }));
}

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

  it('makes the earlier run the baseline, whichever is open and whichever was stored first', async () => {
    await host.open('after.har', runAt(Date.UTC(2026, 10, 2), 150));
    await host.open('before.har', runAt(Date.UTC(2026, 10, 1), 1000));
    const [before, after] = await host.client.query('sessions.list', {});
    for (const [own, other] of [
      [before, after],
      [after, before],
    ]) {
      host.focus({ sessionId: own.id, compared: [{ sessionId: own.id }, { sessionId: other.id }] });
      await panel.locator(`.header .badge[title$="${own.title}"]`).waitFor();
      await seeInTab(panel, 'A, the earlier run, is the baseline');
      await panel.getByRole('row', { name: /^Cost .*−85%/ }).waitFor();
      assert.deepEqual(await figures('Tokens in'), ['1,000', '150']);
    }
  });

  it('keeps a swap, and says that the baseline is then the later run', async () => {
    await panel.getByRole('button', { name: 'Swap A and B' }).click();
    await showTab(panel, 'Context');
    await showTab(panel, 'Compare');
    await seeInTab(panel, 'A, the later run, is the baseline');
    assert.deepEqual(await figures('Tokens in'), ['150', '1,000']);
  });

  it('leaves the keyboard in a list whose run becomes the baseline', async () => {
    // The list is newest first, so this goes to after.har and back.
    const list = (name) => panel.getByRole('combobox', { name });
    await list('Session B').press('ArrowDown');
    await seeInTab(panel, 'both made the same 1 request');
    await host.page.keyboard.press('ArrowUp');
    await seeInTab(panel, 'A, the earlier run, is the baseline');
    assert.ok(await list('Session A').evaluate((element) => element.matches(':focus-within')));
    assert.ok((await list('Session A').boundingBox()).y < (await list('Session B').boundingBox()).y);
  });

  it("starts with a session's own branches, the earlier as the baseline", async () => {
    const { id } = (await host.client.query('sessions.list', {})).at(-1);
    host.focus({ sessionId: id });
    await seeInTab(panel, 'They have 1 request in common');
    await seeInTab(panel, 'A, the earlier run, is the baseline');
    assert.deepEqual(await figures('Calls'), ['2', '3']);
    assert.deepEqual(await figures('Tool calls'), ['0', '1']);
    await panel.getByRole('region', { name: 'Where they part' }).getByText(SOUTH).first().waitFor();
  });

  it('picks another branch by keyboard', async () => {
    await panel.getByRole('combobox', { name: 'Branch A' }).press('ArrowDown');
    await seeInTab(panel, 'both made the same 3 requests');
    await host.page.keyboard.press('ArrowUp');
    await seeInTab(panel, 'They have 1 request in common');
  });

  it('fits a narrow window', async () => {
    await host.page.setViewportSize({ width: 410, height: 700 });
    await panel.getByRole('tab', { name: 'Events' }).waitFor();
    assert.ok(await panel.locator('.compare-body').evaluate((body) => body.scrollWidth <= body.clientWidth));
  });
});
