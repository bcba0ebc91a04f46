/** A person's edits to a server agent's files. Memory goes straight to the store; the rest goes with the next prompt. */
import { textFile } from '../../agent/channels.ts';
import { MEMORY_DIR } from '../../agent/state.ts';
import { asObject } from '../../core/calls/json.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { ActionParams, Caller } from '../../core/protocol/actions.ts';
import type { RunLog } from '../../sources/langgraph/run-log.ts';
import { fileText } from '../../sources/langgraph/task-state.ts';
import { checkBase, checkNoClash, checkPath } from '../turns/file-actions.ts';
import { type Entry, hashText } from '../turns/journal.ts';
import { fetchSnapshot } from './history.ts';
import { Server } from './server.ts';
import type { Endpoint } from './server-access.ts';
import { fetchMemory } from './server-store.ts';
import { isDeepAgent } from './topology.ts';

interface EditParts {
  log: RunLog;
  endpoint: Endpoint;
  assistantId: string;
  isOccupied(): boolean;
}

const isMemory = ({ path }: { path: string }) => path.startsWith(MEMORY_DIR);

export async function editFiles(parts: EditParts, { changes }: ActionParams<'files.edit'>, caller: Caller) {
  const { log, assistantId } = parts;
  const { journal } = log;
  const server = new Server(parts.endpoint);
  const requireRest = () => {
    if (changes.every(isMemory) || !parts.isOccupied()) return;
    throw new UserError(
      'conflict',
      'The agent is in the middle of a turn, so nothing was saved. Save again when it has ended.',
    );
  };
  if (!isDeepAgent(journal.state))
    throw new UserError('invalid', 'This graph is not a Deep Agent, so it has no files to edit.');
  for (const { path } of changes) checkPath(path);

  const [files, memory] = await server.ask(() =>
    Promise.all([currentFiles(server, log), fetchMemory(server, assistantId)]),
  );
  requireRest();
  for (const [path, text] of memory?.files ?? []) files.set(path, text);
  for (const change of changes) {
    const text = files.get(change.path);
    checkBase(change, text === undefined ? undefined : hashText(text), undefined);
    if (change.content !== null) checkNoClash(change.path, [...files.keys(), ...journal.state.assets.keys()]);
  }

  for (const { path, content } of changes.filter(isMemory)) {
    if (!memory) throw new UserError('unavailable', 'This server does not let clients change its store.');
    const [{ store }, key] = [server.sdk, path.slice(MEMORY_DIR.length - 1)];
    await server.ask(() =>
      content === null
        ? store.deleteItem(memory.namespace, key)
        : store.putItem(memory.namespace, key, { ...textFile(content, journal.now()) }),
    );
  }
  requireRest();
  return journal.commit(caller, {}, () => {
    const { by } = caller;
    const stored = changes.map(({ path, content }) => ({
      path,
      content: content === null ? null : journal.putText(content),
    }));
    const own = stored.filter((change) => !isMemory(change));
    const entries = stored.filter(isMemory).map((change): Entry => ({ kind: 'memory.changed', ...change, by }));
    return own.length > 0 ? [{ kind: 'files.edited', changes: own, by }, ...entries] : entries;
  });
}

async function currentFiles(server: Server, log: RunLog): Promise<Map<string, string>> {
  const { thread, checkpoint } = log;
  const snapshot = thread && checkpoint ? await fetchSnapshot(server, thread, checkpoint) : undefined;
  const files = new Map(Object.entries(asObject(snapshot?.values.files)).map(([path, file]) => [path, fileText(file)]));
  for (const [path, text] of log.unsentEdits) {
    if (text === null) files.delete(path);
    else files.set(path, text);
  }
  return files;
}
