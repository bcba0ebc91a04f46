/** Ways to look at a struck log that share no code with the striking. */
import assert from 'node:assert/strict';
import { unreadOf } from '../../src/core/accounting/bill/unread.ts';
import { rowsOf } from '../../src/core/accounting/rows/rows.ts';
import { reportTotals } from '../../src/core/answers/inspect/report.ts';
import { decodeRecording } from '../../src/core/log/recording.ts';
import { responseText } from '../../src/core/session/bodies.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { turnOf } from '../../src/core/session/wire-turns.ts';
import { strikeLog } from '../../src/core/share/strike.ts';
import { encodeRecording } from '../../src/export/recording.ts';
import { chatAnswer, chatRequest, user, WireLog } from './wire-log.ts';

export const saying = (...contents) =>
  new WireLog().exchange({
    request: chatRequest(contents.map(user), 'gpt-4o'),
    response: chatAnswer({ model: 'gpt-4o' }),
  });
export const textsOf = ({ index }) => index.requestOf(index.calls[0]).messages.map(({ parts }) => parts[0].text);

/** The result is read back from its file, and has the totals of `log`. */
export function strike(log, options) {
  const source = SessionIndex.of(log);
  const { log: written, struck, warnings } = strikeLog(source, log.title, options);
  const read = decodeRecording(encodeRecording(written));
  const index = SessionIndex.of(read);
  assert.deepEqual(billOf(index), billOf(source));
  return { log: read, source, index, struck, warnings };
}

function billOf(index: SessionIndex) {
  const unread = unreadOf(index, true).flatMap(({ reason, count }) => Array<string>(count).fill(reason));
  return { ...reportTotals(index), unread: unread.sort() };
}

/** What a bill has beyond the estimate is a row too, and comes and goes with the estimate. */
export function shapeOf(index: SessionIndex) {
  const lanes = [...index.lanes.keys()];
  return {
    lanes: index.calls.map(({ lane }) => lanes.indexOf(lane)),
    turns: new Set(index.calls.map((call) => turnOf(index, call))).size,
    results: index.tools.map((tool) => index.resultOf(tool) !== undefined),
    firstTokens: index.calls.map(({ firstTokenMs }) => firstTokenMs),
    rows: index.calls.map((call) => rowsOf(index, call).flatMap(({ band }) => (band === 'unseen' ? [] : band))),
  };
}

/** Its title, events, blobs and answers, raw and as read, with escapes and base64 undone beside them. */
export function everythingIn(log): string {
  const index = SessionIndex.of(log);
  const all = [
    log.title,
    JSON.stringify(log.events),
    ...[...log.blobs.values()].map((bytes) => Buffer.from(bytes).toString()),
    ...[...index.exchanges.values()].map(responseText),
    ...index.calls.map(({ response }) => JSON.stringify(response)),
  ].join('\n');
  const plain = all
    .replace(/\\+u([\da-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
  const decoded = (all.match(/[\w+/-]{12,}/g) ?? []).map((run) => Buffer.from(run, 'base64').toString());
  return [all, plain, ...decoded].join('\n');
}

/** Filler has no word of three letters, and an API's own names have no spaces. The last event is the notice. */
export function proseIn({ events, blobs, readBlob }): string[] {
  const all = everythingIn({ title: '', events: events.slice(0, -1), blobs, readBlob });
  return all.replaceAll('\\n', '\n').match(/[a-z]{3,} [a-z]{3,} [a-z]{3,}/gi) ?? [];
}
