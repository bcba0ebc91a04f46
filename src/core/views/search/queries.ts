import { z } from 'zod';
import { isEdited } from '../../accounting/bill/marks.ts';
import { unseenHeldOf } from '../../accounting/rows/layouts.ts';
import { Sightings } from '../../answers/why/sightings.ts';
import type { PhraseView, Strip, StripCell } from '../../answers/why/views.ts';
import { whyOf } from '../../answers/why/why.ts';
import { laneLabels } from '../../session/lanes.ts';
import type { LaneRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { filesAt } from '../files/files.ts';
import { textOfVersion } from '../files/versions.ts';
import { defineQuery } from '../query.ts';

const LISTED_LANES = 16;
const LISTED_FILES = 40;
/** Beyond this many calls, one cell each would be too thin to see. */
const SEPARATE_CALLS = 120;

function trace(index: SessionIndex, { phrase }: { phrase: string }): PhraseView {
  const why = whyOf(index, phrase);
  if (why.noContent) return { ...why, inContext: false, hasUnseen: true, strips: [], moreLanes: 0, files: null };
  const seen = Sightings.of(index, phrase);
  const lanes = [...index.lanes.values()].filter(({ calls }) => calls.length > 0);
  const holders = lanes.filter(({ calls }) => calls.some((call) => seen.holds(call)));
  const family = new Set(holders.flatMap(withAncestors));
  const related = lanes.filter((lane) => !family.has(lane) && lane.parent && family.has(lane.parent));
  const shown = new Set([...family, ...related].slice(0, LISTED_LANES));
  return {
    ...why,
    inContext: why.verdict === 'present',
    hasUnseen: index.calls.some((call) => unseenHeldOf(index, call) !== undefined),
    strips: lanes.filter((lane) => shown.has(lane)).map((lane) => stripOf(seen, lane)),
    moreLanes: holders.filter((lane) => !shown.has(lane)).length,
    files: index.hasAgentState && index.turns.size > 0 ? filesWith(seen) : null,
  };
}

function withAncestors(lane: LaneRecord): LaneRecord[] {
  return lane.parent ? [...withAncestors(lane.parent), lane] : [lane];
}

function stripOf(seen: Sightings, { id, depth, calls }: LaneRecord): Strip {
  const { index } = seen;
  const cells: StripCell[] = [];
  for (const call of calls) {
    const row = seen.inRequest(call)?.piece.key;
    const state = row ? 'carried' : seen.inAnswer(call) ? 'written' : 'absent';
    const abandoned = !index.branches.includes(call);
    const last = cells.at(-1);
    const continues = last?.state === state && last.abandoned === abandoned && last.lastCall === call.number - 1;
    const edited = isEdited(call.exchange) || undefined;
    if (continues && last.edited === edited && index.calls.length > SEPARATE_CALLS) last.lastCall = call.number;
    else
      cells.push({
        firstCall: call.number,
        lastCall: call.number,
        state,
        abandoned,
        edited,
        selection: { seq: call.seq, row },
      });
  }
  const carried = calls.filter((call) => seen.inRequest(call)).length;
  return { lane: id, name: laneLabels(index).get(id) ?? id, depth, calls: calls.length, carried, cells };
}

function filesWith(seen: Sightings): NonNullable<PhraseView['files']> {
  const texts = [...filesAt(seen.index).values()].filter(({ content }) => content.mimeType === undefined);
  return texts
    .flatMap((file) => {
      const excerpt = seen.inText(file.content.hash, () => textOfVersion(seen.index, file));
      return excerpt ? { path: file.path, excerpt } : [];
    })
    .slice(0, LISTED_FILES);
}

export const searchQueries = {
  'search.phrase': defineQuery({ phrase: z.string().trim().min(1).max(500) }, trace),
};
