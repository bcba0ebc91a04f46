import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { FileLog, type FileVersion } from './versions.ts';

/**
 * Finds the event that wrote a version. Text is logged in a graph update, which says little to a reader, so this is
 * the end of the tool call or the compaction that made the update. A subagent's hand-back is followed to its own write.
 */
export function writersOf(index: SessionIndex): (version: FileVersion) => Selection {
  const toolsByTask = new Map(index.tools.map((tool) => [tool.started?.taskId, tool]));
  const draftsByPath = Map.groupBy(index.project(FileLog).drafts, ({ path }) => path);

  return function writerOf({ seq, path }): Selection {
    const [own, next] = index.events.slice(seq - 1, seq + 1);
    if (own?.kind !== 'graph.update') return { seq };
    const tool = own.taskId === undefined ? undefined : toolsByTask.get(own.taskId);
    const draft = draftsByPath.get(path)?.findLast((each) => each.seq < seq && each.lane === tool?.subLane?.id);
    if (draft) return writerOf(draft);
    const isItsEnd = next?.kind === 'tool.ended' || next?.kind === 'context.compacted';
    return { seq: tool?.ended?.seq ?? (isItsEnd ? next.seq : seq) };
  };
}
