/**
 * Each turn, and each compaction, works in a checkpointer thread of its own that starts as a copy of the one before.
 * A thread is never written again once another follows it, so a rewind needs no time travel, and cannot inherit the
 * pending writes or interrupts of the future that it left. The store keeps the content of the copies once.
 */
import { randomUUID } from 'node:crypto';
import { setImmediate as nextTask } from 'node:timers/promises';
import { END, START } from '@langchain/langgraph';
import { ERROR, type PendingWrite } from '@langchain/langgraph-checkpoint';
import type { AssembledAgent } from '../../agent/assemble.ts';
import { textFile, type WorkspaceUpdate, workspaceOf } from '../../agent/channels.ts';
import type { StateFile } from '../../agent/state.ts';
import { UserError } from '../../core/log/user-error.ts';
import { SqliteCheckpointer } from '../store/checkpointer.ts';
import type { SessionLog } from '../turns/session-log.ts';

type Graph = AssembledAgent['agent']['graph'];

const FAILED = { name: 'Error', message: 'The task failed.' };

export class SessionCheckpointer extends SqliteCheckpointer {
  /** Lets the graph's stream be logged before a step is saved, so that a kill never leaves the log a step behind. */
  override async put(...args: Parameters<SqliteCheckpointer['put']>) {
    await nextTask();
    return super.put(...args);
  }

  /** LangGraph saves a failed task's error, whose words may quote a key. Nothing reads them back. */
  override putWrites(...[config, writes, ...rest]: Parameters<SqliteCheckpointer['putWrites']>) {
    const unquoted = writes.map(([channel, value]): PendingWrite => [channel, channel === ERROR ? FAILED : value]);
    return super.putWrites(config, unquoted, ...rest);
  }
}

export function threadConfig(thread: string) {
  return { configurable: { thread_id: thread, checkpoint_ns: '' } };
}

/** The caller logs `thread.opened`. Until it has, the new thread is nobody's. */
export async function copyHead(
  log: SessionLog,
  graph: Graph,
  nowMs: number,
): Promise<{ thread: string; from?: string }> {
  const thread = randomUUID();
  const config = threadConfig(thread);
  const from = log.state.head.opened?.thread;
  const saver = new SqliteCheckpointer(log.store, log.sessionId);
  const copied = from === undefined ? undefined : saver.copyLatest(from, thread);
  if (from !== undefined && !copied) {
    throw new UserError('storage', "The agent's saved state is missing from the store. Start a new session.");
  }
  const { files } = workspaceOf({ files: (await saver.readChannel(thread, 'files')).value });
  // New input would discard the results of tools that had finished when their turn was stopped.
  if (copied?.hasPendingWrites) await graph.updateState(config, null, END);
  // Written even when empty, so that every thread in the log has a checkpoint.
  const edits = pendingEdits(log, files, nowMs);
  if (!copied || Object.keys({ ...edits.files, ...edits.assets }).length > 0)
    await graph.updateState(config, edits, START);
  return { thread, from };
}

function pendingEdits(log: SessionLog, before: Record<string, StateFile>, nowMs: number): WorkspaceUpdate {
  const { opened, edits } = log.state.head;
  const update = { files: {}, assets: {} } as Required<Pick<WorkspaceUpdate, 'files' | 'assets'>>;
  for (const [path, content] of edits) {
    update.files[path] = content && textFile(log.readText(content), nowMs, before[path]);
  }
  for (const change of log.state.changesOn()) {
    if (change.seq < (opened?.seq ?? 0)) continue;
    if (change.kind === 'asset.removed') update.assets[change.path] = null;
    if (change.kind !== 'asset.stored' || change.by === undefined) continue;
    update.assets[change.path] = { mimeType: change.mimeType, sizeBytes: change.content.sizeBytes };
  }
  return update;
}
