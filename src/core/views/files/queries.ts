import { z } from 'zod';
import { isRecord } from '../../log/json-scan.ts';
import { UserError } from '../../log/user-error.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { entriesOf } from '../events/entries.ts';
import { type MomentView, momentOf, momentParams } from '../moment.ts';
import { defineQuery } from '../query.ts';
import { type FileType, fileTypeOf, isReview } from './file-types.ts';
import { authorOf, draftsAt, filesAt, historiesAt, type PresentFile, sourcesAt } from './files.ts';
import { planReviewExport } from './review-export.ts';
import { type FileVersion, FileLog, type Layer, textOfVersion } from './versions.ts';
import { writersOf } from './writers.ts';

export interface VersionRow {
  seq: number;
  at: number;
  author: string;
  /** The number of the turn that wrote it, as the Ledger counts them. */
  turn?: number;
}

export interface FileRow extends VersionRow {
  path: string;
  /** A `draft` is a subagent's, and not yet handed back. */
  layer: Layer | 'draft';
  type: FileType;
  hash: string;
  sizeBytes: number;
  /** Set for a binary, whose `hash` names a blob. */
  mimeType?: string;
  isReview: boolean;
  /** The event that wrote it. `seq` is where it entered the state, which for a subagent's file is later. */
  written?: Selection;
}

export interface FileList {
  files: FileRow[];
  moment: MomentView;
  /** The moment that is shown, where it is not now. */
  asOf?: number;
  /** The file that the selected event is about. */
  touched?: string;
  /** False where the session was seen only on the wire, or in a log or trace, none of which holds an agent's state. */
  hasState: boolean;
}

const seq = z.int().positive().optional();
const path = z.string();

function turnNumber(index: SessionIndex, turn: string | undefined): number | undefined {
  return turn === undefined ? undefined : [...index.turns.keys()].indexOf(turn) + 1 || undefined;
}

function versionRow(index: SessionIndex, version: FileVersion): VersionRow {
  const turn = version.found ? undefined : turnNumber(index, version.turn);
  return { seq: version.seq, at: version.at, author: authorOf(index, version), turn };
}

function fileRow(index: SessionIndex, file: PresentFile, layer: FileRow['layer'], written: Selection): FileRow {
  const { hash, sizeBytes, mimeType } = file.content;
  const type = fileTypeOf(file.path, mimeType);
  const about = { path: file.path, layer, type, hash, sizeBytes, mimeType, written };
  return { ...about, ...versionRow(index, file), isReview: type === 'markdown' && isReview(file.path) };
}

/** A tool call is selected by its start, but whoever picks it wants to see what it did. */
export function effectOf(index: SessionIndex, selection: Selection): { seq: number; path?: unknown } {
  const entry = entriesOf(index).find(selection);
  if (entry?.type !== 'tool') return { seq: selection.seq };
  const { ended, args } = entry.tool;
  return { seq: ended?.seq ?? selection.seq, path: isRecord(args) ? args.file_path : undefined };
}

function listFiles(index: SessionIndex, params: { seq?: number; selection?: Selection | null }): FileList {
  const effect = params.selection ? effectOf(index, params.selection) : undefined;
  const asOf = effect?.seq ?? params.seq;
  const writerOf = writersOf(index);
  const present = filesAt(index, asOf);
  // A subagent hands its files back just before it ends.
  const drafts = [...draftsAt(index, asOf).values()].filter(
    ({ path, content }) => present.get(path)?.content.hash !== content.hash,
  );
  const files = [
    ...[...present.values()].map((file) => fileRow(index, file, file.layer, writerOf(file))),
    ...drafts.map((file) => fileRow(index, file, 'draft', writerOf(file))),
  ];
  const isTouched = ({ path, seq, written }: FileRow) => path === effect?.path || seq === asOf || written?.seq === asOf;
  const touched = effect && files.find(isTouched)?.path;
  const moment = momentOf(index, params.selection).view;
  return {
    files,
    moment,
    asOf,
    touched,
    hasState: index.hasAgentState || files.length > 0,
  };
}

function readText(index: SessionIndex, params: { path: string; hash: string }): string {
  const { versions, drafts } = index.project(FileLog);
  const isWanted = (version: FileVersion) => version.path === params.path && version.content?.hash === params.hash;
  const version = versions.findLast(isWanted) ?? drafts.findLast(isWanted);
  if (!version) throw new UserError('not-found', `This session has no such version of ${params.path}.`);
  return textOfVersion(index, version);
}

/** The moment before the turn, or the spell of editing after a turn, in which a file last changed. */
function beforeLastChange(index: SessionIndex, version: FileVersion): { seq: number; label: string } {
  const turns = [...index.turns.values()].filter(
    (turn) => turn.seq < version.seq && index.branches.includes(turn, version.branch),
  );
  const turn = turns.at(-1);
  if (!turn) return { seq: 1, label: 'at the start' };
  const number = turnNumber(index, turn.id);
  if (turn.end && turn.end.seq < version.seq) return { seq: turn.end.seq, label: `after turn ${number}` };
  return { seq: turn.seq, label: `before turn ${number}` };
}

function historyOf(index: SessionIndex, params: { path: string; seq?: number }) {
  const history = historiesAt(index, params.seq).get(params.path) ?? [];
  const latest = history.at(-1);
  return {
    /** Newest first. */
    versions: history.map((version) => ({ ...versionRow(index, version), deleted: !version.content })).reverse(),
    previous: latest && beforeLastChange(index, latest),
  };
}

export const filesQueries = {
  'files.list': defineQuery({ seq, ...momentParams }, listFiles),
  'files.text': defineQuery({ path, hash: z.string(), maxChars: z.int().positive().optional() }, (index, params) => {
    const text = readText(index, params);
    return { text: text.slice(0, params.maxChars), totalChars: text.length };
  }),
  'files.history': defineQuery({ path, seq }, historyOf),
  'files.sources': defineQuery({ seq }, (index, params) => sourcesAt(index, params.seq)),
  /** Null where the host has no agent to ask. */
  'files.unissued': defineQuery(
    { path, hash: z.string(), seq },
    (index, params) =>
      index.checks?.findUnissuedReferences(readText(index, params), sourcesAt(index, params.seq)) ?? null,
  ),
  'files.export': defineQuery({ path, seq }, (index, params) => planReviewExport(index, params.path, params.seq)),
};
