/**
 * Finds the first request where two sides part. Requests are matched by what they say and not by their place, because
 * parallel subagents interleave differently in each run. What is new in every run is ignored: the ids of tool calls,
 * and the fields that only name a user or a session.
 */
import { chargeOf } from '../../accounting/bill/cost.ts';
import { marksOf } from '../../accounting/bill/marks.ts';
import { changedSettings } from '../../accounting/rows/changes.ts';
import { firstDifference, sentRows } from '../../accounting/rows/compare.ts';
import type { Layout } from '../../accounting/rows/layout.ts';
import { layoutOf } from '../../accounting/rows/layouts.ts';
import { previewOf, requestForDiff } from '../../accounting/rows/request-text.ts';
import { type Row, rowsOf } from '../../accounting/rows/rows.ts';
import { without } from '../../calls/json.ts';
import { fingerprintOf } from '../../calls/media.ts';
import { callsOnBranch, laneLabel } from '../../session/lanes.ts';
import { Memo } from '../../session/memo.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import type { Side } from './side.ts';
import type { DivergenceView, DivergingCall } from './views.ts';

const IDENTITY_FIELDS = ['user', 'metadata', 'client_metadata', 'safety_identifier', 'prompt_cache_key'];

interface Request {
  index: SessionIndex;
  call: CallRecord;
  /** Among its side's requests. */
  position: number;
  signature: string;
  /** The signature of the request before it in its conversation. */
  follows?: string;
}

const signatures = new Memo<CallRecord, string>();

export function divergenceOf(sideA: Side, sideB: Side, withText: boolean): DivergenceView {
  const [allA, allB] = [requestsOf(sideA), requestsOf(sideB)];
  takeAsSame(allB, allA);
  takeAsSame(allA, allB);
  const onlyA = unmatched(allA, allB);
  const [a, b] = firstPair(onlyA, unmatched(allB, allA));
  const [rowA, rowB] = a && b ? firstUnlikeRows(a, b) : [];
  const textOf = (request?: Request) => (request ? requestForDiff(request.index, request.call) : '');
  return {
    shared: allA.length - onlyA.length,
    a: a ? describe(a, rowA) : null,
    b: b ? describe(b, rowB) : null,
    settings: a && b ? changedSettings(comparable(a.index, a.call), comparable(b.index, b.call)) : [],
    difference: rowA && rowA.label === rowB?.label ? firstDifference(rowA.text, rowB.text) : undefined,
    ...(withText && { text: { before: textOf(a), after: textOf(b) } }),
  };
}

/** A retry repeats a request, and says nothing about the agent. */
function requestsOf({ index, branch }: Side): Request[] {
  const requests: Request[] = [];
  const byCall = new Map<CallRecord | undefined, Request>();
  for (const call of callsOnBranch(index, branch)) {
    const signature = signatures.get(call, () => signatureOf(index, call), call.exchange.body);
    const previous = byCall.get(call.previous);
    const isRetry =
      call.previous && previous?.signature === signature && chargeOf(index, call.previous.exchange).state !== 'done';
    const request = isRetry
      ? previous
      : { index, call, signature, position: requests.length, follows: previous?.signature };
    byCall.set(call, request);
    if (!isRetry) requests.push(request);
  }
  return requests;
}

/** A call that was given the other side's answer is that call again, whatever the clock in its prompt says. */
function takeAsSame(own: Request[], others: Request[]): void {
  const answerOf = ({ call: { response } }: Request) =>
    JSON.stringify([response.id, response.text, response.toolCalls]);
  const replays = own.filter(({ call }) => call.exchange.replayed && call.response.id);
  const sources = Map.groupBy(replays.length > 0 ? others : [], answerOf);
  for (const replay of replays)
    replay.signature = sources.get(answerOf(replay))?.shift()?.signature ?? replay.signature;
}

function unmatched(own: Request[], others: Request[]): Request[] {
  const twins = Map.groupBy(others, ({ signature }) => signature);
  return own.filter(({ signature }) => twins.get(signature)?.pop() === undefined);
}

/** The earliest request with no twin, and the other side's that goes on from the same point. */
function firstPair(onlyA: Request[], onlyB: Request[]): [Request | undefined, Request | undefined] {
  const [[a], [b]] = [onlyA, onlyB];
  if (!a || !b) return [a, b];
  const laneOf = ({ index, call }: Request) => index.lanes.get(call.lane)?.name;
  const counterpart = (request: Request, others: Request[]) =>
    others.find((other) => other.follows === request.follows && laneOf(other) === laneOf(request));
  return a.position <= b.position ? [a, counterpart(a, onlyB) ?? b] : [counterpart(b, onlyA) ?? a, b];
}

function firstUnlikeRows(a: Request, b: Request): (Row | undefined)[] {
  const [rowsA, rowsB] = [sentRows(rowsOf(a.index, a.call)), sentRows(rowsOf(b.index, b.call))];
  const longer = rowsA.length > rowsB.length ? rowsA : rowsB;
  const position = longer.findIndex((_, at) => contentKey(rowsA[at]) !== contentKey(rowsB[at]));
  return [rowsA[position], rowsB[position]];
}

function describe({ index, call }: Request, row: Row | undefined): DivergingCall {
  return {
    seq: call.seq,
    number: call.number,
    laneLabel: laneLabel(index, call.lane),
    marks: marksOf(call.exchange),
    row: row && { key: row.key, band: row.band, label: row.label, preview: previewOf(row) },
  };
}

function signatureOf(index: SessionIndex, call: CallRecord): string {
  const { model, settings, slots } = comparable(index, call);
  const fields = Object.entries(settings).filter(([, value]) => value !== null);
  const pieces = sentRows(slots.map(({ piece }) => piece));
  return fingerprintOf(
    JSON.stringify([model, fields.toSorted(([x], [y]) => x.localeCompare(y)), pieces.map(contentKey)]),
  );
}

function comparable(index: SessionIndex, call: CallRecord): Layout {
  const layout = layoutOf(index, call);
  return { ...layout, settings: without(layout.settings, IDENTITY_FIELDS) };
}

function contentKey(row: Pick<Row, 'label' | 'textKey'> | undefined): string {
  return row ? `${row.label}\n${row.textKey}` : '';
}
