/** A session's files as the file system `agent-xray://SESSION/PATH`. With `?seq=N` it shows them as they were. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import type { Client } from '../../../core/protocol/client.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import { addressOf, isWithin, uriOf } from './address.ts';
import { Edits } from './edits.ts';
import type { ListedFile, Listing, Listings } from './listings.ts';
import type { Stamps } from './stamps.ts';

const { FileSystemError, FileType } = vscode;

interface Opened {
  path: string;
  listing: Listing;
  file?: ListedFile;
  edits: Edits;
  folders: Set<string>;
}

export class AgentFileSystem implements vscode.FileSystemProvider {
  private readonly client: Client;
  private readonly listings: Listings;
  private readonly stamps: Stamps;
  readonly onDidChangeFile: vscode.Event<vscode.FileChangeEvent[]>;

  constructor(client: Client, listings: Listings, stamps: Stamps) {
    this.stamps = stamps;
    this.client = client;
    this.listings = listings;
    this.onDidChangeFile = (listener) =>
      listings.onChange(({ sessionId, changes }) => {
        listener(changes.map(({ path, type }) => ({ type, uri: uriOf({ sessionId, path }) })));
      });
  }

  /** Every change is reported, watched or not. */
  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    return this.open(uri, ({ path, listing, file }) => {
      if (!listing.has(path)) throw FileSystemError.FileNotFound(uri);
      const permissions = listing.whyReadOnly(path) ? vscode.FilePermission.Readonly : undefined;
      if (!file) return { type: FileType.Directory, ctime: 0, mtime: 0, size: 0, permissions };
      const { mtime, size } = this.stamps.of(uri.toString(), file);
      return { type: FileType.File, ctime: 0, mtime, size, permissions };
    });
  }

  readDirectory(uri: vscode.Uri): Promise<[string, vscode.FileType][]> {
    return this.open(uri, ({ path, listing, file }) => {
      if (!listing.isFolder(path))
        throw file ? FileSystemError.FileNotADirectory(uri) : FileSystemError.FileNotFound(uri);
      return listing
        .childrenOf(path)
        .map((child) => [posix.basename(child), listing.isFolder(child) ? FileType.Directory : FileType.File]);
    });
  }

  readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return this.open(uri, ({ path, listing, file, edits }) => {
      if (file) return edits.read(file);
      throw listing.isFolder(path) ? FileSystemError.FileIsADirectory(uri) : FileSystemError.FileNotFound(uri);
    });
  }

  async writeFile(
    uri: vscode.Uri,
    content: Uint8Array,
    options: { create: boolean; overwrite: boolean },
  ): Promise<void> {
    // The editor has just compared its copy with this one. A change since then is the session's to refuse.
    const baseHash = this.stamps.latest(uri.toString())?.hash;
    await this.change(uri, ({ path, listing, file, edits }) => {
      if (listing.isFolder(path)) throw FileSystemError.FileIsADirectory(uri);
      if (!file && !options.create) throw FileSystemError.FileNotFound(uri);
      if (file && !options.overwrite) throw FileSystemError.FileExists(uri);
      return edits.write(path, content, file, baseHash);
    });
    await this.stat(uri);
  }

  createDirectory(uri: vscode.Uri): Promise<void> {
    return this.change(uri, ({ path, file, folders }) => {
      if (file) throw FileSystemError.FileExists(uri);
      folders.add(path);
    });
  }

  delete(uri: vscode.Uri): Promise<void> {
    return this.change(uri, async ({ path, listing, edits, folders }) => {
      await edits.remove(ownFilesWithin(listing, path, uri));
      for (const folder of folders) if (isWithin(folder, path)) folders.delete(folder);
    });
  }

  /** The editor deletes what is in the way before it asks, so a name that is taken is always refused. */
  rename(from: vscode.Uri, to: vscode.Uri): Promise<void> {
    return this.change(from, async ({ path, listing, edits, folders }) => {
      const target = addressOf(to).path;
      if (to.authority !== from.authority)
        throw new UserError('invalid', 'Copy a file to bring it to another session.');
      if (listing.has(target)) throw FileSystemError.FileExists(to);
      if (isWithin(target, path)) throw new UserError('invalid', `${path} cannot be moved into itself.`);
      const newPath = (old: string) => target + old.slice(path.length);
      await edits.move(ownFilesWithin(listing, path, from), newPath);
      for (const folder of [...folders].filter((each) => isWithin(each, path))) {
        folders.delete(folder);
        folders.add(newPath(folder));
      }
    });
  }

  private async open<Result>(uri: vscode.Uri, use: (opened: Opened) => Result | Promise<Result>): Promise<Result> {
    const { sessionId, path, seq } = addressOf(uri);
    try {
      const listing = await this.listings.read({ sessionId, seq });
      const [edits, folders] = [new Edits(this.client, sessionId), this.listings.foldersOf(sessionId)];
      return await use({ path, listing, file: listing.files.get(path), edits, folders });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // The editor shows the message in a notification, and it may hold a name that a model chose.
      const message = plainText(error.message);
      throw error.code === 'not-found' ? FileSystemError.FileNotFound(message) : FileSystemError.Unavailable(message);
    }
  }

  private change(uri: vscode.Uri, apply: (opened: Opened) => void | Promise<void>): Promise<void> {
    return this.open(uri, async (opened) => {
      const reason = opened.listing.whyReadOnly(opened.path);
      if (reason) throw FileSystemError.NoPermissions(reason);
      await apply(opened);
      await this.listings.read(addressOf(uri));
    });
  }
}

function ownFilesWithin(listing: Listing, path: string, uri: vscode.Uri): ListedFile[] {
  if (!listing.has(path)) throw FileSystemError.FileNotFound(uri);
  if (path === '/') throw new UserError('invalid', 'The root cannot be moved or deleted.');
  const files = listing.filesWithin(path);
  const bundled = files.find(({ layer }) => layer === 'bundled');
  if (bundled) throw new UserError('invalid', `${bundled.path} is a bundled skill, and cannot be moved or deleted.`);
  return files;
}
