/** Files from disk, by command or by drop. A drop from within the view moves a file. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { plural } from '../../../core/text/format.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import type { Extension } from '../extension.ts';
import { isConfirmed } from '../quick-input.ts';
import { type Address, addressOf, SCHEME } from './address.ts';
import { move } from './change-commands.ts';
import { checkSize, Edits } from './edits.ts';
import type { Listings } from './listings.ts';
import type { Targets } from './targets.ts';
import { VIEW_ID } from './tree.ts';

const MAX_FILES = 500;
const URI_LIST = 'text/uri-list';

interface Incoming {
  /** Relative to the folder that it goes into. */
  name: string;
  read(): Thenable<Uint8Array>;
}

/** Within a folder, links and hidden files stay behind: they may lead elsewhere or hold keys. */
async function gather(uri: vscode.Uri, name: string, found: Incoming[]): Promise<void> {
  const { type, size } = await vscode.workspace.fs.stat(uri);
  if (!(type & vscode.FileType.Directory)) {
    checkSize(name, size);
    if (found.push({ name, read: () => vscode.workspace.fs.readFile(uri) }) <= MAX_FILES) return;
    throw new UserError('invalid', `That is over ${MAX_FILES} files, so none was added.`);
  }
  for (const [child, childType] of await vscode.workspace.fs.readDirectory(uri)) {
    if (child.startsWith('.') || childType & vscode.FileType.SymbolicLink) continue;
    await gather(vscode.Uri.joinPath(uri, child), `${name}/${child}`, found);
  }
}

async function gatherAll(uris: vscode.Uri[]): Promise<Incoming[]> {
  const found: Incoming[] = [];
  for (const uri of uris) await gather(uri, posix.basename(uri.path), found);
  return found;
}

export function registerBringIn(
  ext: Extension,
  listings: Listings,
  targets: Targets,
): vscode.TreeDragAndDropController<string> {
  async function add(folder: Address, incoming: Incoming[]): Promise<void> {
    const listing = await listings.read(folder);
    const pathOf = ({ name }: Incoming) => posix.join(folder.path, name);
    const taken = incoming.map(pathOf).filter((path) => listing.files.has(path));
    const question = `Replace ${plural(taken.length, 'file')} of the agent’s?`;
    if (taken.length > 0 && !(await isConfirmed(question, 'Replace', plainText(taken.join(', '))))) return;
    const edits = new Edits(ext.client, folder.sessionId);
    await vscode.window.withProgress({ location: { viewId: VIEW_ID } }, async () => {
      for (const file of incoming) await edits.write(pathOf(file), await file.read(), listing.files.get(pathOf(file)));
    });
  }

  async function drop(target: string | undefined, transfer: vscode.DataTransfer): Promise<void> {
    const folder = await targets.writableFolder(target);
    const lines = ((await transfer.get(URI_LIST)?.asString()) ?? '').split(/\r?\n/);
    const uris = lines.filter((line) => /^[a-z]/i.test(line)).map((line) => vscode.Uri.parse(line));
    const own = uris.filter(({ scheme, authority }) => scheme === SCHEME && authority === folder.sessionId);
    for (const from of own.map(addressOf)) {
      const path = posix.join(folder.path, posix.basename(from.path));
      if (path !== from.path && folder.path !== from.path) await move(from, path);
    }
    if (own.length > 0) return;
    // In a browser or over a remote connection, a file from the user's desktop comes as bytes and has no path.
    const dropped = [...transfer].flatMap(([, item]) => item.asFile() ?? []);
    const asBytes = dropped.map((file) => ({ name: posix.basename(file.name), read: () => file.data() }));
    const onDisk = uris.filter(({ scheme }) => !/^https?$/.test(scheme));
    const hasPaths = onDisk.length > 0 && (dropped.length === 0 || vscode.env.remoteName === undefined);
    await add(folder, hasPaths ? await gatherAll(onDisk) : asBytes);
  }

  ext.command('agentXray.files.add', async (given?: unknown) => {
    const folder = await targets.writableFolder(given);
    const uris = await vscode.window.showOpenDialog({
      title: 'Add to Agent Files',
      openLabel: 'Add',
      canSelectMany: true,
    });
    if (uris) await add(folder, await gatherAll(uris));
  });

  return {
    dragMimeTypes: [URI_LIST],
    dropMimeTypes: [URI_LIST, 'files'],
    handleDrag: (elements, transfer) => transfer.set(URI_LIST, new vscode.DataTransferItem(elements.join('\r\n'))),
    handleDrop: (target, transfer) => drop(target, transfer).catch((error: unknown) => ext.showError(error)),
  };
}
