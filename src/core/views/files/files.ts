/** The agent's files as they stood at one moment: just after event `seq` on its branch, or now on the current one. */
import { mergeSources, type Sources } from '../../log/agent-state.ts';
import { laneLabel } from '../../session/lanes.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { type FileContent, type FileVersion, FileLog } from './versions.ts';

export type PresentFile = FileVersion & { content: FileContent };

function isPresent(version: FileVersion | undefined): version is PresentFile {
  return Boolean(version?.content);
}

/** Tests whether a thing lies on the path to that moment. */
function leadsTo(index: SessionIndex, seq = Infinity) {
  const branch = index.events[seq - 1]?.branch;
  return (thing: { seq: number; branch: string }) => thing.seq <= seq && index.branches.includes(thing, branch);
}

/** Each path's versions, oldest first, without writes that changed nothing. A null `content` is a deletion. */
export function historiesAt(index: SessionIndex, seq = Infinity): Map<string, FileVersion[]> {
  const isBefore = leadsTo(index, seq);
  const histories = new Map<string, FileVersion[]>();
  const bundled = new Map<string, FileVersion>();
  for (const version of index.project(FileLog).versions) {
    if (version.layer === 'session' ? !isBefore(version) : version.seq > seq) continue;
    const history = histories.get(version.path) ?? [];
    const last = history.at(-1);
    if (version.layer === 'bundled') {
      bundled.set(version.path, version);
      if (last?.layer === 'session' && last.content) continue;
    }
    // A bundled skill shows through again once the session's own copy is deleted.
    const under = version.content ? undefined : bundled.get(version.path);
    const next = isPresent(under) ? { ...version, layer: under.layer, content: under.content } : version;
    if (next.content?.hash === last?.content?.hash && (!last || next.layer === last.layer)) continue;
    history.push(next);
    histories.set(version.path, history);
  }
  return histories;
}

/** The latest version of each file that exists, by path. */
export function filesAt(index: SessionIndex, seq?: number): Map<string, PresentFile> {
  const latest = [...historiesAt(index, seq).values()].map((history) => history.at(-1)).filter(isPresent);
  return new Map(latest.toSorted((a, b) => (a.path < b.path ? -1 : 1)).map((file) => [file.path, file]));
}

/** What subagents that were still at work had written. The main agent cannot see these yet. */
export function draftsAt(index: SessionIndex, seq = Infinity): Map<string, PresentFile> {
  const isBefore = leadsTo(index, seq);
  const isOver = (end: { seq: number } | undefined) => end !== undefined && end.seq <= seq;
  const drafts = new Map<string, PresentFile>();
  for (const draft of index.project(FileLog).drafts) {
    if (!isBefore(draft)) continue;
    if (isOver(index.lanes.get(draft.lane)?.tool?.ended) || isOver(index.turns.get(draft.turn ?? '')?.end)) continue;
    if (isPresent(draft)) drafts.set(draft.path, draft);
    else drafts.delete(draft.path);
  }
  return drafts;
}

/** The main agent's source registry. */
export function sourcesAt(index: SessionIndex, seq?: number): Sources {
  const updates = index.project(FileLog).sources.filter(leadsTo(index, seq));
  return updates.reduce<Sources>((sources, { update }) => mergeSources(sources, update), {});
}

/** "you", "the agent", a subagent's name, or where a file came from that nobody wrote in this session. */
export function authorOf(index: SessionIndex, version: FileVersion): string {
  if (version.by !== undefined) return index.can.prompt ? 'you' : 'the user';
  if (version.found) return version.layer === 'bundled' ? 'a plugin or the extension' : 'another session';
  return laneLabel(index, version.lane) ?? 'the agent';
}
