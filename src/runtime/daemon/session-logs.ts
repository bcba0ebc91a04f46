/** A session's events, whether they are in the store, in a coding agent's own file, or in any other that we read. */
import { hashOf } from '#bytes';
import type { BlobReader, JsonObject, LogEvent } from '../../core/log/events.ts';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import { isLogId } from '../../core/text/coding-agents.ts';
import type { FollowedLogs } from '../logs/followed-logs.ts';
import { requireSession, type Store } from '../store/store.ts';

/** At each end of a log. With their times and hashes, they tell one run from another. */
const MARKED_EVENTS = 20;

export interface SessionLog {
  title: string;
  /** The same for as long as events are only added. */
  identity: unknown;
  read(afterSeq: number, limit?: number): LogEvent[];
  readBlob: BlobReader;
  /** In place of the user's overrides. A shared page brings its author's. */
  prices?: JsonObject;
}

export type FindLog = (sessionId: string) => SessionLog;

export function createLogFinder(store: Store, logs?: FollowedLogs): FindLog {
  return (sessionId) => {
    if (logs && isLogId(sessionId)) return inMemory(logs.get(sessionId));
    return {
      title: requireSession(store, sessionId).title,
      identity: store,
      read: (afterSeq, limit) => store.log.read(sessionId, afterSeq, limit),
      readBlob: (hash, room) => store.blobs.get(hash, room),
    };
  };
}

/** A file that is not stored. Its id comes from its events, so that the same run makes the same spans. */
export async function openFileLog(path: string): Promise<{ sessionId: string; findLog: FindLog }> {
  const held = { log: await (await import('../../sources/files/read-file.ts')).importFile(path) };
  const { events } = held.log;
  const marks = [events.length, events.slice(0, MARKED_EVENTS), events.slice(-MARKED_EVENTS)];
  return { sessionId: hashOf(JSON.stringify(marks), 'sha1').slice(0, 12), findLog: () => inMemory(held) };
}

function inMemory(held: { log: MemoryLog }): SessionLog {
  return {
    title: held.log.title,
    identity: held,
    read: (afterSeq, limit = Infinity) => held.log.events.slice(afterSeq, afterSeq + limit),
    readBlob: (hash, room) => held.log.readBlob(hash, room),
  };
}
