/** Confirmations and plain news go to the status bar, one at a time. A notification is for what needs a decision. */
import * as vscode from 'vscode';
import { plainText } from '../../core/text/plain-text.ts';

const SHOWN_MS = 20_000;
const SHOWN_CHARS = 90;

export class News {
  private readonly said = new Set<string>();
  private item?: vscode.StatusBarItem;
  private timer?: NodeJS.Timeout;

  /** The tooltip has all of a long message. A click runs `command`, if there is one. */
  say(message: string, command?: [string, ...unknown[]]): void {
    const item = (this.item ??= vscode.window.createStatusBarItem('news', vscode.StatusBarAlignment.Left));
    item.name = 'Agent X-ray: News';
    item.text = `$(info) ${plainText(message, SHOWN_CHARS)}`;
    item.tooltip = plainText(message);
    item.accessibilityInformation = { label: item.tooltip };
    item.command = command && { title: item.name, command: command[0], arguments: command.slice(1) };
    item.show();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => item.hide(), SHOWN_MS);
  }

  /** For a reminder that is worth one telling in a window. */
  sayOnce(message: string): void {
    if (!this.said.has(message)) this.say(message);
    this.said.add(message);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.item?.dispose();
  }
}
