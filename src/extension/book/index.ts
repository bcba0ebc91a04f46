import * as vscode from 'vscode';
import type { Extension } from '../extension.ts';

export function registerBook(ext: Extension): void {
  ext.command('agentXray.openBook', async (chapter?: unknown) => {
    const id = `${ext.context.extension.id}#${typeof chapter === 'string' ? chapter : 'start'}`;
    await vscode.commands.executeCommand('workbench.action.openWalkthrough', id);
  });
}
