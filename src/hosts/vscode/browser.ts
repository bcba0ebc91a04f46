/** The Browser panel, and the commands about a session's browser. */
import * as vscode from 'vscode';
import { isOwnUrl } from '../../core/protocol/own-url.ts';
import { abilitiesOf } from '../../core/session/abilities.ts';
import { webUrl } from '../../runtime/browser/guards.ts';
import { coalesce } from './coalesce.ts';
import type { Extension } from './extension.ts';
import { withProgress } from './quick-input.ts';
import { SinglePanel } from './webview-host.ts';

const HEADLINES = {
  works: 'The browser works',
  missing: 'The browser is not installed',
  broken: 'The browser does not work',
};

export function registerBrowser(ext: Extension): void {
  registerPanel(ext);

  ext.command('agentXray.browserStatus', async () => {
    const sessionId = ext.focus.current.sessionId ?? undefined;
    const { verdict, lines, shellCommand } = await withProgress('Checking the browser', () =>
      ext.client.act('browser.status', { sessionId }),
    );
    const reach = shellCommand
      ? [`Reach it from a shell, with any command in place of snapshot:\n${shellCommand}`]
      : [];
    const isOff = sessionId !== undefined && ext.sessions.statusOf(sessionId)?.config?.parts.browser === false;
    const off = isOff ? ['This session has its browser tools switched off. /parts switches them on.'] : [];
    const options = { modal: true, detail: [...lines, ...off, ...reach].join('\n\n') };
    const button = shellCommand ? 'Copy Command' : 'Open Settings';
    if (!(await vscode.window.showInformationMessage(HEADLINES[verdict], options, button))) return;
    if (shellCommand) await vscode.env.clipboard.writeText(shellCommand);
    else await vscode.commands.executeCommand('workbench.action.openSettings', 'agentXray.browser');
  });

  ext.command('agentXray.closeBrowser', async () => {
    const { wasOpen } = await ext.client.act('browser.close', { sessionId: ext.requireSession() });
    ext.news.say(wasOpen ? 'The browser is closed.' : 'No browser was open.');
  });

  ext.command('agentXray.openPageExternally', (url: unknown) =>
    vscode.env.openExternal(vscode.Uri.parse(webUrl(String(url)), true)),
  );

  ext.command('agentXray.playBrowserDemo', () => vscode.commands.executeCommand('agentXray.playDemo', 'browser'));
}

/** One editor tab, which shows the browser of whichever session has the focus. */
function registerPanel(ext: Extension): void {
  const panel = new SinglePanel(ext, { type: 'agentXray.browser', view: 'browser', title: 'Browser' });

  function show(preserveFocus: boolean): void {
    // Raising a tab in the group that the user types in would take their place, whatever `preserveFocus` says.
    const { activeTabGroup, all: groups } = vscode.window.tabGroups;
    const { current } = panel;
    const sharesGroup = current?.viewColumn === activeTabGroup.viewColumn && !current.visible;
    const isEmpty = groups.every(({ tabs }) => tabs.length === 0);
    const viewColumn = preserveFocus && !isEmpty ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    if (current) current.reveal(preserveFocus && sharesGroup ? viewColumn : undefined, preserveFocus);
    else panel.create(viewColumn, preserveFocus);
  }

  // A link to one of the agent's pages passes its address. Menus pass arguments that mean nothing here.
  ext.command('agentXray.openBrowser', async (url?: unknown) => {
    show(false);
    const session = ext.sessions.recordOf(ext.focus.current.sessionId);
    if (typeof url !== 'string' || !isOwnUrl(url) || !session || !abilitiesOf(session).configure) return;
    ext.focus.set({ selection: null });
    await ext.client.act('browser.control', { sessionId: session.id, control: { type: 'open', url } });
  });
  ext.keep(whenAgentOpensPage(ext, () => show(true)));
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
