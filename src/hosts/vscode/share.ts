/** Share…: a preview of what looks secret or personal, and then one HTML page without what the user struck. */
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../core/log/user-error.ts';
import { plainText } from '../../core/text/plain-text.ts';
import { describeStruck } from '../../core/text/struck.ts';
import type { Extension } from './extension.ts';
import { usualFolder, withProgress } from './quick-input.ts';
import { titleOf } from './session-labels.ts';
import { pickWhatToStrike } from './share-pick.ts';

export function registerShare(ext: Extension): void {
  ext.command('agentXray.share', async (id?: unknown) => {
    const sessionId = ext.requireSession(id);
    const title = await titleOf(ext, sessionId);
    const scan = await withProgress('Looking for what is secret or personal', () =>
      ext.client.query('share.preview', { sessionId, title }),
    );
    const options = await pickWhatToStrike(scan, (text) => ext.client.query('share.count', { sessionId, title, text }));
    if (!options) return;

    // A name made from the title could give away what is struck.
    const name = `agent-run-${new Date().toLocaleDateString('sv')}.html`;
    const target = await vscode.window.showSaveDialog({
      title: 'Share Session as a Page',
      saveLabel: 'Save',
      defaultUri: vscode.Uri.joinPath(usualFolder(), name),
      filters: { 'HTML page': ['html'] },
    });
    if (!target) return;
    if (target.scheme !== 'file') throw new UserError('invalid', 'Choose a place on disk for the page.');

    const path = target.fsPath;
    const { warnings, struck } = await withProgress(`Writing ${basename(path)}`, () =>
      ext.client.act('session.export', { sessionId, format: 'html', path, ...options }),
    );
    const done = (struck && describeStruck({ ...struck, unsearched: {} })) || 'Nothing was struck.';
    const message = plainText([`Saved ${basename(path)}.`, done, ...warnings].join(' '));
    const show = warnings.length > 0 ? 'showWarningMessage' : 'showInformationMessage';
    // With a button the whole message shows, and not only its first line.
    const answer = vscode.window[show](message, 'Open in Browser');
    ext.background(answer.then((pressed) => pressed && vscode.env.openExternal(target)));
  });
}
