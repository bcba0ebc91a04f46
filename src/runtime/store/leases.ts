import type { Database } from './database.ts';
import { sealEvents } from './event-log.ts';
import type { OwnerLock } from './owner-lock.ts';
import { sessionKey } from './sessions.ts';
import type { Owner, Store } from './store.ts';

interface Lease {
  session: number;
  owner: string;
  pid: number;
  address: string | null;
  /** Null for a lease taken on behalf of another process, for which only the pid can speak. */
  ownerLock: string | null;
}

function processExists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

export function leaseTable(db: Database, ownerLock: OwnerLock): Store['leases'] {
  function read(sessionId: string): Lease | undefined {
    const sql = `
      SELECT session, owner, pid, address, life_lock AS ownerLock
      FROM leases JOIN sessions ON session = key WHERE id = ?`;
    return db.get<Lease>(sql, sessionId);
  }

  function holder(sessionId: string): Owner | undefined {
    const lease = read(sessionId);
    if (!lease) return undefined;
    const isAlive = lease.ownerLock === null ? processExists(lease.pid) : ownerLock.isHeld(lease.ownerLock);
    if (!isAlive) return undefined;
    return { id: lease.owner, pid: lease.pid, ...(lease.address !== null && { address: lease.address }) };
  }

  return {
    holder,

    acquire: (sessionId, owner) =>
      db.write(() => {
        const key = sessionKey(db, sessionId);
        const current = holder(sessionId);
        if (current && current.id !== owner.id) return current;
        const lock = owner.pid === process.pid ? ownerLock.hold() : null;
        db.run('REPLACE INTO leases VALUES (?, ?, ?, ?, ?)', key, owner.id, owner.pid, owner.address ?? null, lock);
        return owner;
      }),

    release: (sessionId, ownerId) =>
      db.transaction(() => {
        const lease = read(sessionId);
        if (lease?.owner !== ownerId) return;
        db.run('DELETE FROM leases WHERE session = ?', lease.session);
        sealEvents(db, lease.session);
      }),
  };
}
