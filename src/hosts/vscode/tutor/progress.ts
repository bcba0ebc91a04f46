import * as vscode from 'vscode';
import type { Extension } from '../extension.ts';

const storageKey = (deed: string) => `book.done.${deed}`;

/** Ticks off the steps that wait for `agentXray.done.DEED`. The editor keeps its ticks; ours are for the contents. */
export async function markDone(ext: Extension, deed: string): Promise<void> {
  await vscode.commands.executeCommand('setContext', `agentXray.done.${deed}`, true);
  if (!isDone(ext, deed)) await ext.context.globalState.update(storageKey(deed), true);
}

export function isDone(ext: Extension, deed: string): boolean {
  return ext.context.globalState.get(storageKey(deed)) === true;
}

/** Some steps are done elsewhere than by their button: in the chat, a terminal or the command line. */
export function watchProgress(ext: Extension): void {
  const noticed = new Set<string>();
  const notice = async (deed: string, hasHappened: () => boolean | Promise<boolean>) => {
    if (noticed.has(deed) || !(await hasHappened())) return;
    noticed.add(deed);
    await markDone(ext, deed);
  };

  const playsDemo = () => ext.sessions.list.some(({ source, scripted }) => source === 'replay' && scripted);
  ext.keep(ext.sessions.onChange(() => ext.background(notice('demo', playsDemo))));

  ext.onDaemonStart(() => {
    const { client } = ext;
    const isConnected = async () => (await client.query('connections.list', {})).length > 0;
    const hasCapturedCall = async (sessionId: string) =>
      ext.sessions.recordOf(sessionId)?.source === 'capture' &&
      (await client.query('book.spot', { sessionId, spot: 'tools' })) !== null;
    ext.background(notice('connect', isConnected));
    ext.keep(
      client.watch((change) => {
        if (change.topic === 'kernel') ext.background(notice('connect', isConnected));
        if (change.topic === 'session' && isDone(ext, 'project'))
          ext.background(notice('own-agent', () => hasCapturedCall(change.sessionId)));
      }),
    );
  });
}
