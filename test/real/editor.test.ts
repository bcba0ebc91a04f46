/** A new user in the real editor, on Ollama with its usual window and no key. */
import assert from 'node:assert/strict';
import { showTab } from '../support/panel-driver.ts';
import { ChatView } from '../support/chat.ts';
import { type Editor, startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { CUES, hasBegun, PAGE, SLOW_MS } from './support/agent-cues.ts';
import { MODEL, type ModelServer, startModelServer } from './support/model-server.ts';
import { PLAIN_ANSWER } from './support/templates.ts';

describe('the bundled agent on Ollama, in the editor', function () {
  this.timeout(SLOW_MS);
  let server: ModelServer;
  let editor: Editor;
  let chat: ChatView;

  const ended = (prompt: string, state = 'done') => eventually(() => chat.turn(prompt, state), SLOW_MS);

  before(async () => {
    server = await startModelServer('ollama', { windowTokens: 4096, cues: CUES });
    editor = await startEditor();
    chat = await ChatView.open(editor);
  });
  after(() => Promise.all([editor?.dispose(), server?.stop()]));

  it('connects with no key, and says that the window is too small before it sends anything', async () => {
    await chat.send('Write a note.');
    await editor.pick('OpenAI-compatible server');
    await editor.answer(/base URL/, `${server.url}/v1`);
    await editor.answer(/API key for/, '');
    await editor.pick(`${MODEL}:latest`);
    await editor.pick('Completions');
    assert.match(await (await ended('Write a note.', 'failed')).innerText(), /4,096 tokens[^]*OLLAMA_CONTEXT_LENGTH/);
    assert.deepEqual(server.calls(), []);
    await editor.screenshot('real-window');
  });

  it('calls a tool with the lean harness, and the gauge has the server’s count and window', async () => {
    await chat.press('Use the lean harness');
    assert.match(await (await ended(PLAIN_ANSWER)).innerText(), /note\.md/);
    await editor.runCommand('Open X-ray Panel');
    const panel = await editor.webview('xray');
    await showTab(panel, 'Context');
    const { inputTokens } = server.calls().at(-1);
    await panel.locator(`[role="meter"][aria-valuemax="4096"][aria-valuenow="${inputTokens}"]`).waitFor();
    await editor.screenshot('real-tool-call');
  });

  it('stops in mid-stream', async () => {
    await chat.send('Count.');
    await eventually(() => assert.ok(hasBegun(server.calls()[2])), SLOW_MS);
    await chat.press('Stop');
    await ended('Count.', 'cancelled');
    await eventually(() => assert.ok(server.calls()[2].isOver));
  });

  it('compacts and goes on', async () => {
    for (let page = 1; page <= 3; page++) {
      await chat.send(`Page ${page}. ${PAGE}`);
      await ended(`Page ${page}.`);
    }
    await chat.sees(/compacted/i);
    assert.match(server.calls().at(-1).request, /has been summarized/);
    await editor.screenshot('real-compacted');
    await editor.setTheme('light');
    await editor.resize({ width: 900, height: 700 });
    await editor.screenshot('real-compacted-light');
  });
});
