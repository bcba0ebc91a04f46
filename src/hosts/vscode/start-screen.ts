/** The start screen is what the X-ray panel shows while no session is open. */
import * as vscode from 'vscode';
import type { Extension } from './extension.ts';

const SHOW = 'agentXray.showStartScreen';

export function registerStartScreen(ext: Extension): void {
  ext.command(SHOW, () => vscode.commands.executeCommand('agentXray.openPanel', { sessionId: null }));

  // Only in the editor that `npm start` opens. Installed in somebody's own, the extension opens nothing unasked.
  const isOwnEditor =
    ext.context.extensionMode === vscode.ExtensionMode.Development || process.env.AGENT_XRAY_START_SCREEN === '1';
  if (!isOwnEditor) return;
  const isEmpty = vscode.window.tabGroups.all.every(({ tabs }) => tabs.length === 0);
  if (isEmpty) ext.background(vscode.commands.executeCommand(SHOW));
}
