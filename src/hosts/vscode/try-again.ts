import * as vscode from 'vscode';
import { UserError } from '../../core/log/user-error.ts';
import { TRY_AGAIN } from '../../core/text/trials.ts';
import type { Extension } from './extension.ts';

/** Shows the trials of the selected call, or else of the latest. It sends nothing. */
export function registerTryAgain(ext: Extension): void {
  ext.command('agentXray.tryAgain', async () => {
    const sessionId = ext.requireSession();
    const ask = (seq?: number) => ext.client.query('context.call', { sessionId, seq, rowLimit: 1 });
    const call = (await ask(ext.focus.current.selection?.seq)) ?? (await ask());
    if (!call) throw new UserError('not-found', 'This session has no model call to try again.');
    await vscode.commands.executeCommand('agentXray.openPanel', { tab: 'context', seq: call.seq, row: TRY_AGAIN });
  });
}
