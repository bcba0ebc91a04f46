/** Files to disk: one file, a folder, or a review with all that it links to. */
import { join, posix } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { plural } from '../../../core/text/format.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import { createNamer } from '../../../core/views/files/disk-names.ts';
import type { Extension } from '../extension.ts';
import { isConfirmed, usualFolder } from '../quick-input.ts';
import { uriOf } from './address.ts';
import { Edits } from './edits.ts';
import type { Listings } from './listings.ts';
import type { Targets } from './targets.ts';
import { type FolderEntry, writeFolder } from './write-folder.ts';

function mayReplace(names: string[]): Promise<boolean> {
  return isConfirmed(`Replace ${plural(names.length, 'file')} in that folder?`, 'Replace', plainText(names.join(', ')));
}

/** Returns the folder, once everything is in it. */
async function writeWhereAsked(title: string, entries: FolderEntry[]): Promise<string | undefined> {
  const options = { title, openLabel: 'Save Here', canSelectFolders: true, canSelectFiles: false };
  const [folder] = (await vscode.window.showOpenDialog({ ...options, defaultUri: usualFolder() })) ?? [];
  if (!folder) return undefined;
  if (folder.scheme !== 'file') throw new UserError('invalid', 'Choose a folder on the machine that runs Agent X-ray.');
  return (await writeFolder(folder.fsPath, entries, mayReplace)) ? folder.fsPath : undefined;
}

export function registerTakeOut(ext: Extension, listings: Listings, targets: Targets): void {
  ext.command('agentXray.files.save', async (given?: unknown) => {
    const target = await targets.file(given, 'Save to Disk');
    if (!target) return;
    const listing = await listings.read(target);
    const edits = new Edits(ext.client, target.sessionId);
    const nameOf = createNamer();
    const entries = listing.filesWithin(target.path).map((file) => ({
      name: nameOf(posix.join('/', posix.relative(posix.dirname(target.path), file.path))),
      read: () => edits.read(file),
    }));
    const [first] = entries;
    if (!first) throw new UserError('not-found', `There is no file at ${target.path}.`);
    if (listing.isFolder(target.path)) {
      await writeWhereAsked('Save Folder to Disk', entries);
      return;
    }
    const defaultUri = vscode.Uri.joinPath(usualFolder(), first.name);
    const destination = await vscode.window.showSaveDialog({ title: 'Save to Disk', defaultUri });
    if (destination) await vscode.workspace.fs.writeFile(destination, await first.read());
  });

  ext.command('agentXray.exportReview', async (given?: unknown) => {
    const review = await targets.file(given, 'Export Review', ({ isReview }) => isReview);
    if (!review) return;
    const open = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === uriOf(review).toString());
    if (open?.isDirty)
      throw new UserError('conflict', `${review.path} has unsaved changes. Save or revert them first.`);
    const plan = await ext.client.query('files.export', review);
    const entries = plan.entries.map((entry) => ({
      name: entry.name,
      read: async () => ('text' in entry ? entry.text : ext.client.readBlob(entry.blob)),
    }));
    const folder = await writeWhereAsked('Export Review', entries);
    if (folder === undefined) return;
    const path = join(folder, entries[0]?.name ?? '');
    ext.background(announce(ext, path, entries.length - 1, plan.missing));
  });
}

async function announce(ext: Extension, path: string, linkedCount: number, missing: string[]): Promise<void> {
  const done = `Exported ${path} with ${plural(linkedCount, 'linked file')}.`;
  const uri = vscode.Uri.file(path);
  if (missing.length === 0) return ext.news.say(done, ['vscode.open', uri]);
  const warning = plainText(`${done} Not among the session’s files: ${missing.join(', ')}`);
  if (await vscode.window.showWarningMessage(warning, 'Open')) await vscode.window.showTextDocument(uri);
}
