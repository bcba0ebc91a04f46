import { randomUUID } from 'node:crypto';
import { hashOf } from '#bytes';
import type { EventBodies, LogEvent, Topology } from '../../core/log/events.ts';
import { SUBAGENT_TOOL, type Turn } from '../../core/session/turn.ts';
import { oneLine } from '../../core/text/format.ts';
import type { Entry, SessionLog } from './session-log.ts';
import type { SessionState } from './state.ts';

const MAX_TITLE_CHARS = 60;

export function newId(): string {
  return randomUUID().replaceAll('-', '').slice(0, 16);
}

/** Begins a turn after `previous`. The session's first prompt also names it. */
export function startEntry(log: SessionLog, previous: Turn | undefined, started: EventBodies['turn.started']): Entry {
  const { store, sessionId, state } = log;
  if (state.turns.size === 0 && state.created?.source !== 'replay' && !store.sessions.get(sessionId)?.titledByUser) {
    store.sessions.rename(sessionId, titleOf(started.typed ?? started.text), false);
  }
  return { kind: 'turn.started', turn: newId(), checkpoint: previous?.end?.checkpoint, ...started };
}

function titleOf(prompt: string): string {
  const line = oneLine(prompt.slice(0, 1000), Infinity);
  const characters = Array.from(new Intl.Segmenter().segment(line), ({ segment }) => segment);
  if (characters.length <= MAX_TITLE_CHARS) return line || 'New session';
  return `${characters
    .slice(0, MAX_TITLE_CHARS - 1)
    .join('')
    .trimEnd()}…`;
}

/** Ends a turn, and whatever it had open. A cut turn's subagents stay open, since they go on when it does. */
export function endEntries(log: SessionLog, turn: Turn, ended: EventBodies['turn.ended']): Entry[] {
  const isCut = ended.outcome === 'cut';
  const goesOn = new Set<string | undefined>();
  if (isCut) {
    for (const { opened } of turn.waiting) goesOn.add(opened.taskId);
    for (const { tool, taskId } of turn.openTools.values()) if (tool === SUBAGENT_TOOL) goesOn.add(taskId);
  }
  const entries = [...closeEntries(log, turn, goesOn), { kind: 'turn.ended' as const, ...ended }];
  return entries.map((entry) => ({ ...entry, ...turn.place }));
}

/** Ends the exchanges that a dead owner left open, a turn's or a compaction's. */
export function orphanEntries({ openExchanges }: SessionState): Entry[] {
  return [...openExchanges.values()].map(({ branch, turn, lane, exchange }) => ({
    kind: 'http.end',
    branch,
    turn,
    lane,
    exchange,
    outcome: 'aborted',
  }));
}

/** For a cut turn that is being left behind. */
export function abandonEntries(log: SessionLog, turn: Turn | undefined): Entry[] {
  return turn ? closeEntries(log, turn, new Set()).map((entry) => ({ ...entry, ...turn.place })) : [];
}

function closeEntries(log: SessionLog, turn: Turn, spared: Set<string | undefined>): Entry[] {
  const isStopped = ({ taskId }: { taskId?: string }) => !spared.has(taskId);
  const stoppedTool = ({ lane, toolCallId, tool }: LogEvent<'tool.started'>): Entry => {
    const result = log.putText('The turn stopped before this call had a result.');
    return { kind: 'tool.ended', lane, toolCallId, tool, outcome: 'cancelled', result };
  };
  return [
    ...[...turn.openTools.values()].filter(isStopped).map(stoppedTool),
    ...[...turn.openTasks.values()].filter(isStopped).map(
      ({ lane, taskId, node }): Entry => ({
        kind: 'graph.task',
        lane,
        taskId,
        node,
        phase: 'end',
        error: 'Stopped.',
      }),
    ),
  ];
}

/** A new current branch, and the entries that go on it. */
export function forkEntries(state: SessionState, forkSeq: number, by: string, entries: Entry[]) {
  const branch = `b${state.branches.all.size}`;
  const before = state.turnsOn().findLast(({ started }) => started.seq < forkSeq);
  const created: Entry = {
    kind: 'branch.created',
    parent: state.branches.current,
    forkSeq,
    checkpoint: before?.end?.checkpoint,
    by,
  };
  return { branch, entries: [created, ...entries].map((entry) => ({ ...entry, branch })) };
}

/** The memory files that differ from the log, where they are known. `found` says that they were so before this turn. */
export function memoryEntries(log: SessionLog, files: Map<string, string> | undefined, how?: { found: true }): Entry[] {
  if (!files) return [];
  const logged = log.state.memory;
  return [...new Set([...logged.keys(), ...files.keys()])].sort().flatMap((path): Entry[] => {
    const text = files.get(path);
    if (logged.get(path)?.hash === (text === undefined ? undefined : hashOf(text))) return [];
    return [{ kind: 'memory.changed', path, content: text === undefined ? null : log.putText(text), ...how }];
  });
}

/** The agents' graphs that differ from what was last logged. */
export function topologyEntries(state: SessionState, topologies: Map<string, Topology>): Entry[] {
  return [...topologies]
    .filter(([agent, topology]) => state.topologies.get(agent) !== JSON.stringify(topology))
    .map(([agent, topology]) => ({ kind: 'graph.topology', agent, topology }));
}
