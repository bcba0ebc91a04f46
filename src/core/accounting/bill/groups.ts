/** The Ledger and Jobs list things by turn. Traffic seen only on the wire has no turns, and goes by conversation. */
import { laneLabel } from '../../session/lanes.ts';
import type { LaneRecord, Placed } from '../../session/records.ts';
import type { Turn } from '../../session/turn.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { oneLine } from '../../text/format.ts';

export interface Group<Item> {
  /** Such as "Turn 2". */
  label: string;
  turn?: Turn;
  /** The event that began it. */
  seq: number;
  items: Item[];
}

export interface GroupHeading {
  label: string;
  text: string;
  /** Absent for a conversation, whose end cannot be seen. */
  state?: 'running' | NonNullable<Turn['end']>['outcome'];
  /** Set where it is not part of the current branch. */
  otherBranch?: string;
  durationMs?: number;
}

/** Every turn gets a group, even one with no items. */
export function groupByTurn<Item>(index: SessionIndex, items: Item[], placeOf: (item: Item) => Placed): Group<Item>[] {
  const groups = new Map<Turn | LaneRecord | undefined, Group<Item>>();
  for (const turn of index.turns.values()) {
    groups.set(turn, { label: `Turn ${groups.size + 1}`, turn, seq: turn.seq, items: [] });
  }
  const hasTurns = groups.size > 0;
  for (const item of items) {
    const { turn, lane, seq } = placeOf(item);
    const owner = hasTurns ? index.turns.get(turn ?? '') : rootOf(index.lanes.get(lane));
    const label = hasTurns
      ? 'Between turns'
      : (laneLabel(index, rootOf(index.lanes.get(lane))?.id ?? lane) ?? 'Main conversation');
    const group = groups.get(owner) ?? { label, seq, items: [] };
    groups.set(owner, group);
    group.items.push(item);
  }
  return [...groups.values()].toSorted((a, b) => a.seq - b.seq);
}

function rootOf(lane: LaneRecord | undefined): LaneRecord | undefined {
  return lane?.parent ? rootOf(lane.parent) : lane;
}

export function headingOf(index: SessionIndex, { label, turn }: Group<unknown>): GroupHeading {
  if (!turn) return { label, text: '' };
  return {
    label,
    text: oneLine(turn.started.typed ?? turn.text),
    state: turn.end?.outcome ?? 'running',
    otherBranch: index.branches.includes(turn) ? undefined : turn.branch,
    durationMs: turn.end && turn.end.at - turn.at,
  };
}
