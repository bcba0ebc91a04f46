import assert from 'node:assert/strict';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { ChatView } from '../support/chat.ts';
import { runCli, spawnCli } from '../support/cli.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { openTerminal } from '../support/terminal.ts';
import { rowsOf, showTab } from '../support/panel-driver.ts';

describe('two windows, a terminal and serve on one session', () => {
  const slow = Promise.withResolvers();
  let editor, model, chat, terminal, serve, second;

  function script({ prompt, step }) {
    if (step > 0) return 'The draft is written.';
    if (prompt === 'Write it')
      return { toolCalls: [{ name: 'write_file', args: { file_path: '/a.md', content: 'A' } }] };
    return prompt === 'Take your time' ? { text: 'Slowly, to the end.', hold: slow.promise } : `You said: ${prompt}`;
  }

  before(async () => {
    model = await startScriptedModel(script);
    editor = await startEditor({ env: { OPENAI_BASE_URL: model.baseUrl } });
    chat = await ChatView.open(editor);
    await chat.ask('Hello');
    const [{ id }] = JSON.parse((await runCli(['sessions', '--json'], { home: editor.home })).stdout);
    terminal = openTerminal(['chat', '--session', id], editor.home);
    await terminal.sees(/editor: Hello[^]*You said: Hello/);
  });
  after(() => Promise.all([terminal?.dispose(), serve?.stop(), editor?.dispose(), model?.close()]));

  it("approves the editor's turn from the terminal, and shows the result in both", async () => {
    terminal.type('/policy write_file ask\r');
    await terminal.sees(/ask +write_file/);
    await chat.send('Write it');
    await chat.sees('Run write_file?');
    await terminal.sees(/y approve/);
    terminal.type('y\r');

    await terminal.sees(/approved by terminal[^]*The draft is written\./);
    assert.match(await (await chat.turn('Write it')).innerText(), /Approved by terminal[^]*The draft is written\./);
    await editor.runCommand('Open X-ray Panel');
    const panel = await editor.webview('xray');
    await showTab(panel, 'Jobs');
    assert.match(await rowsOf(panel, 'Jobs').filter({ hasText: 'terminal' }).innerText(), /write_file[^]*approved/);
  });

  it('drives the same session from a second window, with one loop', async () => {
    second = await editor.openWindow();
    await second.runCommand('Open Session…');
    await second.pick('Hello');
    const otherChat = await ChatView.open(second);
    await otherChat.turn('Write it');
    await otherChat.ask('From the other window');

    await chat.sees('You said: From the other window');
    await terminal.sees(/You said: From the other window/);
    assert.equal(model.requests.filter(({ view }) => view?.prompt === 'From the other window').length, 1);
    await second.page.close();
  });

  it('goes on in serve while the window reloads', async () => {
    serve = spawnCli(['serve'], { home: editor.home, env: { OPENAI_BASE_URL: model.baseUrl } });
    await serve.waitFor(/Serving/);
    await chat.send('Take your time');
    await eventually(() => assert.equal(model.requests.at(-1).view.prompt, 'Take your time'));
    await editor.reload();
    slow.resolve();

    await terminal.sees(/Slowly, to the end\./);
    chat = await ChatView.open(editor);
    await chat.turn('Slowly, to the end.');
    assert.equal(model.requests.filter(({ view }) => view?.prompt === 'Take your time').length, 1);
  });
});
