import * as vscode from 'vscode';
import { noticeText } from '../gates/gate-message.ts';

/** As in `gates/notice.ts`: the editor takes a label here, and without it cuts the text to one line. */
const HIDE = 'Hide' as unknown as boolean;

/**
 * An exercise's task or latest hint. Each takes the place of the last, or they would pile up over the rows that they
 * speak of. Only a progress notification can be taken back, and its button has to be a link.
 */
export class Hints {
  private close?: () => void;

  show(message: string, label: string, command: string): void {
    this.dispose();
    const closed = new Promise<void>((resolve) => (this.close = resolve));
    const title = noticeText(message, [{ label, target: `command:${command}` }]);
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: HIDE };
    void vscode.window.withProgress(options, (progress) => {
      progress.report({ increment: 0 });
      return closed;
    });
  }

  dispose(): void {
    this.close?.();
  }
}
