import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { CLI_LAUNCHER, loopbackChrome, servePages } from '../support/browser-rig.ts';
import { browsingScript } from '../support/browser-view.ts';
import { startEditor } from '../support/editor.ts';
import { ThemeAudit } from '../support/theme-audit.ts';
import { describeBrowser } from './views-browser.ts';
import { describePolicy } from './views-policy.ts';
import { themeFiles, describeThemes } from './views-themes.ts';

describe('the views in the editor', () => {
  const stage = { themes: new ThemeAudit() };

  before(async () => {
    stage.pages = await servePages();
    stage.model = await startScriptedModel(browsingScript(stage.pages.origin));
    stage.editor = await startEditor({
      files: await themeFiles(),
      env: { OPENAI_BASE_URL: stage.model.baseUrl, OPENAI_MODEL: 'scripted-model' },
      settings: {
        'agentXray.tutor.useModel': false,
        'agentXray.browser.executable': CLI_LAUNCHER,
        'agentXray.browser.chromePath': loopbackChrome(),
      },
    });
  });
  after(() => Promise.all([stage.editor?.dispose(), stage.model?.close(), stage.pages?.close()]));

  describeThemes(stage);
  describeBrowser(stage);
  describePolicy(stage);
});
