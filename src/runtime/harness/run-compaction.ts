import { compactNow } from '../../agent/assemble.ts';
import { MAIN_LANE } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import { compactedEvent, updateEvent } from '../../sources/harness/graph-recorder.ts';
import type { Entry } from '../turns/journal.ts';
import { type Job, Rigging } from './rigging.ts';
import { copyHead, threadConfig } from './threads.ts';

/** Compacts a copy of the branch's state. The entries that it returns make that copy the branch's own. */
export async function runCompaction(job: Job, by: string): Promise<() => Entry[]> {
  const { journal, surroundings, connection } = job;
  const { branches, config, lastTurn } = journal.state;
  const rigging = new Rigging(job, { branch: branches.current });
  const now = surroundings.clock(lastTurn);
  try {
    await rigging.findWindow();
    const assembled = rigging.assemble({ config, skills: {}, now });
    const opened = await copyHead(journal, assembled.agent.graph, now());
    const compaction = await compactNow(assembled, { ...threadConfig(opened.thread), signal: rigging.signal }).catch(
      (error: unknown) => {
        throw new UserError('unavailable', `Nothing was compacted. ${rigging.explain(error).message}`);
      },
    );
    if (!compaction) throw new UserError('invalid', 'There is nothing to compact yet.');
    const checkpoint = compaction.config.configurable?.checkpoint_id as string | undefined;
    return () => [
      { kind: 'thread.opened', ...opened },
      { ...updateEvent(rigging.writer, 'compact', compaction.update), lane: MAIN_LANE },
      { ...compactedEvent(rigging.writer, compaction), lane: MAIN_LANE, checkpoint, connection, by },
    ];
  } finally {
    rigging.dispose();
  }
}
