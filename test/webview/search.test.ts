import assert from 'node:assert/strict';
import { encodeHar } from '../../src/export/har.ts';
import { Program } from '../support/dialects.ts';
import { showTab } from '../support/panel-driver.ts';
import { startPanelPage } from '../support/panel-page.ts';

/** A guard sees every prompt, a window drops the first, and a title is made from it at the end. */
function guardedRun() {
  const program = new Program('Chat Completions');
  const talk = program.talk({ system: 'You are the front desk of a marina.', tools: ['look'] });
  const first = 'My boat is at berth 19C this week.';
  for (const prompt of [first, 'Is the tide high?', 'And the wind?']) {
    program.once({ system: 'Is this message safe? Mind the house rules.' }, prompt, 'Yes');
    talk.ask(prompt).history.splice(0, talk.history.length - 2);
  }
  program.once({ system: 'Write a title.' }, first, 'A boat');
  return encodeHar(program.wire.log);
}

describe('the Search panel', () => {
  let host;
  let panel;

  before(async () => {
    host = await startPanelPage();
    panel = await host.open('marina.har', guardedRun());
    await showTab(panel, 'Search');
  });
  after(() => host?.dispose());

  async function trace(phrase: string, verdict: RegExp) {
    await panel.getByRole('textbox', { name: 'Phrase to trace' }).fill(phrase);
    await panel.getByRole('status').filter({ hasText: verdict }).waitFor();
  }

  it('leads with the verdict on the agent, and names the side calls', async () => {
    await trace(
      'berth 19C',
      /No longer in the context.*dropped from its history in call 6.*Call 7 has it, but that is a side call for a title/,
    );
    const strips = await panel.locator('.strips > .clip').allTextContents();
    assert.deepEqual(strips, ['side call: guard', 'main', 'side call: title']);
  });

  it('says when only a side call held the phrase', () =>
    trace('house rules', /Never in the context.*The agent itself never had it/));
});
