import type { StateFile } from '../../agent/state.ts';
import { SqliteCheckpointer } from '../../store/checkpointer.ts';
import type { Journal } from '../journal.ts';

type Files = Record<string, StateFile | null>;

/** The text of each file in a thread, with the writes of a step that was stopped halfway. It needs no graph. */
export async function savedFiles(journal: Journal, thread: string): Promise<Map<string, string>> {
  const saver = new SqliteCheckpointer(journal.store, journal.sessionId);
  const { value = {}, pending } = await saver.readChannel(thread, 'files');
  const patches = [value, ...pending] as Files[];
  const files = Object.fromEntries(patches.flatMap((patch) => Object.entries(patch)));
  return new Map(Object.entries(files).flatMap(([path, file]) => (file ? [[path, file.content]] : [])));
}
