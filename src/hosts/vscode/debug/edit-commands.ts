import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../core/log/user-error.ts';
import { DEBUG_TYPE, type DebugRequests } from '../../../core/protocol/debugger.ts';
import type { Extension } from '../extension.ts';
import { showCallDocument } from './call-documents.ts';

export function registerEditCommands(ext: Extension): void {
  ext.command('agentXray.keepEdits', async () => {
    await askOfPausedCall('agentXray.keepEdits');
    void vscode.window.showInformationMessage('These edits now hold for the rest of this run.');
  });

  ext.command('agentXray.writeAnswer', async () => {
    const { path } = await askOfPausedCall<{ path: string }>('agentXray.answerDocument');
    await showCallDocument(path, false);
  });
}

/** It is the one that the Call Stack view has selected. */
async function askOfPausedCall<Body>(request: keyof DebugRequests): Promise<Body> {
  const item = vscode.debug.activeStackItem;
  if (item?.session.type !== DEBUG_TYPE) throw new UserError('not-found', 'No call is paused.');
  try {
    return (await item.session.customRequest(request, { threadId: item.threadId })) as Body;
  } catch (error) {
    throw new UserError('invalid', messageOf(error), { cause: error });
  }
}
