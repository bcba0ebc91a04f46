/** A person's edits to a server agent's files. Memory goes straight to the store; the rest goes with the next prompt. */
import { hashOf } from '#bytes';
import { textFile } from '../../agent/channels.ts';
import { MEMORY_DIR } from '../../agent/state.ts';
import { asObject } from '../../core/calls/json.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { ActionParams, Caller } from '../../core/protocol/actions.ts';
import { fileText } from '../../sources/langgraph/task-state.ts';
import { changeEntries, checkBase, checkNoClash, checkPath, isMemory, MID_TURN } from '../turns/file-changes.ts';
import type { TurnLoop } from '../turns/turn-loop.ts';
import { fetchSnapshot } from './history.ts';
import type { RunLog } from './run-log.ts';
import { Server } from './server.ts';
import type { Endpoint } from './server-access.ts';
import { fetchMemory } from './server-store.ts';
import { isDeepAgent } from './topology.ts';

interface EditParts {
  log: RunLog;
  loop: TurnLoop;
  endpoint: Endpoint;
  assistantId: string;
}

export async function editFiles(parts: EditParts, { changes }: ActionParams<'files.edit'>, caller: Caller) {
  const { log, assistantId } = parts;
  const server = new Server(parts.endpoint);
  const requireRest = () => {
    if (!changes.every(isMemory) && parts.loop.isOccupied) throw new UserError('conflict', MID_TURN);
  };
  if (!isDeepAgent(log.state))
    throw new UserError('invalid', 'This graph is not a Deep Agent, so it has no files to edit.');
  for (const { path } of changes) checkPath(path);

  const [files, memory] = await server.ask(() =>
    Promise.all([currentFiles(server, log), fetchMemory(server, assistantId)]),
  );
  requireRest();
  for (const [path, text] of memory?.files ?? []) files.set(path, text);
  for (const change of changes) {
    const text = files.get(change.path);
    checkBase(change, text === undefined ? undefined : hashOf(text), undefined);
    if (change.content !== null) checkNoClash(change.path, [...files.keys(), ...log.state.assets.keys()]);
  }

  for (const { path, content } of changes.filter(isMemory)) {
    if (!memory) throw new UserError('unavailable', 'This server does not let clients change its store.');
    const [{ store }, key] = [server.sdk, path.slice(MEMORY_DIR.length - 1)];
    await server.ask(() =>
      content === null
        ? store.deleteItem(memory.namespace, key)
        : store.putItem(memory.namespace, key, { ...textFile(content, log.now()) }),
    );
  }
  requireRest();
  return log.commit(caller, {}, () => changeEntries(log, changes, caller.by));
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
