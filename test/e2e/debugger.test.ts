import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { DebugDriver } from '../support/debug-driver.ts';
import { startEditor } from '../support/editor.ts';
import { describeRuns, FILES, script } from './debugger-runs.ts';
import { CREW, describeStops } from './debugger-stops.ts';

describe('the debugger', () => {
  const stage = {};

  before(async () => {
    stage.model = await startScriptedModel(script);
    const env = { OPENAI_BASE_URL: stage.model.baseUrl };
    stage.editor = await startEditor({
      size: { width: 1600, height: 1000 },
      files: { ...FILES, ...CREW },
      workspaceTrust: true,
      settings: {
        // As on a desktop. In a browser, the editor would save an edit by itself.
        'files.autoSave': 'off',
        'security.workspace.trust.startupPrompt': 'never',
        'security.workspace.trust.banner': 'never',
        'terminal.integrated.env.linux': env,
        'terminal.integrated.env.osx': env,
      },
    });
    stage.debug = new DebugDriver(stage.editor);
  });
  after(() => Promise.all([stage.editor?.dispose(), stage.model?.close()]));

  describeRuns(stage);
  describeStops(stage);
});
