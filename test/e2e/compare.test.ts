import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { encodeRecording } from '../../src/export/recording.ts';
import { demoPath } from '../../src/runtime/daemon/demos.ts';
import { byPrompt } from '../support/agent-scripts.ts';
import { closeDaemons, startHome, turnEnded } from '../support/daemon-rig.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { startReceiver, treeOf } from '../support/otlp-receiver.ts';
import { write } from '../support/session-rig.ts';
import { delegationLog } from '../support/wire-log.ts';
import { openRecording, seriousViolations, showTab } from '../support/panel-driver.ts';

describe('comparing sessions, and sending one to a collector', () => {
  let editor, panel, receiver;
  const sees = (text) => panel.getByRole('tabpanel').getByText(text).first().waitFor();
  const figures = async (name) => {
    const row = panel.getByRole('rowheader', { name, exact: true }).locator('..');
    return (await row.getByRole('cell').allTextContents()).slice(0, 2);
  };

  before(async () => {
    const { home, daemon, client, sessionId } = await startHome(
      byPrompt({ 'Survey the <b>south': [[write('/a.md')]] }),
    );
    await client.act('session.rename', { sessionId, title: 'Coast survey' });
    await client.act('turn.send', { sessionId, text: 'Hello' });
    await client.act('turn.send', { sessionId, text: 'Survey the north' });
    const { turn } = await turnEnded(client, sessionId);
    await client.act('turn.rewind', { sessionId, turn: turn.id, text: 'Survey the <b>south' });
    await turnEnded(client, sessionId);
    await daemon.dispose();
    const wire = delegationLog();
    receiver = await startReceiver();
    editor = await startEditor({
      home,
      files: {
        'review.xray': readFileSync(demoPath('review')),
        'wire.xray': encodeRecording({ title: 'Wire', events: wire.events, readBlob: (hash) => wire.readBlob(hash) }),
      },
      env: { OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' },
      settings: { 'agentXray.otlp.endpoint': receiver.origin },
    });
  });
  after(() => Promise.all([editor?.dispose(), receiver?.close(), closeDaemons()]));

  it('asks for a second session where there is one branch', async () => {
    panel = await openRecording(editor, 'wire.xray');
    await showTab(panel, 'Compare');
    await sees('Pick a session for B');
    await editor.screenshot('compare-empty');
  });

  it("starts with a session's own branches, and takes another session from the command", async () => {
    panel = await openRecording(editor, 'review.xray');
    await sees('The first that differ are');
    await editor.screenshot('compare-branches');
    await editor.runCommand('Compare With Another Session or Branch…');
    await editor.pick('Coast survey');
    await sees('They have no request in common');
    assert.equal((await figures('Calls'))[1], '3');
    await editor.screenshot('compare-sessions');
    assert.deepEqual(await seriousViolations(panel), []);
  });

  it('swaps the sides, and picks another by keyboard', async () => {
    await panel.getByRole('button', { name: 'Swap A and B' }).click();
    await eventually(async () => assert.equal((await figures('Calls'))[0], '3'));
    await panel.getByRole('combobox', { name: 'Session B' }).press('End');
    await sees('both made the same 3 requests');
    await panel.getByRole('combobox', { name: 'Branch B' }).press('ArrowUp');
    await sees('They have 1 request in common');
    assert.deepEqual(await figures('Calls'), ['3', '2']);
    assert.deepEqual(await figures('Tool calls'), ['1', '0']);
    await panel.getByRole('region', { name: 'Where they part' }).getByText('Survey the <b>south').first().waitFor();
  });

  it('fits a light and a narrow window', async () => {
    await editor.setTheme('light');
    await editor.screenshot('compare-light');
    const size = editor.page.viewportSize();
    await editor.resize({ width: 760, height: 800 });
    await panel.getByRole('tab', { name: 'Events' }).waitFor();
    await editor.screenshot('compare-narrow-light');
    assert.ok(await panel.locator('.compare-body').evaluate((body) => body.scrollWidth <= body.clientWidth));
    await editor.setTheme('dark');
    await editor.screenshot('compare-narrow');
    await editor.resize(size);
  });

  it("opens the two requests in the editor's diff", async () => {
    await panel.getByRole('button', { name: 'Open the diff' }).click();
    await editor.page.getByRole('tab', { name: /A call 3 ↔ B call 2/ }).waitFor();
    await editor.page.locator('.monaco-diff-editor').getByText('north').first().waitFor();
  });

  it('sends the session to the collector that the setting names', async () => {
    assert.deepEqual(receiver.requests, [], 'opening a recording sends nothing');
    await editor.runCommand('Send Session to OpenTelemetry Collector');
    await editor.page.locator('.notification-toast', { hasText: 'Sent 8 spans' }).waitFor();
    assert.equal(treeOf(receiver.spans()).filter((line) => line === 'invoke_agent main').length, 3);
  });
});
