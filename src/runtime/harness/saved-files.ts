import { setImmediate as nextTask, setTimeout as sleep } from 'node:timers/promises';
import type { StateFile } from '../../agent/state.ts';
import { type BlobRef, MAIN_LANE } from '../../core/log/events.ts';
import type { OwnFile, OwnFiles } from '../browser/own-files.ts';
import { SqliteCheckpointer } from '../store/checkpointer.ts';
import { Memory } from '../store/memory.ts';
import { KERNEL_SCOPE } from '../store/store.ts';
import type { SessionLog } from '../turns/session-log.ts';

/** `write_file` takes base64 for a name such as dot.png, and keeps it so. */
type SavedFile = StateFile & { encoding?: 'base64' };

/** Each file in a thread, or in a subagent's part of it, with the writes of a step that has not ended. It needs no graph. */
async function savedState(log: SessionLog, thread: string, namespace = ''): Promise<[string, SavedFile][]> {
  const saver = new SqliteCheckpointer(log.store, log.sessionId);
  const { value = {}, pending } = await saver.readChannel(thread, 'files', namespace);
  const patches = [value, ...pending] as Record<string, SavedFile | null>[];
  const files = Object.fromEntries(patches.flatMap((patch) => Object.entries(patch)));
  return Object.entries(files).flatMap(([path, file]) => (file ? [[path, file]] : []));
}

/** The text of each file in a thread. */
export async function savedFiles(log: SessionLog, thread: string): Promise<Map<string, string>> {
  return new Map((await savedState(log, thread)).map(([path, { content }]) => [path, content]));
}

const WRITING_TOOLS = ['write_file', 'edit_file', 'delete'];
const POLL_MS = 5;
/** A write whose end never reaches the log must not hold the page for good. */
const MAX_WAIT_MS = 2000;

/** A model often writes a page and opens it in one reply, and the calls of a reply run side by side. */
async function finishWrites({ state }: SessionLog, lane: string): Promise<void> {
  const isWriting = () =>
    [...(state.lastTurn?.openTools.values() ?? [])].some(
      (started) => (started.lane ?? MAIN_LANE) === lane && WRITING_TOOLS.includes(started.tool),
    );
  // By then, a call that comes later in the reply has started too.
  await nextTask();
  for (let waitedMs = 0; waitedMs < MAX_WAIT_MS && isWriting(); waitedMs += POLL_MS) await sleep(POLL_MS);
}

/** The files that the session's browser is served: those that the agent who is using it would get from `read_file`. */
export async function servedFiles(log: SessionLog, lane: string): Promise<OwnFiles> {
  await finishWrites(log, lane);
  const { skills, assets, head, lastTurn, config, created } = log.state;
  // A subagent works on a copy of the files, which goes to the main agent only when it has finished.
  const isInSubagent = lastTurn?.isActive && lastTurn.has('lane', lane) && !lastTurn.has('end', lane);
  const saved = head.opened ? await savedState(log, head.opened.thread, isInSubagent ? `tools:${lane}` : '') : [];

  const files: OwnFiles = new Map();
  const stored = ({ hash }: BlobRef): OwnFile => ({ read: () => log.store.blobs.get(hash) });
  for (const { path, content } of skills) files.set(path, stored(content));
  for (const [path, { content, mimeType }] of assets) files.set(path, { ...stored(content), mimeType });
  for (const [path, { content, mimeType, encoding }] of saved) {
    files.set(path, { read: () => Buffer.from(content, encoding), mimeType: encoding && mimeType });
  }
  for (const [path, content] of head.edits) {
    if (content) files.set(path, stored(content));
    else files.delete(path);
  }
  // A replay's pages may be a stranger's, and it has a memory of its own.
  const scope = created?.source === 'replay' ? log.sessionId : KERNEL_SCOPE;
  const memory = config.parts.memory ? new Memory(log.store, scope).files() : [];
  for (const { path, content } of memory) files.set(path, { read: () => Buffer.from(content) });
  return files;
}
