/** What each session's files are now, read once for the tree, the editors and the diagnostics. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { hashOf } from '#bytes';
import type { Client } from '../../../core/protocol/client.ts';
import type { MemoryFile } from '../../../core/protocol/queries.ts';
import { whyReadOnly } from '../../../core/session/abilities.ts';
import { fileTypeOf } from '../../../core/views/files/file-types.ts';
import type { FileRow } from '../../../core/views/files/queries.ts';
import { coalesce } from '../coalesce.ts';
import { type Address, isWithin } from './address.ts';

/** `text` is set for a memory, which may be newer than anything in the session's log. */
export type ListedFile = FileRow & { text?: string };

export class Listing {
  readonly files: Map<string, ListedFile>;
  readonly hasState: boolean;
  /** Why nothing here can be changed. */
  readonly readOnly: string | undefined;
  private readonly folders = new Set(['/']);

  constructor(files: ListedFile[], emptyFolders: Iterable<string>, about: Pick<Listing, 'hasState' | 'readOnly'>) {
    this.files = new Map(files.map((file) => [file.path, file]));
    this.hasState = about.hasState;
    this.readOnly = about.readOnly;
    for (let folder of [...files.map(({ path }) => posix.dirname(path)), ...emptyFolders]) {
      for (; !this.folders.has(folder); folder = posix.dirname(folder)) this.folders.add(folder);
    }
  }

  isFolder(path: string): boolean {
    return this.folders.has(path) && !this.files.has(path);
  }

  has(path: string): boolean {
    return this.folders.has(path) || this.files.has(path);
  }

  get paths(): string[] {
    return [...new Set([...this.folders, ...this.files.keys()])];
  }

  /** Folders first, as in the Explorer. */
  childrenOf(folder: string): string[] {
    return this.paths
      .filter((path) => path !== '/' && posix.dirname(path) === folder)
      .sort(
        (a, b) => Number(this.isFolder(b)) - Number(this.isFolder(a)) || a.localeCompare(b, 'en', { numeric: true }),
      );
  }

  filesWithin(path: string): ListedFile[] {
    return [...this.files.values()].filter((file) => isWithin(file.path, path));
  }

  whyReadOnly(path: string): string | undefined {
    const isBundled = this.files.get(path)?.layer === 'bundled';
    return this.readOnly ?? (isBundled ? 'This skill is bundled, and every session shares it.' : undefined);
  }
}

export interface ListingChange {
  sessionId: string;
  changes: { path: string; type: vscode.FileChangeType }[];
}

export class Listings {
  private readonly client: Client;
  private readonly changed = new vscode.EventEmitter<ListingChange>();
  private readonly latest = new Map<string, Listing>();
  /** Graph state has only files, so a new folder lives here until it is given one. */
  private readonly emptyFolders = new Map<string, Set<string>>();
  private readonly stale = new Set<string>();
  private readonly watching: { dispose(): void };
  readonly onChange = this.changed.event;

  constructor(client: Client, onError: (error: unknown) => void) {
    this.client = client;
    const refresh = coalesce(() => this.readStale(), onError);
    this.watching = client.watch(() => {
      // Any session may have written to memory.
      for (const sessionId of this.latest.keys()) this.stale.add(sessionId);
      refresh();
    });
  }

  /** Always asks afresh, since a save must be judged against what is there at that moment. */
  async read({ sessionId, seq }: Omit<Address, 'path'>): Promise<Listing> {
    const [list, { can }] = await Promise.all([
      this.client.query('files.list', { sessionId, seq }),
      this.client.query('session.status', { sessionId }),
    ]);
    const { hasState } = list;
    const files = list.files.filter(({ layer }) => layer !== 'draft');
    if (seq !== undefined) return new Listing(files, [], { hasState, readOnly: 'This is an earlier version.' });
    const current = can.configure ? withMemory(files, await this.client.query('memory.list', {})) : files;
    const listing = new Listing(current, this.foldersOf(sessionId), { hasState, readOnly: whyReadOnly(can) });
    this.publish(sessionId, listing);
    return listing;
  }

  foldersOf(sessionId: string): Set<string> {
    const folders = this.emptyFolders.get(sessionId) ?? new Set();
    this.emptyFolders.set(sessionId, folders);
    return folders;
  }

  /** Stops following the sessions that nothing shows any more. */
  keepOnly(sessionIds: Set<string | null>): void {
    for (const sessionId of this.latest.keys()) if (!sessionIds.has(sessionId)) this.latest.delete(sessionId);
  }

  dispose(): void {
    this.watching.dispose();
    this.latest.clear();
    this.changed.dispose();
  }

  private async readStale(): Promise<void> {
    const wanted = [...this.stale].filter((sessionId) => this.latest.has(sessionId));
    this.stale.clear();
    if (wanted.length === 0) return;
    const existing = new Set((await this.client.query('sessions.list', {})).map(({ id }) => id));
    for (const sessionId of wanted) {
      if (existing.has(sessionId)) {
        await this.read({ sessionId });
      } else {
        this.publish(sessionId, new Listing([], [], { hasState: false, readOnly: undefined }));
        this.latest.delete(sessionId);
      }
    }
  }

  private publish(sessionId: string, listing: Listing): void {
    const before = this.latest.get(sessionId);
    this.latest.set(sessionId, listing);
    const changes = before ? changesBetween(before, listing) : [];
    if (changes.length > 0) this.changed.fire({ sessionId, changes });
  }
}

function changesBetween(before: Listing, after: Listing): ListingChange['changes'] {
  const { Created, Changed, Deleted } = vscode.FileChangeType;
  return [...new Set([...before.paths, ...after.paths])].flatMap((path): ListingChange['changes'] => {
    if (!before.has(path) || !after.has(path)) return [{ path, type: after.has(path) ? Created : Deleted }];
    const [was, is] = [before.files.get(path), after.files.get(path)];
    return was?.hash === is?.hash && was?.layer === is?.layer ? [] : [{ path, type: Changed }];
  });
}

/** The log knows memory only as its last turn found it. A live session shows the store itself. */
function withMemory(files: FileRow[], memory: MemoryFile[]): ListedFile[] {
  const stored = memory.map(({ path, content: text, updatedAt }): ListedFile => {
    const hash = hashOf(text);
    const logged = files.find((file) => file.path === path && file.hash === hash);
    const about = { path, hash, type: fileTypeOf(path, undefined), sizeBytes: Buffer.byteLength(text) };
    return {
      ...about,
      layer: 'memory',
      seq: 0,
      at: updatedAt,
      author: 'another session',
      isReview: false,
      ...logged,
      text,
    };
  });
  return [...files.filter(({ layer }) => layer !== 'memory'), ...stored];
}
