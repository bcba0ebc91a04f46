import * as vscode from 'vscode';
import type { Extension } from '../extension.ts';
import { SCHEME } from './address.ts';
import { registerDiagnostics, registerReadOnlyNotes } from './annotations.ts';
import { registerBringIn } from './bring-in.ts';
import { registerChangeCommands } from './change-commands.ts';
import { AgentFileSystem } from './file-system.ts';
import { Listings } from './listings.ts';
import { type Stamp, Stamps } from './stamps.ts';
import { registerTakeOut } from './take-out.ts';
import { Targets } from './targets.ts';
import { createTree } from './tree.ts';
import { registerViewCommands } from './view-commands.ts';

const STAMPS_KEY = 'unsavedAgentFiles';

/** The editor keeps unsaved text across a reload, so what that text was based on is kept too. */
function lastingStamps(ext: Extension): Stamps {
  const storage = ext.context.workspaceState;
  const unsaved = { ...storage.get<Record<string, Stamp>>(STAMPS_KEY) };
  const stamps = new Stamps(unsaved);

  function note({ uri, isDirty, isClosed }: vscode.TextDocument): void {
    if (uri.scheme !== SCHEME) return;
    const key = uri.toString();
    const stamp = isDirty && !isClosed ? (unsaved[key] ?? stamps.latest(key)) : undefined;
    if (stamp === unsaved[key]) return;
    if (stamp) unsaved[key] = stamp;
    else delete unsaved[key];
    ext.background(storage.update(STAMPS_KEY, unsaved));
  }
  ext.keep(
    vscode.workspace.onDidChangeTextDocument(({ document }) => note(document)),
    vscode.workspace.onDidCloseTextDocument(note),
  );
  return stamps;
}

/** Agent Files: the files of the session in focus, in the Explorer and in ordinary editors. */
export function registerAgentFiles(ext: Extension): void {
  const listings = new Listings(ext.client, (error) => ext.log.error(String(error)));
  const targets = new Targets(ext, listings);
  const fileSystem = new AgentFileSystem(ext.client, listings, lastingStamps(ext));

  function forgetUnseen(): void {
    const open = [...vscode.workspace.textDocuments, ...(vscode.workspace.workspaceFolders ?? [])];
    listings.keepOnly(new Set([ext.focus.current.sessionId, ...open.map(({ uri }) => uri.authority)]));
  }

  ext.keep(
    listings,
    vscode.workspace.registerFileSystemProvider(SCHEME, fileSystem, { isCaseSensitive: true }),
    ext.focus.onChange(forgetUnseen),
  );
  const view = createTree(ext, listings, registerBringIn(ext, listings, targets));
  registerChangeCommands(ext, listings, targets, view);
  registerViewCommands(ext, listings, targets);
  registerTakeOut(ext, listings, targets);
  registerDiagnostics(ext);
  registerReadOnlyNotes(ext, listings);
}
