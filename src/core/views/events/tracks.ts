/** The whole session at a glance: a few tracks of lanes, each in a fixed number of slices however long it is. */
import { hasTimes, isSubagentTool, type Work, workOf } from '../../answers/time/clock.ts';
import type { Span, Stopwatch } from '../../session/spans.ts';
import { laneLabels } from '../../session/lanes.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { oneLine } from '../../text/format.ts';
import { TIME_KINDS, type TimeKind } from '../../text/time.ts';
import { selectionOfWork } from './time.ts';
import type { Track, Tracks } from './views.ts';

const MOST_TRACKS = 6;
const SLICES = 160;

interface Piece extends Span {
  kind: TimeKind;
  work: Work;
}

interface Lanes {
  name: string;
  ids: string[];
  pieces: Piece[];
  endMs: number;
}

export function tracksOf(index: SessionIndex): Tracks | null {
  if (!hasTimes(index)) return null;
  const { work, clock } = workOf(index);
  const pieces = work.filter((each) => !isSubagentTool(each)).flatMap((each) => piecesOf(each, clock));
  const labels = laneLabels(index);
  const kinds = new Set(pieces.map(({ kind }) => kind));
  return {
    totalMs: clock.totalMs,
    kinds: TIME_KINDS.filter((kind) => kinds.has(kind)),
    tracks: pack(index, pieces).map(({ name, ids, pieces: own }) => ({
      label: oneLine((ids.length === 1 && labels.get(ids[0] ?? '')) || name),
      lanes: ids.length,
      blocks: blocksOf(index, own, clock.totalMs / SLICES),
    })),
  };
}

function piecesOf(work: Work, clock: Stopwatch): Piece[] {
  return work.stretches
    .map(({ kind, from, to }) => ({ kind, from: clock.read(from), to: clock.read(to), work }))
    .filter(({ from, to }) => to > from);
}

/** Lanes of one name share a track unless they ran at once. The last track takes whatever finds no room. */
function pack(index: SessionIndex, all: Piece[]): Lanes[] {
  const tracks: Lanes[] = [];
  const inOrder = all.toSorted((a, b) => a.from - b.from);
  for (const [id, pieces] of Map.groupBy(inOrder, ({ work }) => work.record.lane)) {
    const name = index.lanes.get(id)?.name ?? id;
    let track = tracks.find((each) => each.name === name && each.endMs <= (pieces[0]?.from ?? 0));
    track ??= tracks[MOST_TRACKS - 1] && Object.assign(tracks[MOST_TRACKS - 1] as Lanes, { name: 'others' });
    if (!track) tracks.push((track = { name, ids: [], pieces: [], endMs: 0 }));
    track.ids.push(id);
    for (const piece of pieces) {
      track.pieces.push(piece);
      track.endMs = Math.max(track.endMs, piece.to);
    }
  }
  return tracks;
}

/** A slice goes to the piece that takes most of it, and neighbours of one piece are joined. */
function blocksOf(index: SessionIndex, pieces: Piece[], sliceMs: number): Track['blocks'] {
  const slices: { piece: Piece; ms: number }[] = [];
  for (const piece of pieces) {
    for (let at = Math.floor(piece.from / sliceMs); at < SLICES && at * sliceMs < piece.to; at++) {
      const ms = Math.min(piece.to, (at + 1) * sliceMs) - Math.max(piece.from, at * sliceMs);
      if (ms > (slices[at]?.ms ?? 0)) slices[at] = { piece, ms };
    }
  }
  const blocks: Track['blocks'] = [];
  for (const [at, slice] of slices.entries()) {
    if (!slice) continue;
    const [last, toMs] = [blocks.at(-1), Math.round((at + 1) * sliceMs)];
    const { kind, work } = slice.piece;
    if (last && slices[at - 1]?.piece === slice.piece) last.toMs = toMs;
    else blocks.push({ kind, fromMs: Math.round(at * sliceMs), toMs, selection: selectionOfWork(index, work) });
  }
  return blocks;
}
