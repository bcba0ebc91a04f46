/** Carries the editor's settings into the kernel, where the command line sees them too. */
import { isDeepStrictEqual } from 'node:util';
import PQueue from 'p-queue';
import * as vscode from 'vscode';
import type { JsonObject } from '../../../core/log/events.ts';
import { UserError } from '../../../core/log/user-error.ts';
import type { Extension } from '../extension.ts';
import type { SettingValues } from './settings-changes.ts';

const SENT = 'sentSettings';

export function registerSettings(ext: Extension): void {
  const { globalState } = ext.context;
  const queue = new PQueue({ concurrency: 1 });
  let isStarted = false;

  async function sync(): Promise<void> {
    const before = copyOf(globalState.get<SettingValues>(SENT));
    // Only the user's own settings count: the kernel is shared by every workspace, and none may change it.
    const settings = copyOf(vscode.workspace.getConfiguration().inspect('agentXray')?.globalValue);
    const { sent, problems } = await ext.client.task('syncSettings', settings, before);
    if (!isDeepStrictEqual(sent, before)) await globalState.update(SENT, sent);
    for (const problem of problems) ext.showError(new UserError('invalid', problem));
  }

  ext.onDaemonStart(() => {
    isStarted = true;
    return queue.add(sync);
  });
  ext.keep(
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (isStarted && change.affectsConfiguration('agentXray')) ext.background(queue.add(sync));
    }),
  );
}

/** The editor hands out proxies, which cannot be sent to a thread. */
function copyOf(value: unknown): JsonObject {
  return JSON.parse(JSON.stringify(value ?? {})) as JsonObject;
}
