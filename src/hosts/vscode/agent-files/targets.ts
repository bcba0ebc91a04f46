/** Works out which file a command means, wherever it was run from. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import type { Extension } from '../extension.ts';
import { fieldsOf } from '../fields.ts';
import { type Address, addressOf, SCHEME } from './address.ts';
import type { ListedFile, Listings } from './listings.ts';
import { bylineOf } from './tree.ts';

/** The tree passes a URI as a string, an editor's menu passes a URI, and a panel passes an address. */
export function addressIn(given: unknown): Address | undefined {
  const uri = typeof given === 'string' ? vscode.Uri.parse(given) : given;
  if (uri instanceof vscode.Uri) return uri.scheme === SCHEME ? addressOf(uri) : undefined;
  const { sessionId, path, seq } = fieldsOf(given);
  if (typeof sessionId !== 'string' || typeof path !== 'string') return undefined;
  return { sessionId, path, seq: typeof seq === 'number' ? seq : undefined };
}

export class Targets {
  private readonly ext: Extension;
  private readonly listings: Listings;

  constructor(ext: Extension, listings: Listings) {
    this.ext = ext;
    this.listings = listings;
  }

  /** From the palette: the file in the editor if it suits, else one that is picked. */
  async file(given: unknown, title: string, suits = (_: ListedFile) => true): Promise<Address | undefined> {
    const named = addressIn(given);
    if (named) return named;
    const active = addressIn(vscode.window.activeTextEditor?.document.uri);
    const activeFile = active && (await this.listings.read(active)).files.get(active.path);
    return activeFile && suits(activeFile) ? active : this.pick(title, suits);
  }

  async pick(title: string, suits = (_: ListedFile) => true): Promise<Address | undefined> {
    const sessionId = this.ext.requireSession();
    const items = [...(await this.listings.read({ sessionId })).files.values()]
      .filter(suits)
      .map((file) => ({ label: plainText(file.path), description: bylineOf(file), path: file.path }));
    if (items.length === 0) throw new UserError('not-found', `This session has no file for “${title}” yet.`);
    const picked = items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title });
    return picked && { sessionId, path: picked.path };
  }

  /** Where something new goes: the folder that was named, the folder of the file that was named, or the root. */
  async writableFolder(given: unknown): Promise<Address> {
    const { sessionId, path } = addressIn(given) ?? { sessionId: this.ext.requireSession(), path: '/' };
    const listing = await this.listings.read({ sessionId });
    if (listing.readOnly) throw new UserError('invalid', `Its files are read-only. ${listing.readOnly}`);
    return { sessionId, path: listing.isFolder(path) ? path : posix.dirname(path) };
  }
}
