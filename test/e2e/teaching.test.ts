import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { startEditor } from '../support/editor.ts';
import { journalScript } from '../support/my-agent.ts';
import { describeBook } from './teaching-book.ts';
import { TUTOR_SETTINGS, describeTutor } from './teaching-tutor.ts';

describe('a fresh profile with no key', () => {
  const stage = {};

  before(async () => {
    const script = (request) => (request.prompt === 'Good night' ? 'Sleep well.' : journalScript(request));
    const model = (stage.model = await startScriptedModel(script));
    stage.editor = await startEditor({
      size: { width: 1600, height: 1000 },
      files: { 'my-agent/agent.mjs': 'Mine.' },
      settings: {
        ...TUTOR_SETTINGS,
        // As on a desktop. In a browser, the editor would save an edit to a paused request by itself.
        'files.autoSave': 'off',
        'terminal.integrated.env.linux': { OPENAI_BASE_URL: model.baseUrl },
        'terminal.integrated.env.osx': { OPENAI_BASE_URL: model.baseUrl },
      },
    });
  });
  after(() => Promise.all([stage.editor?.dispose(), stage.model?.close()]));

  describeBook(stage);
  describeTutor(stage);
});
