/** The files in which one debug session's paused requests and answers are edited. */
import { rm, rmdir } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import { documentColumn } from './columns.ts';

export const CALL_FILE = /call-\d+\.(?:request|answer)\.json$/;
const REASON_CHARS = 200;
const UNWRITTEN = 'If you write nothing, the request is sent';

/** The editor spells a path in its own way, as with the case of a drive. */
const keyOf = (path: string) => vscode.Uri.file(path).toString();

export async function showCallDocument(
  path: string,
  how: { preserveFocus?: boolean; background?: boolean } = {},
): Promise<void> {
  // The JSON extension checks these documents as they are typed, but their language does not wake it.
  void vscode.extensions.getExtension('vscode.json-language-features')?.activate();
  const options = { ...how, viewColumn: documentColumn(), preview: false };
  // Only the command can open a tab behind another.
  if (how.background) await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(path), options);
  else await vscode.window.showTextDocument(vscode.Uri.file(path), options);
}

export class CallDocuments {
  /** The thread of each, by its URI. */
  private readonly threads = new Map<string, number>();
  private readonly refusals = vscode.languages.createDiagnosticCollection('Agent X-ray');
  /** Why each thread last stopped. The Call Stack view has room for only the first words of that. */
  private readonly reasons = new Map<number, string>();
  /** The answers to requests that have not been sent. */
  private readonly byHand = new Set<string>();
  private readonly caption = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    after: { margin: '0 0 0 2ch', fontStyle: 'italic', color: new vscode.ThemeColor('editor.foreground') },
  });
  private readonly watching = vscode.window.onDidChangeVisibleTextEditors(() => this.showReasons());

  stopped(threadId: number, reason: string): void {
    this.reasons.set(threadId, plainText(reason, REASON_CHARS));
  }

  add(path: string, threadId: number): void {
    this.threads.set(keyOf(path), threadId);
    this.showReasons();
  }

  addAnswer(path: string, threadId: number): void {
    if (!this.threads.has(keyOf(path))) this.byHand.add(keyOf(path));
    this.add(path, threadId);
  }

  /** With no thread, those of all. */
  of(threadId?: number): string[] {
    return [...this.threads].flatMap(([key, thread]) => (threadId === undefined || thread === threadId ? key : []));
  }

  async save(): Promise<void> {
    for (const document of vscode.workspace.textDocuments) {
      if (!this.threads.has(document.uri.toString()) || !document.isDirty || (await document.save())) continue;
      throw new UserError('unavailable', `${basename(document.fileName)} could not be saved. Save or revert it first.`);
    }
  }

  /** Without a problem, takes the mark away. */
  mark(path: string, problem: string | undefined): void {
    const key = keyOf(path);
    if (problem === undefined) return this.refusals.delete(vscode.Uri.parse(key));
    const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === key);
    const line = Number(/ in line (\d+)/.exec(problem)?.[1] ?? 1) - 1;
    const text = document?.lineAt(Math.min(line, document.lineCount - 1));
    const start = text?.range.start.with(undefined, text.firstNonWhitespaceCharacterIndex);
    const range = text?.range.with(start) ?? new vscode.Range(0, 0, 0, 1);
    const refusal = Object.assign(new vscode.Diagnostic(range, problem), { source: 'Agent X-ray' });
    this.refusals.set(vscode.Uri.parse(key), [refusal]);
  }

  /** The read-only texts of earlier calls close too. One with unsaved text stays open, so that it can be copied. */
  async close(keys = this.of()): Promise<void> {
    for (const key of keys) {
      this.threads.delete(key);
      this.byHand.delete(key);
      this.refusals.delete(vscode.Uri.parse(key));
    }
    const isOver = (uri: vscode.Uri) =>
      keys.includes(uri.toString()) || (uri.scheme === 'debug' && CALL_FILE.test(uri.path));
    const tabs = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(({ input }) => input instanceof vscode.TabInputText && isOver(input.uri))
      .filter(({ isDirty }) => !isDirty);
    if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
  }

  /** They hold whole prompts, and an adapter that was killed has left them on disk. */
  async removeFiles(): Promise<void> {
    const paths = this.of().map((key) => vscode.Uri.parse(key).fsPath);
    await Promise.all(paths.map((path) => rm(path, { force: true })));
    await Promise.allSettled(paths.map((path) => rmdir(dirname(path))));
  }

  dispose(): void {
    vscode.Disposable.from(this.refusals, this.caption, this.watching).dispose();
  }

  private showReasons(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const key = editor.document.uri.toString();
      const contentText = this.byHand.has(key) ? UNWRITTEN : this.reasons.get(this.threads.get(key) ?? 0);
      if (!contentText) continue;
      // The caption does not wrap.
      const hoverMessage = new vscode.MarkdownString().appendCodeblock(contentText, 'plaintext');
      const range = new vscode.Range(0, 0, 0, 1);
      editor.setDecorations(this.caption, [{ range, hoverMessage, renderOptions: { after: { contentText } } }]);
    }
  }
}
