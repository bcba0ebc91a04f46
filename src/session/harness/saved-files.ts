import type { StateFile } from '../../agent/state.ts';
import { SqliteCheckpointer } from '../../store/checkpointer.ts';
import type { Journal } from '../journal.ts';

type Files = Record<string, StateFile | null>;

/** The text of each file in a thread, with the writes of a step that was stopped halfway. It needs no graph. */
export async function savedFiles(journal: Journal, thread: string): Promise<Map<string, string>> {
  const saver = new SqliteCheckpointer(journal.store, journal.sessionId);
  const saved = await saver.getTuple({ configurable: { thread_id: thread } });
  const pending = (saved?.pendingWrites ?? []).filter(([, channel]) => channel === 'files').map(([, , value]) => value);
  const patches = [saved?.checkpoint.channel_values.files ?? {}, ...pending] as Files[];
  const files = Object.fromEntries(patches.flatMap((patch) => Object.entries(patch)));
  return new Map(Object.entries(files).flatMap(([path, file]) => (file ? [[path, file.content]] : [])));
}
