/**
 * A person's edit is an event first. It enters graph state when the next turn takes its copy of that state, so an edit
 * needs no model, and the log and the state cannot disagree about it after a crash.
 */
import { MEMORY_DIR } from '../../agent/state.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { ActionParams, SessionActions } from '../../core/protocol/actions.ts';
import { Memory } from '../store/memory.ts';
import type { Driver } from './driver.ts';
import { type Entry, hashText } from './journal.ts';

type Change = ActionParams<'files.edit'>['changes'][number];

const isMemory = (path: string) => path.startsWith(MEMORY_DIR);

export function checkPath(path: string): void {
  const [root, ...names] = path.split('/');
  const isPlain = root === '' && names.length > 0 && names.every((name) => !['', '.', '..'].includes(name));
  if (!isPlain || /[\p{Cc}\\]/u.test(path) || `${path}/` === MEMORY_DIR) {
    throw new UserError('invalid', `${JSON.stringify(path)} is not a plain absolute path, such as /notes/idea.md.`);
  }
}

export function checkNoClash(path: string, others: Iterable<string>): void {
  for (const other of others) {
    if (other.startsWith(`${path}/`)) throw new UserError('invalid', `${path} is a folder.`);
    if (path.startsWith(`${other}/`)) throw new UserError('invalid', `${other} is a file, not a folder.`);
  }
}

/** `offered` is the hash of a bundled skill's file, which shows through until the session has its own. */
export function checkBase(
  { path, content, baseHash }: Change,
  own: string | undefined,
  offered: string | undefined,
): void {
  const current = own ?? offered;
  if (baseHash !== undefined && baseHash !== (current ?? null)) {
    const what = current === undefined ? 'was deleted' : baseHash === null ? 'was created' : 'has changed';
    throw new UserError('conflict', `${path} ${what} since you read it. Nothing was saved.`);
  }
  if (content !== null || own !== undefined) return;
  if (offered !== undefined) throw new UserError('invalid', `${path} is a bundled skill, and cannot be deleted.`);
  throw new UserError('not-found', `There is no file ${path}.`);
}

export function fileActions(driver: Driver): Pick<SessionActions, 'files.edit' | 'assets.edit'> {
  const { journal } = driver;
  const { state } = journal;
  const memory = new Memory(journal.store, driver.surroundings.memoryScope);

  function requireRest(): void {
    if (!driver.isOccupied) return;
    if (state.lastTurn?.waiting.length) {
      throw new UserError(
        'conflict',
        'A turn is waiting for your decision, so nothing was saved. Decide in the chat or stop the turn, and save again when it has ended.',
      );
    }
    throw new UserError(
      'conflict',
      'The agent is in the middle of a turn, so nothing was saved. Save again when it has ended.',
    );
  }

  /** Calls `use` with the hash of each text file, at a moment when nothing can change them. */
  async function withFiles<Result>(use: (hashes: Map<string, string>) => Result): Promise<Result> {
    requireRest();
    const thread = state.head.opened?.thread;
    const turnEnd = state.lastTurn?.end;
    const { savedFiles } = await import('../harness/saved-files.ts');
    const saved = thread === undefined ? [] : await savedFiles(journal, thread);
    if (state.head.opened?.thread !== thread || state.lastTurn?.end !== turnEnd) return withFiles(use);
    requireRest();
    const hashes = new Map([...saved].map(([path, text]) => [path, hashText(text)]));
    for (const [path, content] of state.head.edits) {
      if (content) hashes.set(path, content.hash);
      else hashes.delete(path);
    }
    return use(hashes);
  }

  /** Runs inside the action's transaction, since another process may be writing to memory. */
  function editEntries(changes: Change[], hashes: Map<string, string>, by: string): Entry[] {
    const { assets } = state;
    for (const { path, content } of memory.files()) hashes.set(path, hashText(content));
    for (const change of changes) {
      const { path, content } = change;
      if (assets.has(path)) throw new UserError('invalid', `${path} is a binary file.`);
      checkBase(change, hashes.get(path), state.skills.find((skill) => skill.path === path)?.content.hash);
      if (content === null) hashes.delete(path);
      else hashes.set(path, hashText(content));
    }
    for (const { path, content } of changes) {
      if (content !== null) checkNoClash(path, [...hashes.keys(), ...assets.keys()]);
      if (isMemory(path)) memory.writeFile(path, content);
    }
    const stored = changes.map(({ path, content }) => ({
      path,
      content: content === null ? null : journal.putText(content),
    }));
    const own = stored.filter(({ path }) => !isMemory(path));
    const entries = stored
      .filter(({ path }) => isMemory(path))
      .map((change): Entry => ({ kind: 'memory.changed', ...change, by }));
    return own.length > 0 ? [{ kind: 'files.edited', changes: own, by }, ...entries] : entries;
  }

  return {
    'files.edit'({ changes }, caller) {
      for (const { path } of changes) checkPath(path);
      const save = (hashes: Map<string, string>) =>
        journal.commit(caller, {}, () => editEntries(changes, hashes, caller.by));
      // Memory is outside graph state, so it can be edited at any time.
      return changes.every(({ path }) => isMemory(path)) ? save(new Map()) : withFiles(save);
    },

    'assets.edit'({ path, mimeType = 'application/octet-stream', base64 }, caller) {
      checkPath(path);
      if (isMemory(path)) throw new UserError('invalid', `${MEMORY_DIR} holds only text.`);
      const { by } = caller;
      return withFiles((hashes) => {
        if (base64 === null) {
          if (!state.assets.has(path)) throw new UserError('not-found', `There is no binary file ${path}.`);
          return journal.commit(caller, {}, () => [{ kind: 'asset.removed', path, by }]);
        }
        if (hashes.has(path)) throw new UserError('conflict', `${path} is a text file. Delete it first.`);
        checkNoClash(path, [...hashes.keys(), ...state.assets.keys()]);
        const bytes = Buffer.from(base64, 'base64');
        return journal.commit(caller, {}, () => [
          { kind: 'asset.stored', path, mimeType, content: journal.putBlob(bytes), by },
        ]);
      });
    },
  };
}
