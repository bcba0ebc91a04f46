/** A person's changes to an agent's files, checked and logged in one way wherever the agent runs. */
import { MEMORY_DIR } from '../../agent/state.ts';
import { isPlainPath } from '../../core/log/agent-state.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { ActionParams } from '../../core/protocol/actions.ts';
import type { Entry, SessionLog } from './session-log.ts';

export type Change = ActionParams<'files.edit'>['changes'][number];

export const isMemory = ({ path }: { path: string }) => path.startsWith(MEMORY_DIR);

export function checkPath(path: string): void {
  if (!isPlainPath(path) || /[\p{Cc}\\]/u.test(path) || `${path}/` === MEMORY_DIR) {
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

export const MID_TURN = 'The agent is in the middle of a turn, so nothing was saved. Save again when it has ended.';

export function changeEntries(log: SessionLog, changes: Change[], by: string): Entry[] {
  const stored = changes.map(({ path, content }) => ({
    path,
    content: content === null ? null : log.putText(content),
  }));
  const own = stored.filter((change) => !isMemory(change));
  const entries = stored.filter(isMemory).map((change): Entry => ({ kind: 'memory.changed', ...change, by }));
  return own.length > 0 ? [{ kind: 'files.edited', changes: own, by }, ...entries] : entries;
}
