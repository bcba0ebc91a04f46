import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { writeCall } from '../../../src/core/calls/neutral.ts';
import { ask, WireLog } from '../../support/wire-log.ts';

const PRICES = { m: { input: 2, cacheRead: 0.2, output: 10 } };
const says = (role, text) => ({ role, parts: [{ type: 'text', text }] });

function logOf(...calls) {
  const log = new WireLog('import');
  for (const [at, call] of calls.entries()) {
    writeCall(log, {
      id: `c${at}`,
      api: 'diary',
      at: log.at + at * 1000,
      request: { model: 'm' },
      answer: {},
      ...call,
    });
  }
  return log;
}

describe('a call that a source hands over without HTTP', () => {
  it('is priced, and claims no status, address or time', () => {
    const log = logOf({ answer: { usage: { input: 1000, cacheRead: 800, output: 10 } } });
    const index = log.index(PRICES);
    const call = ask(index, 'context.call', { seq: index.calls[0].seq });
    assert.deepEqual([call.api, call.seen, call.state, call.status], ['diary', 'counts', 'done', undefined]);
    assert.equal(call.usd.toFixed(5), '0.00066');
    assert.equal(index.calls[0].exchange.http, undefined);
    assert.equal(ask(index, 'timeline.rows').rows[1].offsetMs, undefined);
    assert.ok(log.events.every(({ kind }) => !kind.startsWith('http.')));
  });

  it('has a duration where the source kept one, but no time to its first token', () => {
    const [call] = logOf({ at: 1000, endedAt: 1250, answer: { text: 'Hi' } }).index().calls;
    assert.deepEqual([call.durationMs, call.firstTokenMs], [250, undefined]);
  });

  it('is one unseen row where only its counts were kept, and is no repeat of another such', () => {
    const counted = { answer: { usage: { input: 5000, cacheRead: 0, output: 5 } } };
    const index = logOf(counted, counted, counted).index(PRICES);
    assert.deepEqual(
      rowsOf(index, index.calls[1]).map(({ kind, tokens }) => [kind, tokens]),
      [['unseen', 5000]],
    );
    assert.equal(index.lanes.size, 1);
    assert.deepEqual(ask(index, 'findings.list').findings, []);
    assert.equal(ask(index, 'search.phrase', { phrase: 'gate' }).hasUnseen, true);
  });

  it('shows its messages, joins its tool calls to their results, and leaves the rest of the bill unseen', () => {
    const call = { id: 'a', name: 'tide', arguments: { port: 'Oban' } };
    const result = { type: 'tool-result', toolCallId: 'a', content: [{ type: 'text', text: 'High at six' }] };
    const opening = [says('user', 'When is high tide?')];
    const messages = [
      ...opening,
      { role: 'assistant', parts: [{ type: 'tool-call', call }] },
      { role: 'tool', parts: [result] },
    ];
    const index = logOf(
      { request: { model: 'm', messages: opening }, answer: { toolCalls: [call] } },
      { request: { model: 'm', messages }, answer: { text: 'At six.', usage: { input: 3000, output: 4 } } },
    ).index();
    const rows = rowsOf(index, index.calls[1]);
    assert.deepEqual(
      rows.map(({ label }) => label),
      ['system prompt and tools', 'user', 'call: tide', 'result: tide', 'framing'],
    );
    assert.equal(
      rows.reduce((sum, { tokens }) => sum + tokens, 0),
      3000,
    );
    assert.equal(index.resultOf(index.tools[0]), 'High at six');
  });

  it('keeps a count that the source does not state unknown', () => {
    const totals = ask(logOf({ answer: { usage: { input: 100, output: 1 } } }, {}).index(PRICES), 'ledger.totals');
    assert.deepEqual([totals.cacheShare, totals.unpricedCalls, totals.partial], [null, 1, true]);
  });

  it('is refused without a valid time, which no recording could hold', () => {
    for (const times of [{ at: Number.NaN }, { endedAt: 1e20 }])
      assert.throws(() => logOf(times), /call c0 has no valid time/);
  });

  it('names the field that it cannot read', () => {
    const index = logOf({ request: { model: 5 }, answer: { usage: { input: -1, output: 0 } } }).index();
    const { problems, usage } = ask(index, 'context.call', { seq: index.calls[0].seq });
    assert.equal(usage, null);
    assert.match(problems.join('\n'), /request could not be read\. model: .*\n.*could not be read\. usage\.input: /);
  });

  it('never fails a query, whatever JSON was stored', async () => {
    const fields = (...names) =>
      fc.record(Object.fromEntries(names.map((name) => [name, fc.jsonValue()])), { requiredKeys: [] });
    const call = fc.record({
      request: fields('model', 'system', 'messages'),
      answer: fields('text', 'toolCalls', 'usage'),
    });
    await fc.assert(
      fc.property(call, (stored) => {
        const index = logOf(stored).index();
        assert.equal(ask(index, 'context.call', { seq: index.calls[0].seq }).number, 1);
        assert.equal(ask(index, 'ledger.totals').calls, 1);
      }),
      { seed: 13, numRuns: 100 },
    );
  });
});
