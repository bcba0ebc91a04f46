import type { StateFile } from '../../agent/state.ts';
import { SqliteCheckpointer } from '../store/checkpointer.ts';
import type { Journal } from '../turns/journal.ts';

/** `write_file` takes base64 for a name such as dot.png, and keeps it so. */
type SavedFile = StateFile & { encoding?: 'base64' };

/** Each file in a thread, or in a subagent's part of it, with the writes of a step that has not ended. It needs no graph. */
export async function savedState(journal: Journal, thread: string, namespace = ''): Promise<[string, SavedFile][]> {
  const saver = new SqliteCheckpointer(journal.store, journal.sessionId);
  const { value = {}, pending } = await saver.readChannel(thread, 'files', namespace);
  const patches = [value, ...pending] as Record<string, SavedFile | null>[];
  const files = Object.fromEntries(patches.flatMap((patch) => Object.entries(patch)));
  return Object.entries(files).flatMap(([path, file]) => (file ? [[path, file]] : []));
}

/** The text of each file in a thread. */
export async function savedFiles(journal: Journal, thread: string): Promise<Map<string, string>> {
  return new Map((await savedState(journal, thread)).map(([path, { content }]) => [path, content]));
}
