/** What the rest of the program asks of the store. Every method is synchronous, as `node:sqlite` is. */
import { randomBytes } from 'node:crypto';
import type { BlobReader, BlobRef, EventDraft, Json, LogEvent } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { SessionRecord } from '../../core/protocol/queries.ts';
import { isLogId } from '../../core/text/coding-agents.ts';

/** A daemon, as the others on this machine can find it. */
export interface Owner {
  id: string;
  pid: number;
  /** Its socket, where it listens. */
  address?: string;
}

/** The scope of values that belong to no session. */
export const KERNEL_SCOPE = 'kernel';

export interface CheckpointKey {
  threadId: string;
  namespace: string;
  id: string;
}

/** One session's checkpoints: two small documents each, and the large values that those refer to by number. */
export interface CheckpointTable {
  /** Those that have a `state`, newest first. */
  list(filter: Partial<CheckpointKey> & { beforeId?: string; limit?: number }): CheckpointKey[];
  read(key: CheckpointKey, part: 'state' | 'writes'): string | undefined;
  write(key: CheckpointKey, part: 'state' | 'writes', text: string): void;
  putValue(bytes: Uint8Array): number;
  getValue(id: number): Uint8Array;
  /** Its values stay until the session goes, since later ones may be stored as changes to them. */
  deleteThread(threadId: string): void;
}

export interface Store {
  /** Commits all of `work` or none of it. Calls may nest. `durable` also survives a power cut. */
  transaction<T>(work: () => T, options?: { durable?: boolean }): T;
  /** Changes whenever another connection has committed; cheap enough to poll. */
  changeCount(): number;

  sessions: {
    create(session: Pick<SessionRecord, 'id' | 'title' | 'source' | 'scripted' | 'createdAt'>): void;
    get(id: string): SessionRecord | undefined;
    /** Newest first. */
    list(): SessionRecord[];
    rename(id: string, title: string, byUser: boolean): void;
    /** Removes its events, blobs, checkpoints and values, and gives their space back. */
    delete(id: string): void;
  };

  log: {
    /** Throws a `conflict` unless `ownerId` holds the session's lease. */
    append(sessionId: string, ownerId: string, drafts: EventDraft[]): LogEvent[];
    read(sessionId: string, afterSeq: number, limit?: number): LogEvent[];
  };

  blobs: {
    /** The blob lives as long as any session that put it. */
    put(sessionId: string, bytes: Uint8Array): BlobRef;
    get(...wanted: Parameters<BlobReader>): Uint8Array;
  };

  leases: {
    /** Takes the lease if it is free or its holder is dead, and returns whoever holds it afterwards. */
    acquire(sessionId: string, owner: Owner): Owner;
    /** The holder, if it is alive. */
    holder(sessionId: string): Owner | undefined;
    release(sessionId: string, ownerId: string): void;
  };

  /** For work that needs no lease, but must be seen to have died with its process. */
  ownerLock: {
    /** Gives the name of this process's lock. */
    hold(): string;
    isHeld(name: string): boolean;
  };

  /** The results of actions by their ids, so that a repeat takes effect once. */
  actions: {
    get(actionId: string): { result: Json } | undefined;
    put(actionId: string, result: Json, sessionId?: string): void;
  };

  /** Small JSON documents by key. `scope` is `kernel` or a session's id. */
  values: {
    get(scope: string, key: string): Json | undefined;
    set(scope: string, key: string, value: Json): void;
    delete(scope: string, key: string): void;
    list(scope: string, keyPrefix: string): { key: string; value: Json }[];
  };

  checkpoints(sessionId: string): CheckpointTable;

  dispose(): void;
}

/** Short enough to type after `--session`. */
export function newSessionId(): string {
  return randomBytes(6).toString('hex');
}

export function requireSession(store: Store, sessionId: string): SessionRecord {
  const session = store.sessions.get(sessionId);
  if (isLogId(sessionId)) throw new UserError('invalid', "This is a coding agent's own log, which is only ever read.");
  if (!session) throw new UserError('not-found', `There is no session "${sessionId}".`);
  return session;
}
