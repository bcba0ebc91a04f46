/** What any entry shows, whatever it is about. */
import { isBilled } from '../../accounting/bill/cost.ts';
import { pausedMs } from '../../answers/time/clock.ts';
import { laneLabel } from '../../session/lanes.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { type Entry, entriesOf, idOf } from './entries.ts';
import { eventContent, kindOfEvent, summarizeEvent } from './event-rows.ts';
import { exchangeContent, summarizeExchange } from './exchange-rows.ts';
import { laneContent, skillOf, summarizeLane, summarizeTool, toolContent } from './tool-rows.ts';
import type { Content, EventRow, RowKind, Summary } from './views.ts';

export function kindOf(entry: Entry): RowKind {
  switch (entry.type) {
    case 'event':
      return kindOfEvent(entry.event);
    case 'exchange':
      return isBilled(entry.exchange) ? 'model' : 'http';
    case 'tool':
      return skillOf(entry.tool) ? 'skill' : 'tool';
    case 'lane':
      return 'subagent';
  }
}

export function summaryOf(index: SessionIndex, entry: Entry): Summary {
  switch (entry.type) {
    case 'event':
      return summarizeEvent(index, entry.event);
    case 'exchange':
      return summarizeExchange(index, entry.exchange);
    case 'tool':
      return summarizeTool(index, entry.tool);
    case 'lane':
      return summarizeLane(index, entry.record, entry.edge);
  }
}

export function contentOf(index: SessionIndex, entry: Entry): Content {
  switch (entry.type) {
    case 'event':
      return eventContent(index, entry.event);
    case 'exchange':
      return exchangeContent(index, entry.exchange);
    case 'tool':
      return toolContent(index, entry.tool);
    case 'lane':
      return laneContent(index, entry.record);
  }
}

/** Whether later events can still change what it says. */
export function isOpen(index: SessionIndex, entry: Entry): boolean {
  switch (entry.type) {
    case 'event':
      return entry.event.kind === 'gate.opened' && !index.gates.get(entry.event.gateId)?.decided;
    case 'exchange':
      return !entry.exchange.end || entry.exchange.call?.response.finish === 'pending';
    case 'tool':
      return !entry.tool.ended && !entry.tool.carried;
    case 'lane':
      return !entry.record.tool?.ended && !entry.record.tool?.carried;
  }
}

export function rowOf(index: SessionIndex, entry: Entry): EventRow {
  const { lane, rail, rails, branch } = entry;
  const event = index.events[entry.seq - 1];
  const untimed = index.exchanges.values().next().value?.untimed;
  const since = { from: index.events[0]?.at ?? 0, to: event?.at ?? 0 };
  // The session's own settings belong to no branch.
  const isShared = event?.kind.startsWith('session.') || index.branches.includes(entry);
  return {
    ...summaryOf(index, entry),
    id: idOf(entry),
    selection: entriesOf(index).selectionOf(entry),
    kind: kindOf(entry),
    offsetMs: event && !untimed ? since.to - since.from - pausedMs(index, since) : undefined,
    lane,
    // An event that names no lane is the session's, whatever the first lane turned out to be.
    laneLabel: entry.type === 'event' && entry.event.lane === undefined ? undefined : laneLabel(index, lane),
    rail,
    rails,
    edge: entry.type === 'lane' ? entry.edge : undefined,
    otherBranch: isShared ? undefined : branch,
  };
}
