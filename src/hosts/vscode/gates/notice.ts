/**
 * A notification that can be taken back. The editor lets an extension close only a progress notification, which has
 * no buttons of our own, so the choices are links at the end of its text.
 */
import * as vscode from 'vscode';
import type { Extension } from '../extension.ts';
import { noticeText } from './gate-message.ts';

const CHOOSE = 'agentXray.chooseInNotification';
/** The editor takes a label here, though its API says a boolean. Without it the text would be cut to one line. */
const HIDE = 'Hide' as unknown as boolean;

export type Choices = Record<string, () => Promise<void>>;

/** The result shows a notification until `until` is cancelled, or the user hides it. */
export function registerNotices(ext: Extension) {
  const showing = new Map<number, Choices>();
  let count = 0;
  ext.command(CHOOSE, (id: number, position: number) => Object.values(showing.get(id) ?? {})[position]?.());

  return async (message: string, choices: Choices, until: vscode.CancellationToken): Promise<void> => {
    const id = ++count;
    const links = Object.keys(choices).map((label, position) => ({
      label,
      target: `command:${CHOOSE}?${encodeURIComponent(JSON.stringify([id, position]))}`,
    }));
    showing.set(id, choices);
    await showUntil(noticeText(message, links), new Promise((resolve) => until.onCancellationRequested(resolve)));
    showing.delete(id);
  };
}

export function showUntil(title: string, closed: Promise<unknown>): Thenable<unknown> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: HIDE };
  return vscode.window.withProgress(options, (progress, hidden) => {
    // Nothing is at work, so the bar stands still.
    progress.report({ increment: 0 });
    return Promise.race([closed, new Promise((resolve) => hidden.onCancellationRequested(resolve))]);
  });
}
