/** The files that each turn wrote, whichever agent or tool did it, under the names that they have now. */
import { Memo } from '../../session/memo.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { isReview } from '../files/file-types.ts';
import { historiesAt } from '../files/files.ts';
import { type FileVersion, FileLog } from '../files/versions.ts';
import type { TurnFile } from './views.ts';

export interface TurnFiles {
  files: TurnFile[];
  /** The last event to change that list. */
  changedSeq: number;
}

/** The harness parks what it takes out of the context there. Nobody asked for those. */
const PARKED = /^\/(conversation_history|large_tool_results)\//;

type Histories = Map<string, FileVersion[]>;

/** The transcript is asked for after every streamed chunk, and few of those change a file. */
const cache = new Memo<SessionIndex, Map<string, TurnFiles>>();

export function filesByTurn(index: SessionIndex): Map<string, TurnFiles> {
  const version = `${index.branches.current} ${index.project(FileLog).versions.length}`;
  return cache.get(index, () => collect(index), version);
}

function collect(index: SessionIndex): Map<string, TurnFiles> {
  const histories = historiesAt(index);
  const moves = findMoves(index, histories);
  const written = [...histories.values()]
    .flat()
    .filter(({ content, by, found, layer }) => content && by === undefined && !found && layer !== 'bundled')
    .filter(({ path }) => !PARKED.test(path))
    .sort((a, b) => a.seq - b.seq);

  const byTurn = new Map<string, TurnFiles>();
  for (const [turn, versions] of Map.groupBy(written, (version) => version.turn)) {
    if (turn === undefined) continue;
    const fates = versions.map((version) => follow(version, histories, moves));
    const files = [...new Map(fates.map(({ file }) => [file.path, file])).values()];
    // What was asked for goes ahead of the papers and notes that led to it.
    files.sort((a, b) => Number(isReview(b.path)) - Number(isReview(a.path)));
    byTurn.set(turn, { files, changedSeq: fates.reduce((latest, { seq }) => Math.max(latest, seq), 0) });
  }
  return byTurn;
}

function follow(written: FileVersion, histories: Histories, moves: Map<FileVersion, FileVersion>) {
  let version = written;
  let { seq } = written;
  for (;;) {
    const history = histories.get(version.path) ?? [];
    const since = history.slice(history.indexOf(version));
    const departure = since.find((later) => moves.has(later));
    const arrival = departure && moves.get(departure);
    if (!arrival) {
      const last = since.at(-1) ?? version;
      const file: TurnFile = {
        path: last.path,
        writtenAs: last.path === written.path ? undefined : written.path,
        isDeleted: !last.content,
      };
      return { file, seq: Math.max(seq, last.seq) };
    }
    seq = Math.max(seq, departure.seq);
    version = arrival;
  }
}

/**
 * The log has no rename: one is a deletion and a new file with the same bytes, with no turn starting between the two.
 * Maps each such deletion to its new file.
 */
function findMoves(index: SessionIndex, histories: Histories): Map<FileVersion, FileVersion> {
  const turnSeqs = [...index.turns.values()].map(({ seq }) => seq);
  const steps = [...histories.values()].flatMap((history) =>
    history.map((version, position) => ({ version, before: history[position - 1] })),
  );
  const comingsAndGoings = steps.filter(
    ({ version, before }) => !version.found && Boolean(version.content) !== Boolean(before?.content),
  );
  const alike = Map.groupBy(comingsAndGoings, ({ version, before }) => {
    const hash = (version.content ?? before?.content)?.hash;
    return `${hash} ${turnSeqs.findLast((seq) => seq < version.seq)} ${version.by}`;
  });

  const moves = new Map<FileVersion, FileVersion>();
  for (const group of alike.values()) {
    const arrivals = new Set(group.flatMap(({ version }) => (version.content ? [version] : [])));
    for (const { version: gone, before } of group.toSorted((a, b) => a.version.seq - b.version.seq)) {
      if (gone.content) continue;
      // A moved folder may hold several files with the same bytes, and each keeps its name.
      const isRenamed = ({ path }: FileVersion) => Number(nameOf(path) !== nameOf(gone.path));
      const distance = ({ seq }: FileVersion) => Math.abs(seq - gone.seq);
      const [arrival] = [...arrivals]
        .filter(({ seq, path }) => path !== gone.path && seq > (before?.seq ?? 0))
        .sort((a, b) => isRenamed(a) - isRenamed(b) || distance(a) - distance(b));
      if (arrival && arrivals.delete(arrival)) moves.set(gone, arrival);
    }
  }
  return moves;
}

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}
