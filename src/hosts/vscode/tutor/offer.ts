import * as vscode from 'vscode';
import type { Extension } from '../extension.ts';
import { plainText } from '../plain-text.ts';

/** A notification whose one button runs a command. It may never be answered, so nobody waits for it. */
export function offer(ext: Extension, message: string, button: string, ...command: [string, ...unknown[]]): void {
  const answer = vscode.window.showInformationMessage(plainText(message), button);
  ext.background(answer.then((pressed) => pressed && vscode.commands.executeCommand(...command)));
}
