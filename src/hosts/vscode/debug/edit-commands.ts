import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { DEBUG_TYPE, type DebugRequests } from '../../../core/protocol/debugger.ts';
import type { Extension } from '../extension.ts';
import { showCallDocument } from './call-documents.ts';

export function registerEditCommands(ext: Extension): void {
  ext.command('agentXray.keepEdits', () =>
    askOfPausedCall('agentXray.keepEdits', () => ext.news.say('These edits now hold for the rest of this run.')),
  );

  ext.command('agentXray.writeAnswer', () =>
    askOfPausedCall('agentXray.answerDocument', ({ path }: { path: string }) => showCallDocument(path)),
  );
}

/** It is the one that the Call Stack view has selected. The editor itself shows a refusal. */
function askOfPausedCall<Body>(request: keyof DebugRequests, onAnswer: (body: Body) => unknown): Thenable<unknown> {
  const item = vscode.debug.activeStackItem;
  if (item?.session.type !== DEBUG_TYPE) throw new UserError('not-found', 'No call is paused.');
  return item.session.customRequest(request, { threadId: item.threadId }).then(onAnswer, () => {});
}
