import { basename } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../core/log/user-error.ts';
import { showChat } from './chat-view.ts';
import type { Extension } from './extension.ts';
import { withProgress } from './quick-input.ts';

const PLAYBACKS = [
  {
    label: 'At the Recorded Pace',
    description: 'you decide each approval',
    playback: { pace: 'recorded', decisions: 'ask' },
  },
  {
    label: 'At the Recorded Pace, Unattended',
    description: 'approvals are decided as they were',
    playback: { pace: 'recorded', decisions: 'recorded' },
  },
  {
    label: 'At Once',
    description: 'approvals are decided as they were',
    playback: { pace: 'instant', decisions: 'recorded' },
  },
] as const;

export function registerRecordings(ext: Extension): void {
  ext.command('agentXray.openRecording', async (file?: unknown) => {
    const path = await recordingPath(file, 'Open Recording');
    if (path === undefined) return undefined;
    // A coding agent's log is followed where it lies, and any other file is stored.
    const sessionId = await withProgress(
      `Reading ${basename(path)}`,
      async () =>
        (await ext.client.act('logs.open', { path })).sessionId ??
        (await ext.client.act('session.import', { path })).sessionId,
    );
    await vscode.commands.executeCommand('agentXray.openPanel', { sessionId, tab: 'overview' });
    return sessionId;
  });

  ext.command('agentXray.replayRecording', async (file?: unknown) => {
    const path = await recordingPath(file, 'Replay Recording');
    if (path === undefined) return undefined;
    const placeHolder = 'The harness runs again, answered from the recording. Nothing is sent or spent.';
    const picked = await vscode.window.showQuickPick(PLAYBACKS, { title: 'Replay Recording', placeHolder });
    if (!picked) return undefined;
    const { sessionId } = await withProgress(`Reading ${basename(path)}`, () =>
      ext.client.act('session.replay', { path, ...picked.playback }),
    );
    await vscode.commands.executeCommand('agentXray.openPanel', { sessionId, tab: 'overview' });
    await showChat({ preserveFocus: true });
    return sessionId;
  });
}

/** `file` is a path from another command, a URI from the Explorer, or nothing. */
async function recordingPath(file: unknown, title: string): Promise<string | undefined> {
  if (typeof file === 'string') return file;
  const uri =
    file instanceof vscode.Uri ? file : (await vscode.window.showOpenDialog({ title, openLabel: 'Open' }))?.[0];
  if (uri && uri.scheme !== 'file') throw new UserError('invalid', 'Save the recording to disk first, then open it.');
  return uri?.fsPath;
}
