/** Chooses the events that a digest has room for. */
import type { SessionIndex } from '../../session/session-index.ts';
import { type Entry, entriesOf } from '../events/entries.ts';
import { nameOf } from '../events/exchange-rows.ts';
import { kindOf } from '../events/rows.ts';

const LANDMARKS = new Set(['user', 'gate', 'compaction', 'subagent', 'skill', 'memory', 'notice']);
const NEIGHBOURS = 6;

/**
 * Most wanted first. Each line of interest takes its turn, so that none crowds out the others: what the question
 * names, what surrounds its subject, what failed, the landmarks, the latest, and a spread over the whole run.
 */
export function pickEntries(index: SessionIndex, question: string, subject: Entry | undefined): Iterable<Entry> {
  const rows = entriesOf(index).all.filter((entry) => entry === subject || kindOf(entry) !== 'graph');
  const at = subject ? rows.indexOf(subject) : -1;
  const words = new Set(question.toLowerCase().match(/call \d+|[\p{L}\p{N}_-]+/gu));
  const named = Map.groupBy(rows, (entry) => [nameFor(entry), kindOf(entry)].find((name) => words.has(name)));
  named.delete(undefined);
  return takeTurns([
    ...[...named.values()].map(spread),
    at < 0 ? [] : rows.slice(Math.max(0, at - NEIGHBOURS), at + NEIGHBOURS + 1),
    spread(rows.filter(hasFailed)),
    spread(rows.filter((entry) => LANDMARKS.has(kindOf(entry)))),
    rows.toReversed(),
    spread(rows),
  ]);
}

function nameFor(entry: Entry): string {
  if (entry.type === 'tool') return entry.tool.name.toLowerCase();
  if (entry.type === 'lane') return entry.record.name.toLowerCase();
  return entry.type === 'exchange' && entry.exchange.call ? nameOf(entry.exchange) : '';
}

function hasFailed(entry: Entry): boolean {
  if (entry.type === 'tool') return entry.tool.ended?.outcome === 'error' || entry.tool.carried?.isError === true;
  if (entry.type === 'exchange')
    return (entry.exchange.http?.status ?? 0) >= 400 || entry.exchange.end?.outcome === 'failed';
  return entry.type === 'event' && entry.event.kind === 'turn.ended' && entry.event.outcome !== 'done';
}

/** The first, the middle, the quarters and so on: however early this is cut, it covers the whole list. */
function* spread<Item>(items: Item[]): Iterable<Item> {
  yield* items.slice(0, 1);
  for (let step = 2 ** Math.ceil(Math.log2(items.length)); step > 1; step /= 2) {
    for (let at = step / 2; at < items.length; at += step) yield* items.slice(at, at + 1);
  }
}

function* takeTurns<Item>(lists: Iterable<Item>[]): Generator<Item> {
  const seen = new Set<Item>();
  const queue = lists.map((list) => list[Symbol.iterator]());
  for (let list = queue.shift(); list; list = queue.shift()) {
    let next = list.next();
    while (!next.done && seen.has(next.value)) next = list.next();
    if (next.done) continue;
    seen.add(next.value);
    queue.push(list);
    yield next.value;
  }
}
