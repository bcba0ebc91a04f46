import { startCoastSurvey } from '../support/coast-survey.ts';
import { closeDaemons } from '../support/daemon-rig.ts';
import { startEditor } from '../support/editor.ts';
import { startReceiver } from '../support/otlp-receiver.ts';
import { describeCompare } from './panel-compare.ts';
import { debuggedFiles, describeDebugged } from './panel-debugged.ts';
import { describeDemo } from './panel-demo.ts';
import { describeRecordings, recordingFiles } from './panel-recordings.ts';
import { describeSessions, SESSION_FILES } from './panel-sessions.ts';
import { describeShare, sharedFiles } from './share.ts';
import { describePolicy } from './views-policy.ts';

describe('the X-ray panel in the editor', () => {
  const stage = {};

  before(async () => {
    const { home, daemon, model } = await startCoastSurvey();
    await daemon.dispose();
    Object.assign(stage, { model, receiver: await startReceiver() });
    stage.editor = await startEditor({
      home,
      files: { ...(await recordingFiles()), ...SESSION_FILES, ...debuggedFiles(), ...sharedFiles() },
      env: { OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' },
      settings: { 'agentXray.otlp.endpoint': stage.receiver.origin },
    });
  });
  after(() => Promise.all([stage.editor?.dispose(), stage.receiver?.close(), closeDaemons()]));

  describeRecordings(stage);
  describeCompare(stage);
  describeSessions(stage);
  describeDemo(stage);
  describePolicy(stage);
  describeDebugged(stage);
  describeShare(stage);
});
