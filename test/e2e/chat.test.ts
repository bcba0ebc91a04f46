/** What the chat needs the editor for. What happens inside the view is tested in `test/webview`. */
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { startDaemon } from '../../src/runtime/daemon/daemon.ts';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { gatedScript } from '../support/gated-script.ts';
import { describeApprovals } from './chat-approvals.ts';
import { describePickers } from './chat-pickers.ts';
import { describeReload } from './chat-reload.ts';
import { describeView } from './chat-view.ts';

describe('the chat in the editor', () => {
  /** What the suites share. `terminal` is a client of another daemon on the editor's home. */
  const stage = {
    /** Starts a session in the editor, and gives its id. */
    async newSession() {
      await stage.chat.newSession();
      return (await stage.terminal.query('sessions.list', {}))[0].id;
    },
  };

  before(async () => {
    const model = await startScriptedModel((request) => stage.script(request));
    stage.model = model;
    const editor = await startEditor({
      env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' },
      settings: {
        'agentXray.instructions': 'Answer as a librarian would.',
        'agentXray.prices': { 'scripted-model': { input: 2, cacheRead: 0.2, output: 10, window: 100_000 } },
      },
    });
    stage.editor = editor;
    stage.chat = await ChatView.open(editor);
    // With no session yet, this is the policy of every new one.
    await editor.runCommand('Set Tool Policy…');
    await editor.pick('Another Tool');
    await editor.answer(/tool’s name/, 'write_file');
    await editor.pick('Ask');
    stage.daemon = await startDaemon({ home: editor.home, env: {}, fetch, name: 'terminal' });
    stage.terminal = stage.daemon.client('terminal');
  });
  beforeEach(() => {
    stage.script = gatedScript;
  });
  after(async () => {
    await stage.daemon?.dispose();
    await Promise.all([stage.editor?.dispose(), stage.model?.close()]);
  });

  describeView(stage);
  describeApprovals(stage);
  describePickers(stage);
  describeReload(stage);
});
