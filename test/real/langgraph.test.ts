// Python's dev server, started from a workspace in the real editor, with its graphs on a real model.
import assert from 'node:assert/strict';
import { showTab } from '../support/panel-driver.ts';
import { ChatView, clearNotifications } from '../support/chat.ts';
import { runCli } from '../support/cli.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { installPythonProject, PYTHON_CONFIG } from './langgraph/project.ts';
import { startModelServer } from './support/model-server.ts';

const MOTTO = 'Measure twice and cut once.';
const MODEL_PATIENCE_MS = 300_000;

describe('Python’s langgraph dev, in the editor and on a real model', function () {
  this.timeout(900_000);
  let editor, server, chat, panel, url;

  async function attach(graph: string) {
    await editor.pick(graph);
    panel = await editor.webview('xray');
    await editor.webview('chat');
    chat = await ChatView.open(editor);
    await panel.getByText(`${graph} ·`).first().waitFor();
  }

  before(async () => {
    server = await startModelServer('llama.cpp', { cues: [{ prompt: 'Write a motto', say: MOTTO }] });
    editor = await startEditor({ files: { 'langgraph.json': PYTHON_CONFIG } });
    editor.page.setDefaultTimeout(MODEL_PATIENCE_MS);
    installPythonProject(editor.workspace, `${server.url}/v1`);
  });
  after(() => Promise.all([editor?.dispose(), server?.stop()]));

  it('starts from the workspace’s .venv', async () => {
    await editor.clickNotification('X-ray the LangGraph project', 'Start and Attach');
    await attach('motto');
    url = /http:\S+/.exec(await editor.statusItem('Dev server').getAttribute('aria-label'))[0];
    assert.ok((await (await fetch(`${url}/info`)).json()).langgraph_py_version);
  });

  it('chats, asks its interrupt in words, and takes the answer from the notification', async () => {
    await clearNotifications(editor);
    await chat.send('Write a motto');
    await editor.statusText('1 waiting');
    await editor.page.keyboard.press('ControlOrMeta+B');
    const asking = editor.notification('The graph asks: Publish this? (draft: “');
    await asking.waitFor();
    await showTab(panel, 'Graph');
    for (const node of ['writing', 'review', 'publish']) await panel.getByText(node, { exact: true }).first().waitFor();
    await editor.screenshot('real-langgraph-interrupt');
    await editor.clickNotification('Publish this?', 'Answer…');
    await editor.answer(/Answer the Interrupt/, '{"stars": 4}');
    chat = await ChatView.open(editor);
    await chat.turn("The verdict was {'stars': 4}");
    await asking.waitFor({ state: 'hidden' });
  });

  it('shows the context from the wire, with the counts that the model’s server stated', async () => {
    await editor.setTheme('light');
    await showTab(panel, 'Context');
    await panel.getByText('You write mottoes.').first().waitFor();
    assert.equal(await panel.getByText(/Rebuilt from/).count(), 0);
    await editor.screenshot('real-langgraph-context');
    const json = async (...args) => JSON.parse((await runCli([...args, '--json'], { home: editor.home })).stdout);
    const { calls } = await json('inspect', (await json('sessions'))[0].id);
    assert.equal(calls.length, 1);
    assert.deepEqual(
      calls.map(({ usage }) => [usage.input, usage.output]),
      server.calls().map(({ inputTokens, outputTokens }) => [inputTokens, outputTokens]),
    );
  });

  it('says what a graph with no messages takes, and runs it on that', async () => {
    await editor.runCommand('Start Workspace Graph');
    await attach('joke');
    await chat.sees(/This graph takes no messages/);
    await editor.screenshot('real-langgraph-no-messages');
    await chat.ask('tides', 'failed');
    await chat.ask('{"topic": "tides"}');
    assert.match(server.calls().at(-1).request, /Tell a joke about tides/);
    await chat.body.locator('.graph-state', { hasText: 'joke' }).waitFor();
    await editor.resize({ width: 900, height: 700 });
    await editor.screenshot('real-langgraph-joke');
  });

  it('ends the server on Stop', async () => {
    await editor.statusItem('Dev server').click();
    await editor.pick('Stop');
    await eventually(() => assert.rejects(fetch(`${url}/ok`)));
  });
});
