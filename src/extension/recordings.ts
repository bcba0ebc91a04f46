import { basename } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../log/user-error.ts';
import type { Extension } from './extension.ts';
import { plainText } from './plain-text.ts';
import { withProgress } from './quick-input.ts';

export function registerRecordings(ext: Extension): void {
  ext.command('agentXray.openRecording', async (file?: unknown) => {
    const path = await recordingPath(file, 'Open Recording');
    if (path === undefined) return undefined;
    const { sessionId } = await withProgress(`Reading ${basename(path)}`, () =>
      ext.client.act('session.import', { path }),
    );
    await vscode.commands.executeCommand('agentXray.openPanel', { sessionId });
    const notices = await ext.client.query('transcript.notices', { sessionId });
    if (notices.length > 0) void vscode.window.showInformationMessage(plainText(notices.join(' ')));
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
