import assert from 'node:assert/strict';
import { join } from 'node:path';
import { startChatPage } from '../support/chat-page.ts';
import { joinHome } from '../support/daemon-rig.ts';
import { gatedScript } from '../support/gated-script.ts';
import { tempDir } from '../support/home.ts';
import { rowsOf, showTab } from '../support/panel-driver.ts';
import { startPlainPage } from '../support/plain-page.ts';

describe("the chat's approvals, questions and limits", () => {
  let host, model, chat, terminal, sessionId;

  before(async () => {
    host = await startChatPage(gatedScript);
    ({ model, chat } = host);
    ({ client: terminal } = await joinHome(host.home, 'terminal', { name: 'terminal' }));
  });
  beforeEach(async () => {
    sessionId = await host.newSession({ policy: { write_file: 'ask' } });
  });
  after(() => host?.dispose());

  it('stops asking after "Allow for this session"', async () => {
    await chat.send('Write /one.md');
    await chat.press('Allow for this session');
    await chat.turn('Write /one.md');
    await chat.ask('Write /two.md');
    await chat.ask('List');
    assert.deepEqual(model.requests.at(-1).view.results[0].text.match(/\/\w+\.md/g), ['/one.md', '/two.md']);
  });

  it('answers a question by a choice', async () => {
    await chat.send('Ask me');
    await chat.sees('The agent asks');
    await chat.press('A chapter');
    await chat.turn('Ask me');
    assert.match(model.requests.at(-1).view.results[0].text, /A chapter/);
  });

  it('declines a question from its card', async () => {
    await chat.send('On the card');
    await chat.button('Decline').press('Enter');
    assert.match(await (await chat.turn('On the card')).innerText(), /You declined it[^]*declined to answer/);
  });

  it('pauses at a limit on steps, and goes on when told to', async () => {
    await host.client.act('session.configure', { sessionId, config: { limits: { stepsPerTurn: 1 } } });
    await chat.send('List');
    await chat.sees('The turn reached a limit');
    await chat.press('Go on');
    await chat.turn('allowed to go on in the editor');
  });

  it('names a terminal that decided, and so do the X-ray panel’s jobs', async () => {
    await chat.send('Write /a.md');
    await chat.sees('Run write_file?');
    const [{ gateId }] = (await terminal.query('session.status', { sessionId })).gates;
    await terminal.act('gate.decide', { sessionId, gateId, decision: { type: 'approve' } });
    await chat.turn('Approved in the terminal');

    const xray = await startPlainPage('xray', host.client);
    try {
      const panel = xray.page.locator('body');
      await panel.getByRole('button', { name: 'Open a recording' }).waitFor();
      xray.tell('view.focus', { sessionId });
      await showTab(panel, 'Jobs');
      assert.match(await rowsOf(panel, 'Jobs').filter({ hasText: 'terminal' }).innerText(), /write_file[^]*approved/);
    } finally {
      await xray.dispose();
    }
  });

  it('shows where another daemon’s replay left its recording, and the way back', async () => {
    await chat.send('Write /recorded.md');
    await chat.press('Approve');
    await chat.turn('Write /recorded.md');
    const sent = model.requests.length;
    const path = join(tempDir(), 'recording');
    await terminal.act('session.export', { sessionId, format: 'recording', path });
    await host.show((await terminal.act('session.replay', { path, pace: 'instant' })).sessionId);
    await chat.sees(/a recording answers for its model/);
    await chat.press('Reject…');
    await chat.press('Reject');
    await chat.sees('This left the recording');
    await chat.body.locator('pre [data-tone="good"]').first().waitFor();
    await chat.press('Go back to the recording');
    await chat.press('Approve');
    await chat.turn('You approved it');
    assert.equal(model.requests.length, sent);
  });
});
