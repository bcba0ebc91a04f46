import assert from 'node:assert/strict';
import { FULL_PARTS } from '../../src/core/text/lean.ts';
import { startChatPage } from '../support/chat-page.ts';
import { eventually } from '../support/eventually.ts';

const never = new Promise(() => {});

describe("the chat's commands and offers", () => {
  let host, model, chat, script, sessionId;
  const calls = () => model.requests.flatMap(({ view }) => view ?? []);

  before(async () => {
    host = await startChatPage((request) => script(request));
    ({ model, chat } = host);
    await host.client.act('prices.set', { overrides: { tiny: { input: 0, output: 0, window: 4096 } } });
  });
  beforeEach(async () => {
    script = ({ prompt }) => `You said: ${prompt}`;
    sessionId = await host.newSession();
  });
  after(() => host?.dispose());

  it('runs a command with its argument, holds back a mistyped one, and sends neither', async () => {
    await chat.send('/model other');
    await chat.sees('The next turn uses other.');
    await chat.send('/compact now');
    await chat.sees('There is nothing to compact yet.');
    await chat.send('/policy write_file maybe');
    await chat.sees('Write /policy TOOL allow, ask or deny.');
    assert.equal(await chat.composer.inputValue(), '/policy write_file maybe');
    await chat.send('/modle x');
    await chat.sees('Did you mean /model?');
    assert.deepEqual([calls().length, await chat.turns.count()], [0, 0]);

    await chat.press('Send it as a prompt');
    await chat.turn('You said: /modle x');
    assert.equal(calls()[0].model, 'other');
  });

  it('sends no command from an edited message', async () => {
    await chat.ask('Apples');
    await chat.press('Edit and run from here');
    await chat.body.getByRole('textbox', { name: 'Edited message' }).fill('/model other');
    await chat.press('Run from here');
    await chat.sees('That is a command.');
    assert.equal(calls().at(-1).prompt, 'Apples');
  });

  it('shows a slow compaction with Stop, and offers no Resume once one has finished', async () => {
    let summary: object = { text: 'A slow summary', hold: never };
    script = ({ tools, prompt }) => {
      if (tools.length === 0) return summary;
      return prompt === 'Figs' ? { text: 'Figs without end', hold: never } : 'Noted.';
    };
    for (const fruit of ['Apples', 'Pears', 'Plums']) await chat.ask(fruit);
    await chat.send('Figs');
    await chat.body.locator('.markdown', { hasText: 'Figs' }).waitFor();
    await chat.press('Stop');
    await chat.button('Resume').waitFor();

    await chat.send('/compact now');
    await chat.sees('Compacting the conversation…');
    await eventually(() => assert.equal(calls().at(-1).tools.length, 0));
    assert.equal(await chat.button('Resume').count(), 0);
    await chat.body.getByTitle('Stop compacting').click();
    await chat.sees('Nothing was compacted. It was stopped.');
    assert.equal(await model.requests.at(-1).finished, false);
    await chat.button('Resume').waitFor();

    const held = Promise.withResolvers();
    summary = { text: 'The user listed fruit.', hold: held.promise };
    const elsewhere = host.client.act('session.compact', { sessionId });
    await chat.sees('Compacting the conversation…');
    await chat.body.getByText('Nothing was compacted').waitFor({ state: 'detached' });
    held.resolve(undefined);
    await elsewhere;
    await chat.sees(/Send a new prompt to go on/);
    assert.equal(await chat.button('Resume').count(), 0);
  });

  it('offers the lean harness where the window is too small, and sends the prompt again', async () => {
    await chat.send('/model tiny');
    await chat.sees('The next turn uses tiny.');
    const before = calls().length;
    await chat.ask('Will it fit', 'failed');
    await chat.button('Use the lean harness').waitFor();
    assert.equal(calls().length, before);
    await chat.button('Use the lean harness').press('Enter');
    await chat.turn('You said: Will it fit');
    assert.ok(model.requests.at(-1).usage.input < 4096);

    await chat.send('long '.repeat(4000));
    await chat.button('Choose Model…').waitFor();
    assert.equal(await chat.button('Use the lean harness').count(), 0);
  });

  it('goes lean by a command, and says so until the harness is full again', async () => {
    const label = chat.body.locator('.composer').getByText('Lean', { exact: true });
    await chat.send('/lean');
    await chat.sees(/The next turn uses the lean harness/);
    await chat.ask('Light');
    assert.ok(!calls().at(-1).tools.includes('task'));
    await label.waitFor();

    await host.client.act('session.configure', { sessionId, config: { parts: FULL_PARTS } });
    await label.waitFor({ state: 'detached' });
    await chat.ask('Heavy');
    assert.ok(calls().at(-1).tools.includes('task'));
  });
});
