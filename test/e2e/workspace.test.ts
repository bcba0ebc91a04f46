/** One editor for what is done in a user's own project. The suites run in this order, and the first trusts the folder. */
import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { closeDaemons, joinHome } from '../support/daemon-rig.ts';
import { example, runSnippet } from '../support/doc-examples.ts';
import { startEditor } from '../support/editor.ts';
import { RESULTS_DIR } from '../support/editor-failures.ts';
import { writeFiles } from '../support/editor-server.ts';
import { eventually } from '../support/eventually.ts';
import { graphProjectFiles, graphScript, installGraphProject } from '../support/graph-project.ts';
import { obedientScript } from '../support/obedient-agent.ts';
import { captureSuite } from './workspace-capture.ts';
import { FilesDriver } from './files-driver.ts';
import { filesSuite } from './workspace-files.ts';
import { listenSuite } from './workspace-listen.ts';
import { serverSuite } from './workspace-server.ts';

function script(view) {
  if (view.prompt === 'Name a wading bird') return 'Heron';
  return view.prompt.startsWith('{') ? obedientScript(view) : graphScript(view);
}

describe('in a workspace', () => {
  /** `editor`, `model` and `client`. The suites add `devServerUrl` and `agent`. */
  const stage = {};

  before(async () => {
    stage.model = await startScriptedModel(script);
    const env = { OPENAI_BASE_URL: stage.model.baseUrl, OPENAI_MODEL: 'gpt-4o-mini' };
    stage.editor = await startEditor({
      env,
      // The last one's name puts it among the few rows that the Explorer shows.
      files: { ...graphProjectFiles(), 'all-owls.txt': 'Count the owls.' },
      theme: 'light',
      workspaceTrust: true,
      settings: {
        'security.workspace.trust.startupPrompt': 'never',
        'files.autoSave': 'off',
        'editor.quickSuggestions': { other: 'off' },
      },
    });
    installGraphProject(stage.editor.workspace, stage.model.baseUrl);
    ({ client: stage.client } = await joinHome(stage.editor.home, 'test', { env, name: 'terminal' }));
  });
  after(() => Promise.all([stage.editor?.dispose(), closeDaemons(), stage.model?.close()]));

  describe('LangGraph servers', () => serverSuite(stage));

  describe('the docs’ example of a test', () => {
    it('development.md: it works the editor and leaves a picture', async () => {
      const { editor } = stage;
      const picture = join(RESULTS_DIR, 'chat.png');
      rmSync(picture, { force: true });
      // It is lent this editor, which stays open.
      const dispose = mock.method(editor, 'dispose', async () => {}).mock;
      async function lend({ files, theme, ...others }) {
        assert.deepEqual(others, {});
        writeFiles(editor.workspace, files);
        await editor.setTheme(theme);
        return editor;
      }
      await runSnippet(example('development.md', 'startEditor('), { startEditor: lend }).finally(() =>
        dispose.restore(),
      );
      assert.ok(existsSync(picture));
    });
  });

  describe('capture and export', () => captureSuite(stage));

  describe('listening', () => listenSuite(stage));

  describe('the agent’s files', () => filesSuite(stage));

  describe('a reload', () => {
    let files;
    const askDevServer = () => fetch(`${stage.devServerUrl}/ok`);

    before(async () => {
      const { editor, agent } = stage;
      files = new FilesDriver(editor);
      await agent.writes('/late.txt', 'First 1.');
      await files.row('late.txt').click();
      await files.type('late.txt', 'Unsaved.');
      await agent.writes('/late.txt', 'First 2.');
      await editor.backedUp('Unsaved.');
      assert.ok((await askDevServer()).ok);
      await editor.reload();
    });

    it('ends the dev server', () => eventually(() => assert.rejects(askDevServer())));

    it('still raises the conflict for text that was unsaved', async () => {
      const { editor, agent } = stage;
      await files.shows('late.txt', 'Unsaved.');
      await files.type('late.txt', 'Still unsaved.');
      await editor.page.keyboard.press('ControlOrMeta+S');
      await editor.notification(/content of the file is newer/).waitFor();
      assert.match(await agent.reads('/late.txt'), /First 2\./);
    });
  });
});
