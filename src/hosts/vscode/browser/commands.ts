import * as vscode from 'vscode';
import { webUrl } from '../../../runtime/browser/guards.ts';
import type { Extension } from '../extension.ts';
import { withProgress } from '../quick-input.ts';

const HEADLINES = {
  works: 'The browser works',
  missing: 'The browser is not installed',
  broken: 'The browser does not work',
};

export function registerBrowserCommands(ext: Extension): void {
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
    void vscode.window.showInformationMessage(wasOpen ? 'The browser is closed.' : 'No browser was open.');
  });

  ext.command('agentXray.openPageExternally', (url: unknown) =>
    vscode.env.openExternal(vscode.Uri.parse(webUrl(String(url)), true)),
  );

  ext.command('agentXray.playBrowserDemo', () => vscode.commands.executeCommand('agentXray.playDemo', 'browser'));
}
