/** Memory as this session's log has it, so a replay or an import shows what was recorded and never the user's own. */
import { asObject } from '../../calls/json.ts';
import { MEMORY_DIR } from '../../log/agent-state.ts';
import { type Json, startsExchange } from '../../log/events.ts';
import { laneLabel } from '../../session/lanes.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { entriesOf } from '../events/entries.ts';
import { authorOf, historiesAt } from '../files/files.ts';
import { effectOf } from '../files/queries.ts';
import { type FileVersion, textOfVersion } from '../files/versions.ts';
import { writersOf } from '../files/writers.ts';
import { type Moment, type MomentView, momentOf, momentParams, type PartState, partStateOf } from '../moment.ts';
import { defineQuery } from '../query.ts';
import { editedArguments, tookEffect } from '../tool-effects.ts';

const PREVIEW_CHARS = 4000;
const LISTED_TOUCHES = 100;
const LISTED_FILES = 200;

export interface MemoryTouch {
  kind: 'found' | 'wrote' | 'deleted' | 'read';
  path: string;
  /** Such as "the agent", "you" or "another session". */
  by: string;
  selection: Selection;
  /** It was done on a branch that was rewound, and memory was not rewound with it. */
  rewound: boolean;
}

export interface MemoryEntry {
  path: string;
  sizeBytes: number;
  preview: string;
  isCut: boolean;
  /** `store` is what the session has not met: it was written before its first turn, or since its last. */
  origin: 'found' | 'written' | 'store';
  reads: number;
  /** This very text was put in the system prompt when the turn began. */
  inPrompt: boolean;
}

export interface MemoryView {
  state: PartState;
  moment: MomentView;
  /** False in a replay or an import. */
  isUsersOwn: boolean;
  /** It is in a LangGraph server's store. */
  isServers: boolean;
  memories: MemoryEntry[];
  files: { path: string; sizeBytes: number; by: string; selection: Selection }[];
  totalFiles: number;
  /** The latest, oldest first. */
  touches: MemoryTouch[];
}

/** What the memory middleware loaded for the moment's turn. */
function promptAt(index: SessionIndex, moment: Moment): Record<string, Json | undefined> {
  const turn = [...index.turns.values()].findLast(moment.includes);
  for (let seq = turn?.seq ?? Infinity; seq <= moment.seq; seq++) {
    const event = index.events[seq - 1];
    if (event && startsExchange(event)) break;
    if (event?.kind !== 'graph.update' || !event.keys.includes('memoryContents')) continue;
    return asObject(asObject(index.readJson(event.update)).memoryContents);
  }
  return {};
}

function readsOf(index: SessionIndex, moment: Moment): MemoryTouch[] {
  return index.tools.flatMap((tool): MemoryTouch[] => {
    const path = tool.name === 'read_file' ? asObject(editedArguments(tool) ?? tool.args).file_path : undefined;
    if (typeof path !== 'string' || !path.startsWith(MEMORY_DIR) || !moment.onBranch(tool) || !tookEffect(tool))
      return [];
    const by = laneLabel(index, tool.lane) ?? 'the agent';
    return [{ kind: 'read', path, by, selection: entriesOf(index).selectionOfTool(tool), rewound: false }];
  });
}

function touchOf(index: SessionIndex, version: FileVersion, moment: Moment): MemoryTouch {
  const { path, seq, content, found } = version;
  const kind = content ? (found ? 'found' : 'wrote') : 'deleted';
  return { kind, path, by: authorOf(index, version), selection: { seq }, rewound: !found && !moment.onBranch(version) };
}

function memoryView(index: SessionIndex, { selection }: { selection?: Selection | null }): MemoryView {
  const moment = momentOf(index, selection);
  const asOf = selection && moment.view.selected ? effectOf(index, selection).seq : undefined;
  const histories = [...historiesAt(index, asOf).values()];
  const latest = histories
    .flatMap((history) => history.slice(-1))
    .filter(({ content }) => content)
    .toSorted((a, b) => a.path.localeCompare(b.path));
  const files = latest.filter(({ layer }) => layer === 'session');
  const reads = readsOf(index, moment);
  const writerOf = writersOf(index);
  const prompt = promptAt(index, moment);
  // The list runs on past the moment, so that choosing one of its lines does not take the later ones away.
  const changes = [...historiesAt(index).values()].flat().filter(({ layer }) => layer === 'memory');

  const entryOf = (version: FileVersion): MemoryEntry => {
    const { path, content, found } = version;
    const text = textOfVersion(index, version);
    return {
      path,
      sizeBytes: content?.sizeBytes ?? 0,
      preview: text.slice(0, PREVIEW_CHARS),
      isCut: text.length > PREVIEW_CHARS,
      origin: found ? 'found' : 'written',
      reads: reads.filter((read) => read.path === path && read.selection.seq <= moment.seq).length,
      inPrompt: prompt[path] === text,
    };
  };

  return {
    state: partStateOf(index, 'memory'),
    moment: moment.view,
    isUsersOwn: index.can.configure,
    isServers: index.can.prompt && !index.can.configure,
    memories: latest.filter(({ layer }) => layer === 'memory').map(entryOf),
    files: files.slice(0, LISTED_FILES).map((file) => ({
      path: file.path,
      sizeBytes: file.content?.sizeBytes ?? 0,
      by: authorOf(index, file),
      selection: writerOf(file),
    })),
    totalFiles: files.length,
    touches: [...changes.map((version) => touchOf(index, version, moment)), ...reads]
      .toSorted((a, b) => a.selection.seq - b.selection.seq)
      .slice(-LISTED_TOUCHES),
  };
}

export const memoryQueries = {
  'memory.view': defineQuery(momentParams, memoryView),
};
