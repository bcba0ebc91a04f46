import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { startEditor } from '../support/editor.ts';
import { journalScript } from '../support/my-agent.ts';
import { describeBook } from './teaching-book.ts';
import { TUTOR_SETTINGS, describeTutor } from './teaching-tutor.ts';

describe('a fresh profile with no key', () => {
  const stage = {};
  let model;

  before(async () => {
    model = await startScriptedModel(journalScript);
    stage.editor = await startEditor({
      size: { width: 1600, height: 1000 },
      files: { 'my-agent/agent.mjs': 'Mine.' },
      settings: {
        ...TUTOR_SETTINGS,
        'terminal.integrated.env.linux': { OPENAI_BASE_URL: model.baseUrl },
        'terminal.integrated.env.osx': { OPENAI_BASE_URL: model.baseUrl },
      },
    });
  });
  after(() => Promise.all([stage.editor?.dispose(), model?.close()]));

  describeBook(stage);
  describeTutor(stage);
});
