import * as vscode from 'vscode';
import { UserError } from '../../core/log/user-error.ts';
import type { Compared } from '../../core/protocol/view.ts';
import { plainText } from '../../core/text/plain-text.ts';
import type { Extension } from './extension.ts';
import { logChoices, titleOf } from './session-labels.ts';

type Choice = vscode.QuickPickItem & { side: Compared };

export function registerCompare(ext: Extension): void {
  ext.command('agentXray.compare', async (id?: unknown) => {
    const sessionId = ext.requireSession(id);
    const sessions = await ext.client.query('sessions.list', {});
    const { branch, branches } = await ext.client.query('session.status', { sessionId });
    const choices: Choice[] = [
      ...branches
        .filter((other) => other.id !== branch)
        .map((other) => ({
          label: `$(git-branch) ${plainText(other.lastPrompt, 80)}`,
          description: `branch ${plainText(other.id)} of this session`,
          side: { sessionId, branch: other.id },
        })),
      ...sessions
        .filter((other) => other.id !== sessionId)
        .map((other) => ({
          label: plainText(other.title),
          description: new Date(other.createdAt).toLocaleString(vscode.env.language),
          side: { sessionId: other.id },
        })),
      ...(await logChoices(ext))
        .filter((other) => other.id !== sessionId)
        .map((other) => ({ ...other, side: { sessionId: other.id } })),
    ];
    if (choices.length === 0) {
      throw new UserError(
        'not-found',
        'There is nothing to compare with yet. Rewind a turn, or start another session.',
      );
    }

    const title = `Compare “${plainText(await titleOf(ext, sessionId), 60)}” With`;
    const placeHolder = 'Pick another session or branch';
    const picked = await vscode.window.showQuickPick(choices, { title, placeHolder, matchOnDescription: true });
    if (!picked) return;
    const compared = [{ sessionId }, picked.side];
    await vscode.commands.executeCommand('agentXray.openPanel', { sessionId, tab: 'compare', compared });
  });
}
