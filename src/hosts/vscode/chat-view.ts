/** The Chat view in the side bar, and the commands that drive the shown session's turn. */
import * as vscode from 'vscode';
import { compact } from '../../core/protocol/compaction.ts';
import type { Extension } from './extension.ts';
import { hostWebview } from './webview-host.ts';

const VIEW_ID = 'agentXray.chat';

export async function showChat(options: { preserveFocus?: boolean } = {}): Promise<void> {
  await vscode.commands.executeCommand(`${VIEW_ID}.focus`, options);
}

export function registerChat(ext: Extension): void {
  ext.keep(
    vscode.window.registerWebviewViewProvider(VIEW_ID, {
      resolveWebviewView(view) {
        const host = hostWebview(ext, view.webview, 'chat');
        ext.chat.setVisible(view.visible);
        view.onDidChangeVisibility(() => ext.chat.setVisible(view.visible));
        view.onDidDispose(() => {
          host.dispose();
          ext.chat.setVisible(false);
        });
      },
    }),
  );

  // Menus show what suits the shown session by this context key.
  let published: string | undefined;
  ext.keep(
    ext.sessions.onChange(() => {
      const source = ext.sessions.recordOf(ext.focus.current.sessionId)?.source;
      if (source !== published) void vscode.commands.executeCommand('setContext', 'agentXray.sessionSource', source);
      published = source;
    }),
  );

  ext.command('agentXray.playDemo', async (name?: unknown) => {
    const progress = { location: vscode.ProgressLocation.Window, title: 'Starting the demo' };
    const { sessionId } = await vscode.window.withProgress(progress, () =>
      ext.client.act('demo.start', typeof name === 'string' ? { name } : {}),
    );
    await vscode.commands.executeCommand('agentXray.openPanel', { sessionId, tab: 'overview' });
    await showChat({ preserveFocus: true });
    return sessionId;
  });

  ext.command('agentXray.stop', () => ext.client.act('turn.cancel', { sessionId: ext.requireSession() }));

  ext.command('agentXray.compact', async () => {
    const sessionId = ext.requireSession();
    const progress = { location: { viewId: VIEW_ID }, title: 'Compacting' };
    await vscode.window.withProgress(progress, () => compact(ext.client, sessionId));
  });
}
