/**
 * A person's edit is an event first. It enters graph state when the next turn takes its copy of that state, so an edit
 * needs no model, and the log and the state cannot disagree about it after a crash.
 */
import { hashOf } from '#bytes';
import { MEMORY_DIR } from '../../agent/state.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { SessionActions } from '../../core/protocol/actions.ts';
import { Memory } from '../store/memory.ts';
import {
  type Change,
  changeEntries,
  checkBase,
  checkNoClash,
  checkPath,
  isMemory,
  MID_TURN,
} from '../turns/file-changes.ts';
import { type Entry } from '../turns/session-log.ts';
import type { TurnLoop } from '../turns/turn-loop.ts';

const AT_GATE =
  'A turn is waiting for your decision, so nothing was saved. Decide in the chat or stop the turn, and save again when it has ended.';

export function fileActions(loop: TurnLoop, memoryScope: string): Pick<SessionActions, 'files.edit' | 'assets.edit'> {
  const { log } = loop;
  const { state } = log;
  const memory = new Memory(log.store, memoryScope);

  function requireRest(): void {
    if (loop.isOccupied) throw new UserError('conflict', state.lastTurn?.waiting.length ? AT_GATE : MID_TURN);
  }

  /** Calls `use` with the hash of each text file, at a moment when nothing can change them. */
  async function withFiles<Result>(use: (hashes: Map<string, string>) => Result): Promise<Result> {
    requireRest();
    const thread = state.head.opened?.thread;
    const turnEnd = state.lastTurn?.end;
    const { savedFiles } = await import('./saved-files.ts');
    const saved = thread === undefined ? [] : await savedFiles(log, thread);
    if (state.head.opened?.thread !== thread || state.lastTurn?.end !== turnEnd) return withFiles(use);
    requireRest();
    const hashes = new Map([...saved].map(([path, text]) => [path, hashOf(text)]));
    for (const [path, content] of state.head.edits) {
      if (content) hashes.set(path, content.hash);
      else hashes.delete(path);
    }
    return use(hashes);
  }

  /** Runs inside the action's transaction, since another process may be writing to memory. */
  function editEntries(changes: Change[], hashes: Map<string, string>, by: string): Entry[] {
    const { assets } = state;
    for (const { path, content } of memory.files()) hashes.set(path, hashOf(content));
    for (const change of changes) {
      const { path, content } = change;
      if (assets.has(path)) throw new UserError('invalid', `${path} is a binary file.`);
      checkBase(change, hashes.get(path), state.skills.find((skill) => skill.path === path)?.content.hash);
      if (content === null) hashes.delete(path);
      else hashes.set(path, hashOf(content));
    }
    for (const { path, content } of changes) {
      if (content !== null) checkNoClash(path, [...hashes.keys(), ...assets.keys()]);
      if (isMemory({ path })) memory.writeFile(path, content);
    }
    return changeEntries(log, changes, by);
  }

  return {
    'files.edit'({ changes }, caller) {
      for (const { path } of changes) checkPath(path);
      const save = (hashes: Map<string, string>) =>
        log.commit(caller, {}, () => editEntries(changes, hashes, caller.by));
      // Memory is outside graph state, so it can be edited at any time.
      return changes.every(isMemory) ? save(new Map()) : withFiles(save);
    },

    'assets.edit'({ path, mimeType = 'application/octet-stream', base64 }, caller) {
      checkPath(path);
      if (isMemory({ path })) throw new UserError('invalid', `${MEMORY_DIR} holds only text.`);
      const { by } = caller;
      return withFiles((hashes) => {
        if (base64 === null) {
          if (!state.assets.has(path)) throw new UserError('not-found', `There is no binary file ${path}.`);
          return log.commit(caller, {}, () => [{ kind: 'asset.removed', path, by }]);
        }
        if (hashes.has(path)) throw new UserError('conflict', `${path} is a text file. Delete it first.`);
        checkNoClash(path, [...hashes.keys(), ...state.assets.keys()]);
        const bytes = Buffer.from(base64, 'base64');
        return log.commit(caller, {}, () => [
          { kind: 'asset.stored', path, mimeType, content: log.putBlob(bytes), by },
        ]);
      });
    },
  };
}
