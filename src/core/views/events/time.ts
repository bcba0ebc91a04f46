/** Where the time went, with the slowest steps named and selected as their rows in Events are. */
import type { Work } from '../../answers/time/clock.ts';
import { type TimeSpent, timedWith, timeSpent } from '../../answers/time/time.ts';
import { laneLabel } from '../../session/lanes.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { oneLine } from '../../text/format.ts';
import type { TimeKind } from '../../text/time.ts';
import { entriesOf } from './entries.ts';
import { gateGist } from './event-rows.ts';
import { nameOf } from './exchange-rows.ts';

export interface TimeView extends Omit<TimeSpent, 'slowest'> {
  slowest: { kind: TimeKind; label: string; ms: number; selection: Selection }[];
}

export function timeView(index: SessionIndex): TimeView | null {
  const spent = timeSpent(index);
  if (!spent) return null;
  const slowest = spent.slowest.map(({ kind, ms, work }) => {
    const lane = laneLabel(index, work.record.lane);
    const selection = selectionOfWork(index, work);
    return { kind, label: oneLine(lane ? `${labelOf(index, work)} (${lane})` : labelOf(index, work)), ms, selection };
  });
  return { ...spent, slowest };
}

export function selectionOfWork(index: SessionIndex, work: Work): Selection {
  return work.type === 'tool' ? entriesOf(index).selectionOfTool(work.record) : { seq: work.record.seq };
}

function labelOf(index: SessionIndex, { type, record }: Work): string {
  if (type === 'exchange') return nameOf(record);
  if (type === 'gate') return gateGist(record.gate);
  const others = timedWith(index, record).length - 1;
  return others > 0 ? `${record.name} and ${others} more` : record.name;
}
