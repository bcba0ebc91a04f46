import * as vscode from 'vscode';
import { isOwnUrl } from '../../../core/protocol/own-url.ts';
import { abilitiesOf } from '../../../core/session/abilities.ts';
import { coalesce } from '../coalesce.ts';
import type { Extension } from '../extension.ts';
import { hostWebview } from '../webview-host.ts';

const VIEW_TYPE = 'agentXray.browser';

/** The Browser panel: one editor tab, which shows the browser of whichever session has the focus. */
export function registerBrowserPanel(ext: Extension): void {
  let current: vscode.WebviewPanel | undefined;

  function adopt(panel: vscode.WebviewPanel): void {
    // A restored tab wakes only when it is shown, and by then another may have been opened in its place.
    current?.dispose();
    current = panel;
    const icon = (theme: string) => vscode.Uri.joinPath(ext.context.extensionUri, 'media', `browser-${theme}.svg`);
    panel.iconPath = { light: icon('light'), dark: icon('dark') };
    const host = hostWebview(ext, panel.webview, 'browser');
    panel.onDidDispose(() => {
      host.dispose();
      if (current === panel) current = undefined;
    });
  }

  function show(preserveFocus: boolean): void {
    // Raising a tab in the group that the user types in would take their place, whatever `preserveFocus` says.
    const { activeTabGroup, all: groups } = vscode.window.tabGroups;
    const sharesGroup = current?.viewColumn === activeTabGroup.viewColumn && !current.visible;
    const isEmpty = groups.every(({ tabs }) => tabs.length === 0);
    const viewColumn = preserveFocus && !isEmpty ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    if (current) current.reveal(preserveFocus && sharesGroup ? viewColumn : undefined, preserveFocus);
    else adopt(vscode.window.createWebviewPanel(VIEW_TYPE, 'Browser', { viewColumn, preserveFocus }));
  }

  // A link to one of the agent's pages passes its address. Menus pass arguments that mean nothing here.
  ext.command('agentXray.openBrowser', async (url?: unknown) => {
    show(false);
    const session = ext.sessions.recordOf(ext.focus.current.sessionId ?? '');
    if (typeof url !== 'string' || !isOwnUrl(url) || !session || !abilitiesOf(session).configure) return;
    ext.focus.set({ selection: null });
    await ext.client.act('browser.control', { sessionId: session.id, control: { type: 'open', url } });
  });
  ext.keep(
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, { deserializeWebviewPanel: async (panel) => adopt(panel) }),
    whenAgentOpensPage(ext, () => show(true)),
  );
}

/** Only in the session that is shown, and not for what it did before it was. */
function whenAgentOpensPage(ext: Extension, onOpen: () => void): vscode.Disposable {
  let { sessionId } = ext.focus.current;
  let since = Date.now();
  const check = coalesce(
    async () => {
      const asked = sessionId;
      const opened = asked === null ? null : await ext.client.query('browser.lastOpen', { sessionId: asked });
      if (!opened || asked !== sessionId || opened.at <= since) return;
      since = opened.at;
      onOpen();
    },
    // The session was deleted meanwhile.
    () => {},
  );
  return vscode.Disposable.from(
    ext.client.watch((change) => {
      if (change.topic === 'session' && change.sessionId === sessionId) check();
    }),
    ext.focus.onChange((focus) => {
      if (focus.sessionId === sessionId) return;
      sessionId = focus.sessionId;
      // A new session may have started a moment before it was shown.
      since = Date.now() - 2000;
    }),
  );
}
