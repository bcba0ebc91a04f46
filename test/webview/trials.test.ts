import assert from 'node:assert/strict';
import { formatUsd } from '../../src/core/text/format.ts';
import { startModel } from '../support/daemon-rig.ts';
import { eventually } from '../support/eventually.ts';
import { seeInTab, showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';
import { FERRY_ANSWER, ferryHar, ferryRequest } from '../support/trial-calls.ts';

const MARKUP = '<img src=x onerror=alert(1)> [go](command:x)';

describe('trying a call again in the Context tab', () => {
  let host, panel, model;
  const replies = [];
  const button = (name: string | RegExp) => panel.getByRole('button', { name, exact: true });
  const box = (name: string) => panel.getByRole('checkbox', { name });
  const card = (name: string) => panel.getByRole('article', { name }).first();
  const isSendable = (expected: boolean) =>
    eventually(async () => assert.equal(await button(/^Send/).isEnabled(), expected));
  const hasKeyboard = (place) =>
    eventually(async () => assert.ok(await place.evaluate((element) => element === document.activeElement)));
  const connect = (fields) =>
    host.client.act('connection.add', { offers: ['completions'], credential: { kind: 'none' }, ...fields });

  before(async () => {
    host = await startPanelPage();
    model = await startModel(() => replies.shift());
    panel = await host.open('ferry.har', ferryHar({ body: { ...ferryRequest, stream: true } }));
  });
  after(() => host?.dispose());

  it('opens from the call, and says how to add a connection', async () => {
    await button('Try again').press('Enter');
    await button('Connect a model').waitFor();
    await card('Original').getByText(FERRY_ANSWER).waitFor();
    await connect({ name: 'Local', api: 'openai-chat', baseUrl: model.baseUrl, model: 'home-made' });
    await seeInTab(panel, 'Price unknown');
    await seeInTab(panel, 'It is translated from Anthropic Messages to Chat Completions');
  });

  it("prefers a connection of the call's own API, and prices all the sends", async () => {
    await connect({ name: 'Claude', api: 'anthropic-messages', baseUrl: model.origin, model: ferryRequest.model });
    await panel.getByRole('spinbutton', { name: 'Times' }).fill('3');
    // 800 tokens in at $3 a million, the first time written to the cache at $3.75, and 20 out at $15.
    await seeInTab(panel, `Estimate: ${formatUsd(0.003 + 2 * 0.0024 + 3 * 0.0003)} for 3 sends`);
    assert.equal(model.requests.length, 0);
  });

  it('switches a call off with its result and edits a text, by keyboard, and sends once on a double click', async () => {
    await box('Send all: Messages').press('End');
    await host.page.keyboard.press('Space');
    await eventually(async () => assert.ok(!(await box('Send assistant calls weather').isChecked())));
    await button(/^user When does/).press('Enter');
    await panel.getByRole('textbox', { name: 'user: content' }).fill('And to Mull?');
    await isSendable(false);
    await isSendable(true);

    replies.push(MARKUP, { status: 500 }, MARKUP);
    await button('Send 3 times').dblclick();
    await card('Send 3').getByText('Identical to send 1.').waitFor();
    await card('Send 1').getByText(MARKUP).waitFor();
    await card('Send 2').getByText('refused the request').waitFor();
    await seeInTab(panel, '2 identical, none like the original, 1 failed');
    await seeInTab(panel, 'Claude · row “user” edited, 2 rows off');
    const expected = [{ role: 'user', content: 'And to Mull?' }, ...ferryRequest.messages.slice(1, 3)];
    assert.deepEqual(
      model.requests.map(({ parsed }) => parsed.messages),
      [expected, expected, expected],
    );
  });

  it('refuses JSON that is not valid with its cause, and keeps it through a visit to another tab', async () => {
    await showTab(panel, 'JSON');
    const json = panel.getByRole('textbox', { name: 'The request as JSON' });
    const text = await json.inputValue();
    assert.equal(JSON.parse(text).messages.length, 3);
    const broken = text.replace('1000,', ',');
    await json.fill(broken);
    await seeInTab(panel, 'It is not JSON: value expected in line 3.');
    await isSendable(false);
    await showTab(panel, 'Ledger');
    await showTab(panel, 'Context');
    assert.equal(await json.inputValue(), broken);
    await json.fill(text.replace('1000,', '77,'));
    await isSendable(true);
  });

  it('streams an answer, and stops', async () => {
    replies.push({ text: 'Half of it', hold: new Promise(() => {}) });
    await button('Send 3 times').click();
    await card('Send 1').getByText('Half', { exact: true }).waitFor();
    await button('Stop').click();
    await seeInTab(panel, '2 not sent');
    assert.equal(await model.requests[3].finished, false);
    assert.deepEqual([model.requests.length, model.requests[3].parsed.max_tokens], [4, 77]);
  });

  it("removes a trial, brings another's changes back, and counts it on the way in, and never drops the keyboard", async () => {
    await button('Remove this trial').first().click();
    await seeInTab(panel, /^1 trial · .* outside the bill/);
    await hasKeyboard(panel.locator('.trial-list'));
    await button('Reset').press('Enter');
    await hasKeyboard(panel.getByRole('tab', { name: 'JSON' }));
    await showTab(panel, 'Rows');
    await eventually(async () => assert.ok(await box('Send assistant calls weather').isChecked()));
    await button("Start from this trial's changes").click();
    await button(/^user And to Mull/).waitFor();
    await button('Back to call 1').press('Enter');
    await hasKeyboard(button('Try again 1'));
  });

  it('says why a call cannot be tried', async () => {
    const body = { model: 'gpt-5', previous_response_id: 'resp_1', input: 'And then?' };
    await host.open('held.har', ferryHar({ url: 'https://models.test/v1/responses', body }));
    await button('Try again').click();
    await seeInTab(panel, 'which this session never saw');
  });
});
