/** Opening a file: in an editor, in the X-ray panel's reader, or beside an earlier version. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { READ_FILE_ROW } from '../../../core/text/file-links.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import type { Extension } from '../extension.ts';
import { type Address, uriOf } from './address.ts';
import { isText } from './edits.ts';
import type { Listings } from './listings.ts';
import { addressIn, type Targets } from './targets.ts';
import { bylineOf, VIEW_ID } from './tree.ts';

/** The left side of a diff for a file that was not there yet. */
const NOTHING_SCHEME = 'agent-xray-nothing';

export function registerViewCommands(ext: Extension, listings: Listings, targets: Targets): void {
  async function showInReader({ sessionId, path }: Address): Promise<void> {
    const { seq } = await ext.client.query('session.status', { sessionId });
    const row = READ_FILE_ROW + path;
    await vscode.commands.executeCommand('agentXray.openPanel', { sessionId, tab: 'files', seq, row });
  }

  async function compare(file: Address, earlier: { seq: number; label: string }): Promise<void> {
    const before = { ...file, seq: earlier.seq };
    const existed = (await listings.read(before)).files.has(file.path);
    const left = existed ? uriOf(before) : vscode.Uri.from({ scheme: NOTHING_SCHEME, path: file.path });
    const sides = `${existed ? earlier.label : `absent ${earlier.label}`} ↔ ${file.seq ? `event ${file.seq}` : 'now'}`;
    const title = plainText(`${posix.basename(file.path)} (${sides})`, 200);
    await vscode.commands.executeCommand('vscode.diff', left, uriOf(file), title);
  }

  async function historyOf(file: Address) {
    const { versions, previous } = await ext.client.query('files.history', file);
    if (!previous) throw new UserError('not-found', `${file.path} has no earlier version in this session.`);
    return { versions, previous };
  }

  ext.keep(
    vscode.workspace.registerTextDocumentContentProvider(NOTHING_SCHEME, { provideTextDocumentContent: () => '' }),
  );

  // The editor starts every view that an extension adds to the Explorer closed, where it is easy to miss.
  ext.command('agentXray.showFiles', () => vscode.commands.executeCommand(`${VIEW_ID}.focus`));

  ext.command('agentXray.files.open', async (given?: unknown, purpose?: unknown) => {
    const file = addressIn(given) ?? (await targets.pick('Open Agent File'));
    if (!file) return;
    // The editor cannot draw a PDF, and shows Markdown as source, without its figures.
    const type = (await listings.read(file)).files.get(file.path)?.type;
    const needsReader = type === 'pdf' || (type === 'markdown' && purpose === 'toRead');
    await (needsReader ? showInReader(file) : vscode.commands.executeCommand('vscode.open', uriOf(file)));
  });

  ext.command('agentXray.files.read', async (given?: unknown) => {
    const file = await targets.file(given, 'Read');
    if (file) await showInReader(file);
  });

  ext.command('agentXray.files.diff', async (given?: unknown) => {
    const file = await targets.file(given, 'Compare with Previous Turn', isText);
    if (file) await compare(file, (await historyOf(file)).previous);
  });

  ext.command('agentXray.files.history', async (given?: unknown) => {
    const file = await targets.file(given, 'Compare with Version', isText);
    if (!file) return;
    const { versions } = await historyOf(file);
    const items = versions.map((version, newer) => ({
      label: `Version ${versions.length - newer}`,
      description: `${version.deleted ? 'deleted by ' : ''}${bylineOf(version)} · ${new Date(version.at).toLocaleString()}`,
      seq: version.seq,
    }));
    const picked = await vscode.window.showQuickPick(items, { title: plainText(`Versions of ${file.path}`, 200) });
    if (picked) await compare(file, { seq: picked.seq, label: picked.label.toLowerCase() });
  });

  ext.command('agentXray.files.mount', async () => {
    const sessionId = ext.requireSession();
    const uri = uriOf({ sessionId, path: '/' });
    if (vscode.workspace.getWorkspaceFolder(uri)) throw new UserError('conflict', 'It is already in the workspace.');
    if (ext.sessions.busy)
      throw new UserError('busy', 'Adding a folder can restart extensions. Let the turn end first.');
    const detail = 'The editor may restart its extensions, and makes a single folder into an untitled workspace.';
    const question = 'Add the agent’s files to the workspace as a folder?';
    if (!(await vscode.window.showInformationMessage(question, { modal: true, detail }, 'Add Folder'))) return;
    const name = `Agent: ${plainText(ext.sessions.recordOf(sessionId)?.title ?? 'files', 40)}`;
    vscode.workspace.updateWorkspaceFolders(vscode.workspace.workspaceFolders?.length ?? 0, 0, { uri, name });
  });
}
