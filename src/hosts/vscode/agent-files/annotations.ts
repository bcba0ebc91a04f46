/** What is shown inside an open file: references that `cite` never issued, a skill's faults, and why it is read-only. */
import * as vscode from 'vscode';
import { SKILLS_DIR } from '../../../agent/state.ts';
import { isReview } from '../../../core/views/files/file-types.ts';
import { coalesce } from '../coalesce.ts';
import type { Extension } from '../extension.ts';
import { addressOf, SCHEME } from './address.ts';
import type { Listings } from './listings.ts';

const { Error: ERROR, Warning: WARNING } = vscode.DiagnosticSeverity;

async function skillProblems(ext: Extension, document: vscode.TextDocument): Promise<vscode.Diagnostic[]> {
  const check = await ext.client.task('checkSkill', document.uri.path, document.getText());
  if (!check) return [];
  const lineRange = (line: number) => document.lineAt(Math.max(0, Math.min(line, document.lineCount - 1))).range;
  if (!check.ok) {
    const line = Number(/\(line (\d+)\)/.exec(check.cause)?.[1] ?? 1) - 1;
    return [new vscode.Diagnostic(lineRange(line), `This skill is not offered. ${check.cause}`, ERROR)];
  }
  const lines = document.getText().split('\n');
  return check.warnings.map((warning) => {
    const field = warning.includes('description') ? 'description:' : 'name:';
    return new vscode.Diagnostic(lineRange(lines.findIndex((line) => line.startsWith(field))), warning, WARNING);
  });
}

async function referenceProblems(ext: Extension, document: vscode.TextDocument): Promise<vscode.Diagnostic[]> {
  const { sessionId, seq } = addressOf(document.uri);
  const { findUnissuedReferences } = await import('../../../agent/citations/references.ts');
  const sources = await ext.client.query('files.sources', { sessionId, seq });
  return findUnissuedReferences(document.getText(), sources).map(({ start, end, reason }) => {
    const range = new vscode.Range(document.positionAt(start), document.positionAt(end));
    return new vscode.Diagnostic(range, `Unchecked reference. ${reason}`, WARNING);
  });
}

export function registerDiagnostics(ext: Extension): void {
  const collection = vscode.languages.createDiagnosticCollection('agent-files');
  const stale = new Set<vscode.TextDocument>();

  async function problemsOf(document: vscode.TextDocument): Promise<vscode.Diagnostic[]> {
    if (document.uri.path.startsWith(SKILLS_DIR)) return skillProblems(ext, document);
    return isReview(document.uri.path) ? referenceProblems(ext, document) : [];
  }

  async function checkStale(): Promise<void> {
    for (const document of stale) {
      stale.delete(document);
      const problems = await problemsOf(document);
      for (const problem of problems) problem.source = 'Agent X-ray';
      if (!document.isClosed) collection.set(document.uri, problems);
    }
  }
  const refresh = coalesce(checkStale, (error) => ext.log.error(String(error)));

  function check(...documents: vscode.TextDocument[]): void {
    // An earlier version would list each of its problems a second time.
    for (const document of documents) if (document.uri.scheme === SCHEME && !document.uri.query) stale.add(document);
    if (stale.size > 0) refresh();
  }
  check(...vscode.workspace.textDocuments);

  ext.keep(
    collection,
    vscode.workspace.onDidOpenTextDocument((document) => check(document)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => check(document)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => collection.delete(uri)),
    // A later `cite` clears a flag without touching the file.
    ext.client.watch((change) => {
      if (change.topic !== 'session') return;
      check(...vscode.workspace.textDocuments.filter(({ uri }) => uri.authority === change.sessionId));
    }),
  );
}

export function registerReadOnlyNotes(ext: Extension, listings: Listings): void {
  async function provideCodeLenses({ uri }: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const address = addressOf(uri);
    const listing = await listings.read(address);
    const reason = listing.whyReadOnly(address.path);
    if (reason === undefined) return [];
    const top = new vscode.Range(0, 0, 0, 0);
    const note = new vscode.CodeLens(top, { title: `$(lock) Read-only. ${reason}`, command: '' });
    const copy = { title: 'Edit a copy in this session', command: 'agentXray.files.editCopy', arguments: [uri] };
    return listing.readOnly ? [note] : [note, new vscode.CodeLens(top, copy)];
  }
  const onDidChangeCodeLenses: vscode.Event<void> = (listener) => listings.onChange(() => void listener());
  ext.keep(vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, { provideCodeLenses, onDidChangeCodeLenses }));
}
