/**
 * Edit… opens a waiting call's arguments as a JSON file, `/<session>/<event>/<tool>.json`, with the tool's schema
 * beside it. The path names the gate, so a tab restored after a reload still works. Saving approves nothing, because
 * the editor may save by itself.
 */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Extension } from '../extension.ts';
import type { SessionGate } from '../session-watch.ts';
import { argumentsText, readArguments, SCHEMA_FILE, schemaText } from './arguments-text.ts';
import { decide, type GateAddress, sayStale, stillWaiting, waitingGates } from './decide.ts';

const SCHEME = 'agent-xray-arguments';

export function registerArgumentsEditor(ext: Extension): void {
  const files = new ArgumentFiles(ext);
  ext.keep(
    vscode.workspace.registerFileSystemProvider(SCHEME, files, { isCaseSensitive: true }),
    vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, { provideCodeLenses }),
  );

  ext.command('agentXray.editArguments', async (address: GateAddress) => {
    const waiting = await stillWaiting(ext, address);
    if (waiting?.gate.type !== 'approval') return;
    const name = `${waiting.gate.tool.replace(/[^\w-]/g, '_')}.arguments.json`;
    const path = `/${encodeURIComponent(waiting.sessionId)}/${waiting.seq}/${name}`;
    await vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path }), { preview: false });
  });

  ext.command('agentXray.approveEditedArguments', async (uri?: unknown) => {
    const document = await documentOf(uri);
    if (!document) return;
    const waiting = await gateAt(ext, document.uri);
    if (waiting?.gate.type !== 'approval') return sayStale(ext);
    const args = readArguments(document.getText());
    const unchanged = JSON.stringify(args) === JSON.stringify(waiting.gate.args);
    await decide(ext, waiting, unchanged ? { type: 'approve' } : { type: 'edit', args });
    await close(document);
  });

  ext.command('agentXray.discardEditedArguments', async (uri?: unknown) => {
    const document = await documentOf(uri);
    if (!document) return;
    await close(document);
    files.delete(document.uri);
  });
}

function provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
  const lens = (title: string, command: string) =>
    new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { title, command, arguments: [uri] });
  return [
    lens('$(check) Approve with these arguments', 'agentXray.approveEditedArguments'),
    lens('Discard the edit', 'agentXray.discardEditedArguments'),
  ];
}

async function documentOf(uri: unknown): Promise<vscode.TextDocument | undefined> {
  const document =
    uri instanceof vscode.Uri ? await vscode.workspace.openTextDocument(uri) : vscode.window.activeTextEditor?.document;
  return document?.uri.scheme === SCHEME ? document : undefined;
}

/** Saved first, so that the editor does not ask. */
async function close(document: vscode.TextDocument): Promise<void> {
  if (document.isDirty) await document.save();
  const showsIt = ({ input }: vscode.Tab) =>
    input instanceof vscode.TabInputText && input.uri.toString() === document.uri.toString();
  await vscode.window.tabGroups.close(vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter(showsIt)));
}

async function gateAt(ext: Extension, uri: vscode.Uri): Promise<SessionGate | undefined> {
  const [, sessionId, seq] = uri.path.split('/');
  if (!sessionId) return undefined;
  return (await waitingGates(ext, decodeURIComponent(sessionId))).find((gate) => String(gate.seq) === seq);
}

class ArgumentFiles implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  private readonly files = new Map<string, { bytes: Uint8Array; mtime: number }>();
  private readonly ext: Extension;

  constructor(ext: Extension) {
    this.ext = ext;
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    if (!uri.path.endsWith('.json')) return { type: vscode.FileType.Directory, ctime: 0, mtime: 0, size: 0 };
    const { bytes, mtime } = await this.load(uri);
    return { type: vscode.FileType.File, ctime: 0, mtime, size: bytes.length };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return (await this.load(uri)).bytes;
  }

  writeFile(uri: vscode.Uri, bytes: Uint8Array): void {
    this.files.set(uri.path, { bytes, mtime: Date.now() });
  }

  delete(uri: vscode.Uri): void {
    this.files.delete(uri.path);
  }

  watch = () => new vscode.Disposable(() => {});
  readDirectory = () => [];
  createDirectory = refuse;
  rename = refuse;

  private async load(uri: vscode.Uri) {
    const known = this.files.get(uri.path);
    if (known) return known;
    const gate = (await gateAt(this.ext, uri))?.gate;
    if (gate?.type !== 'approval') throw vscode.FileSystemError.FileNotFound(uri);
    const text = posix.basename(uri.path) === SCHEMA_FILE ? schemaText(gate.schema) : argumentsText(gate.args);
    const file = { bytes: Buffer.from(text), mtime: 0 };
    this.files.set(uri.path, file);
    return file;
  }
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
