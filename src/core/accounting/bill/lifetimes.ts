/**
 * What each row has cost over the whole session. A model has no memory, so a row is paid for in every call that
 * carries it. Each call is counted once, when its bill is known, and on whatever branch it was made.
 */
import { parseJson } from '../../calls/json.ts';
import { endsExchange, type LogEvent } from '../../log/events.ts';
import type { CallRecord } from '../../session/records.ts';
import { Projection, type SessionIndex } from '../../session/session-index.ts';
import { toolCallInWords } from '../../text/excerpts.ts';
import { detached } from '../../text/format.ts';
import { askerOf } from '../rows/askers.ts';
import { previewOf } from '../rows/request-text.ts';
import { type Row, rowsOf } from '../rows/rows.ts';
import { chargeOf } from './cost.ts';
import { Versions } from './versions.ts';

/** Short texts repeat by chance: "ok", or an empty list. */
export const SHORTEST_COPY_TOKENS = 150;

/** A sum over calls. */
export interface Tally {
  sent: number;
  tokens: number;
  cached: number;
  /** Of the calls whose price is known; null where there is none. */
  usd: number | null;
  /** Some call had no price, so `usd` is a lower bound. */
  partial: boolean;
}

export interface Lifetime extends Pick<Row, 'key' | 'kind' | 'band' | 'label' | 'toolName' | 'toolCallId'> {
  preview: string;
  /** For a result, the tool call that it answers: its row, and that in words. */
  asker?: { row: Lifetime; words: string };
  /** For a later version of a stretch of the system prompt or of a schema, the first. */
  firstVersion?: Lifetime;
  /** Its size in the last call that carried it. */
  sizeTokens: number;
  first: CallRecord;
  last: CallRecord;
  all: Tally;
  /** Without the first call. */
  again: Tally;
  /** The calls in which an earlier row held the same text. */
  copy?: { tally: Tally; original: Lifetime; call: CallRecord };
}

export function lifetimesOf(index: SessionIndex): Lifetimes {
  return index.project(Lifetimes);
}

export interface MergedLifetime extends Lifetime {
  versions: number;
}

/** One for all the versions of a row, under the key of the latest. Only the first send of the first is not sent again. */
export function mergedLifetimesOf(index: SessionIndex): MergedLifetime[] {
  const families = Map.groupBy(lifetimesOf(index).rows.values(), (row) => row.firstVersion ?? row);
  return [...families].map(([first, versions]) => {
    if (versions.length === 1) return { ...first, versions: 1 };
    return {
      ...versions.reduce((latest, row) => (row.last.seq >= latest.last.seq ? row : latest)),
      first: first.first,
      all: sumTallies(versions.map(({ all }) => all)),
      again: sumTallies(versions.map((row) => (row === first ? row.again : row.all))),
      versions: versions.length,
    };
  });
}

export function sumTallies(tallies: Iterable<Tally>): Tally {
  const sum = emptyTally();
  for (const tally of tallies) {
    add(sum, tally, tally.sent);
    sum.partial ||= tally.partial;
  }
  return sum;
}

class Lifetimes extends Projection {
  readonly rows = new Map<string, Lifetime>();
  /** The calls that were counted. One that was refused or never sent is free, and is not among them. */
  readonly calls: CallRecord[] = [];
  readonly versions = new Versions<Lifetime>();
  private readonly waiting = new Set<CallRecord>();

  apply(event: LogEvent): void {
    if (!endsExchange(event)) return;
    const exchange = this.index.exchanges.get(event.exchange);
    if (exchange?.call && exchange.end === event) this.waiting.add(exchange.call);
    for (const call of this.waiting) {
      // A background response gets its bill from a later exchange.
      if (call.response.finish === 'pending' && !call.response.usage) continue;
      this.waiting.delete(call);
      if (call.exchange.unsent || chargeOf(this.index, call.exchange).state === 'refused') continue;
      count(this, call, rowsOf(this.index, call));
    }
  }
}

function count(state: Lifetimes, call: CallRecord, rows: Row[]): void {
  state.calls.push(call);
  const byText = new Map<string, Lifetime>();
  const head = rows.filter(({ kind }) => kind === 'system' || kind === 'tool');
  const firstVersionOf = state.versions.advance(call.lane, head);
  for (const [position, row] of rows.entries()) {
    let lifetime = state.rows.get(row.key);
    if (!lifetime) {
      lifetime = begin(state, row, call);
      lifetime.asker = askerIn(state, rows, position);
      lifetime.firstVersion = firstVersionOf(row, lifetime);
    }
    if (lifetime.all.sent > 0) add(lifetime.again, row);
    add(lifetime.all, row);
    if (call.seq < lifetime.first.seq) lifetime.first = call;
    if (call.seq >= lifetime.last.seq) {
      lifetime.last = call;
      lifetime.sizeTokens = row.tokens;
    }

    // A copy in an edited request may be the person's.
    if (row.tokens < SHORTEST_COPY_TOKENS || row.text === '' || call.exchange.requestEdit) continue;
    const original = byText.get(row.textKey);
    if (original) add((lifetime.copy ??= { tally: emptyTally(), original, call }).tally, row);
    else byText.set(row.textKey, lifetime);
  }
}

function begin(state: Lifetimes, row: Row, call: CallRecord): Lifetime {
  const { key, kind, band, label, toolName, toolCallId } = row;
  const lifetime = {
    key,
    kind,
    band,
    label,
    toolName,
    toolCallId,
    preview: detached(previewOf(row)),
    sizeTokens: row.tokens,
    first: call,
    last: call,
    all: emptyTally(),
    again: emptyTally(),
  };
  state.rows.set(key, lifetime);
  return lifetime;
}

function askerIn(state: Lifetimes, rows: Row[], position: number): Lifetime['asker'] {
  const asker = askerOf(rows, position);
  const row = asker && state.rows.get(asker.key);
  return row && { row, words: detached(toolCallInWords(asker.toolName ?? '', parseJson(asker.text) ?? asker.text)) };
}

function emptyTally(): Tally {
  return { sent: 0, tokens: 0, cached: 0, usd: null, partial: false };
}

function add(tally: Tally, paid: Pick<Row, 'tokens' | 'cached' | 'usd'>, times = 1): void {
  tally.sent += times;
  tally.tokens += paid.tokens;
  tally.cached += paid.cached;
  if (paid.usd !== null) tally.usd = (tally.usd ?? 0) + paid.usd;
  else if (times > 0) tally.partial = true;
}
