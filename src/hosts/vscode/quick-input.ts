import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { messageOf } from '../../core/log/user-error.ts';
import { plainText } from '../../core/text/plain-text.ts';

interface OpenQuestion {
  title: string;
  placeholder: string;
  choices: string[];
  /** The choice to start on. */
  current?: string;
  /** Takes the question back. */
  token?: vscode.CancellationToken;
}

/** A quick pick that also takes whatever is typed. */
export function askInOwnWords({
  title,
  placeholder,
  choices,
  current,
  token,
}: OpenQuestion): Promise<string | undefined> {
  const pick = vscode.window.createQuickPick<vscode.QuickPickItem & { value: string }>();
  const listed = choices.map((value) => ({ value, label: plainText(value, 200) }));
  Object.assign(pick, { title, placeholder, ignoreFocusOut: true, items: listed });
  pick.activeItems = listed.filter(({ value }) => value === current);

  return new Promise((resolve) => {
    pick.onDidChangeValue((typed) => {
      const value = typed.trim();
      const own =
        value === '' || choices.includes(value) ? [] : [{ value, label: plainText(value), description: 'as typed' }];
      pick.items = [...own, ...listed];
    });
    pick.onDidAccept(() => {
      const value = pick.selectedItems[0]?.value ?? pick.value.trim();
      if (value === '') return;
      resolve(value);
      pick.hide();
    });
    const cancelling = token?.onCancellationRequested(() => pick.hide());
    pick.onDidHide(() => {
      cancelling?.dispose();
      resolve(undefined);
      pick.dispose();
    });
    pick.show();
  });
}

/** Takes only what `normalize` does not throw on, and gives it in that spelling. */
export async function askUrl(
  box: Pick<vscode.InputBoxOptions, 'title' | 'prompt' | 'value'>,
  normalize: (text: string) => string,
  warnOf?: (url: string) => vscode.InputBoxValidationMessage | undefined,
): Promise<string | undefined> {
  function validateInput(text: string) {
    try {
      const url = normalize(text);
      return warnOf?.(url);
    } catch (error) {
      return messageOf(error);
    }
  }
  const typed = await vscode.window.showInputBox({ ...box, ignoreFocusOut: true, validateInput });
  return typed === undefined ? undefined : normalize(typed);
}

/** Asks before something that cannot be undone. */
export async function isConfirmed(question: string, button: string, detail?: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, button)) !== undefined;
}

export interface MenuItem extends vscode.QuickPickItem {
  run(): unknown;
}

/** A quick pick whose items do something. Returns whether one was picked. */
export async function showMenu(title: string, placeHolder: string, items: MenuItem[]): Promise<boolean> {
  const picked = await vscode.window.showQuickPick(items, { title, placeHolder, matchOnDescription: true });
  await picked?.run();
  return picked !== undefined;
}

/** It shows in the status bar. */
export function withProgress<Result>(title: string, work: () => Promise<Result>): Thenable<Result> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: plainText(title) }, work);
}

/** Where a dialog for saving starts. */
export function usualFolder(): vscode.Uri {
  return vscode.workspace.workspaceFolders?.find(({ uri }) => uri.scheme === 'file')?.uri ?? vscode.Uri.file(homedir());
}
