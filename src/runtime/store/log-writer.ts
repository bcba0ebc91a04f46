import type { LogEvent, LogWriter } from '../../core/log/events.ts';
import type { Store } from './store.ts';

/** Writes to a session whose lease `ownerId` holds. `onAppend` hears of each event once it has its number. */
export function storeWriter(
  store: Store,
  sessionId: string,
  ownerId: string,
  onAppend?: (event: LogEvent) => void,
): LogWriter {
  return {
    putBlob: (bytes) => store.blobs.put(sessionId, bytes),
    append(draft) {
      for (const event of store.log.append(sessionId, ownerId, [draft])) onAppend?.(event);
    },
  };
}
