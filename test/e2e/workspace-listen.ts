import assert from 'node:assert/strict';
import { parseEnv } from 'node:util';
import { ask, useListen } from '../integration/listen/listening.ts';
import { clearNotifications } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { batch, chat, span, storedSessions } from '../support/spans.ts';

export function listenSuite(stage) {
  const listen = useListen();
  let copied;
  let variables;
  const item = () => stage.editor.statusItem(/X-ray$/);
  const answersIn = (title) =>
    storedSessions(stage.editor.home).flatMap((session) => (session.title === title ? session.calls : []));
  const itemSays = (text) => eventually(async () => assert.match(await item().getAttribute('aria-label'), text));

  it('starts, copies its variables, and stores calls and spans', async () => {
    const { editor } = stage;
    await clearNotifications(editor);
    await editor.runCommand('Start Listening');
    await editor.pick('Copy Variables');
    await editor.statusItem('Copied.').waitFor();
    assert.equal(await editor.notification(/./).count(), 0);
    copied = await editor.page.evaluate(() => navigator.clipboard.readText());
    variables = parseEnv(copied);

    await ask(variables.OPENAI_BASE_URL, {}, 'Name a wading bird');
    const headers = { 'content-type': 'application/json' };
    const body = JSON.stringify(batch([span(1, chat(900, 10))]));
    await fetch(`${variables.OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces`, { method: 'POST', headers, body });
    await eventually(() => {
      assert.equal(answersIn('Calls through listen')[0].text, 'Heron');
      assert.equal(answersIn('shop')[0].usage.input, 900);
    });
  });

  it('stops from its status item, and takes the same URLs over from the command line', async () => {
    const { editor } = stage;
    await item().click();
    await editor.pick('Stop Listening');
    await item().waitFor({ state: 'detached' });
    const cli = await listen(['--wait'], { home: editor.home });
    await cli.waitFor(/Listening\./);
    assert.equal(cli.printed, copied);

    editor.updateSettings({ 'agentXray.listen': true });
    await itemSays(/in another window or a terminal/);
    await cli.stop();
    await itemSays(/on port \d+\./);
    assert.equal((await ask(variables.OPENAI_BASE_URL, {}, 'Name a wading bird')).status, 200);
    await editor.runCommand('Stop Listening');
    await eventually(() => assert.rejects(fetch(variables.OPENAI_BASE_URL)));
    await clearNotifications(editor);
  });
}
