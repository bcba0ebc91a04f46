/**
 * An append writes its events as plain text, which is quick. Once enough of them lie loose they are sealed into one
 * deflated row: neighbouring events share their ids, headers and SSE framing, so a run packs far better than each alone.
 */
import { deflateRawSync } from 'node:zlib';
import type { EventDraft, LogEvent } from '../../core/log/events.ts';
import { createEventPacker } from '../../core/log/packing.ts';
import { UserError } from '../../core/log/user-error.ts';
import { inflate } from './content/packer.ts';
import type { Database } from './database.ts';
import { findSessionKey, sessionKey } from './sessions.ts';
import type { Store } from './store.ts';

const SEAL_AT_EVENTS = 256;
const SEAL_AT_BYTES = 96 << 10;

interface Tail {
  lastSeq: number;
  looseEvents: number;
  looseBytes: number;
  owner: string | null;
}

interface Run {
  lastSeq: number;
  lines: string | Uint8Array;
}

function readTail(db: Database, key: number): Tail | undefined {
  const sql = `
    SELECT last_seq AS lastSeq, loose_events AS looseEvents, loose_bytes AS looseBytes, owner
    FROM sessions LEFT JOIN leases ON session = key WHERE key = ?`;
  return db.get<Tail>(sql, key);
}

export function sealEvents(db: Database, key: number): void {
  const tail = readTail(db, key);
  if (!tail?.looseEvents) return;
  const sealedSeq = tail.lastSeq - tail.looseEvents;
  const loose = 'FROM events WHERE session = ? AND last_seq > ?';
  const rows = db.all<{ lines: string }>(`SELECT lines ${loose} ORDER BY last_seq`, key, sealedSeq);
  db.run(`DELETE ${loose}`, key, sealedSeq);
  const sealed = deflateRawSync(rows.map((row) => row.lines).join('\n'));
  db.run('INSERT INTO events VALUES (?, ?, ?)', key, tail.lastSeq, sealed);
  db.run('UPDATE sessions SET loose_events = 0, loose_bytes = 0 WHERE key = ?', key);
}

function appendEvents(db: Database, key: number, tail: Tail, drafts: EventDraft[]): void {
  let { lastSeq, looseEvents, looseBytes } = tail;
  for (const [index, draft] of drafts.entries()) {
    const line = JSON.stringify(draft);
    db.run('INSERT INTO events VALUES (?, ?, ?)', key, ++lastSeq, line);
    looseEvents++;
    looseBytes += line.length;
    const isDue = looseEvents >= SEAL_AT_EVENTS || looseBytes >= SEAL_AT_BYTES;
    if (!isDue && index < drafts.length - 1) continue;
    const sql = `
      UPDATE sessions SET last_seq = ?, loose_events = ?, loose_bytes = ?, updated_at = max(updated_at, ?)
      WHERE key = ?`;
    db.run(sql, lastSeq, looseEvents, looseBytes, draft.at || 0, key);
    if (isDue) sealEvents(db, key);
    looseEvents = 0;
    looseBytes = 0;
  }
}

function readEvents(db: Database, key: number, afterSeq: number, limit: number): LogEvent[] {
  const sql = 'SELECT last_seq AS lastSeq, lines FROM events WHERE session = ? AND last_seq > ? ORDER BY last_seq';
  const events: LogEvent[] = [];
  const pack = createEventPacker();
  while (events.length < limit) {
    const cursor = events.at(-1)?.seq ?? afterSeq;
    const runs = db.all<Run>(`${sql} LIMIT 8`, key, cursor);
    if (runs.length === 0) break;
    for (const run of runs) {
      if (events.length >= limit) break;
      const lines = (typeof run.lines === 'string' ? run.lines : inflate(run.lines).toString()).split('\n');
      for (const [index, line] of lines.entries()) {
        const seq = run.lastSeq - lines.length + 1 + index;
        if (seq > cursor && events.length < limit) {
          events.push(pack(Object.assign(JSON.parse(line) as EventDraft, { seq })));
        }
      }
    }
  }
  return events;
}

export function eventLog(db: Database): Store['log'] {
  return {
    append: (sessionId, ownerId, drafts) =>
      db.transaction(() => {
        const key = sessionKey(db, sessionId);
        const tail = readTail(db, key);
        if (tail?.owner !== ownerId) {
          throw new UserError('conflict', `This daemon does not own session ${sessionId}, so it cannot add to it.`);
        }
        appendEvents(db, key, tail, drafts);
        return drafts.map((draft, index) => ({ ...draft, seq: tail.lastSeq + 1 + index }));
      }),

    read: (sessionId, afterSeq, limit = Infinity) =>
      db.snapshot(() => {
        const key = findSessionKey(db, sessionId);
        return key === undefined ? [] : readEvents(db, key, afterSeq, limit);
      }),
  };
}
