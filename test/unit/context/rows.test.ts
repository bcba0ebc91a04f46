import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { cacheBreakOf } from '../../../src/core/accounting/cache/cache-break.ts';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { apiJson } from '../../support/arbitraries.ts';
import { pngBase64, URLS } from '../../support/bodies.ts';
import { WireLog } from '../../support/wire-log.ts';
import { ask, assistant, chatCall, sessionOf, system, tool, total, user, words } from '../../support/wire-sessions.ts';

function lastRows(calls, prices) {
  const index = sessionOf(calls, prices);
  return rowsOf(index, index.calls.at(-1));
}

const brief = (rows) => rows.map(({ kind, label, tokens, cached }) => [kind, label, tokens, cached]);

function responsesCall(fields, input, id = 'r', text = 'B') {
  const output = [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }];
  const response = { id, status: 'completed', output, usage: { input_tokens: input, output_tokens: 1 } };
  return { url: URLS.responses, request: { model: 'gpt-4o', ...fields }, response };
}

describe("a call's rows", () => {
  it('carry their framing, and are cached from the start of the prompt', () => {
    assert.deepEqual(brief(lastRows([chatCall([system(words(100)), user(words(20))], 131, 110)])), [
      ['system', 'instructions', 104, 104],
      ['message', 'user', 24, 6],
      ['overhead', 'framing', 3, 0],
    ]);
  });

  it('are priced at the rates that the call paid', () => {
    const rows = lastRows([chatCall([system(words(796)), user(words(193))], 1000, 800)], {
      'gpt-4o': { input: 2, cacheRead: 0.2, output: 10 },
    });
    assert.deepEqual(
      rows.map(({ usd }) => Math.round(usd * 1e6)),
      [160, 394, 6],
    );
  });

  it('keep their keys as a conversation grows, and tell two copies apart', () => {
    const first = [system('Rules'), user('Again')];
    const index = sessionOf([chatCall(first, 13), chatCall([...first, assistant('Noted.'), user('Again')], 25)]);
    const [before, after] = index.calls.map((call) => rowsOf(index, call));
    assert.equal(after[1].key, before[1].key);
    assert.deepEqual([after[3].key, after[3].textKey], [`${before[1].key}#2`, before[1].textKey]);
  });

  it('count an image by its size and not its base64', () => {
    const url = `data:image/png;base64,${pngBase64(1024, 1024, 500_000)}`;
    const [image] = lastRows([
      { request: { model: 'gpt-4o', messages: [user([{ type: 'image_url', image_url: { url } }])] } },
    ]);
    assert.deepEqual([image.label, image.tokens, image.usd], ['user: image', 765 + 4, null]);
    assert.match(image.text, /^\[image\/png, 1024×1024, 500024 bytes, \w+\]$/);
  });

  it('give an inline PDF what the text does not explain', () => {
    const file_data = `data:application/pdf;base64,${Buffer.from('%PDF-1.4').toString('base64')}`;
    const rows = lastRows([
      chatCall(
        [
          user([
            { type: 'text', text: words(10) },
            { type: 'file', file: { file_data } },
          ]),
        ],
        5000,
      ),
    ]);
    assert.deepEqual(
      rows.map(({ tokens }) => tokens),
      [14, 4983, 3],
    );
  });

  for (const [label, fields] of Object.entries({
    'stored conversation': { previous_response_id: 'never-seen' },
    'hosted tools': { tools: [{ type: 'web_search' }] },
    'replayed reasoning': { input: [user(words(10)), { type: 'reasoning', encrypted_content: 'x'.repeat(9000) }] },
    'linked files': { input: [user(words(10)), user([{ type: 'input_image', file_id: 'f' }])] },
  })) {
    it(`show ${label} as unseen, and do not spread it`, () => {
      const rows = lastRows([responsesCall({ input: words(10), ...fields }, 3000)]);
      assert.equal(rows.find((row) => row.label === 'user').tokens, 14);
      assert.ok(rows.find((row) => row.kind === 'unseen' && row.label === label).tokens > 2900);
    });
  }

  it('show a bill that nothing explains as overhead, and a near one by scaling', () => {
    assert.deepEqual(brief(lastRows([chatCall([user(words(10))], 400)]))[0], ['overhead', 'unexplained', 383, 0]);
    assert.deepEqual(
      lastRows([chatCall([user(words(93))], 110)]).map(({ tokens }) => tokens),
      [107, 3],
    );
  });

  it('rebuild the window behind previous_response_id, without the earlier instructions', () => {
    const rows = lastRows([
      responsesCall({ instructions: 'Once', input: [system('Always'), user('A')] }, 18),
      responsesCall({ previous_response_id: 'r', input: 'C' }, 23, 'r2'),
    ]);
    const sent = rows.filter(({ kind }) => kind !== 'overhead').map(({ text, held }) => [text, held]);
    assert.deepEqual(sent, [
      ['Always', true],
      ['A', true],
      ['B', true],
      ['C', false],
    ]);
  });

  it('always sum to the bill, whatever was sent', async () => {
    const bill = fc.record({ input: fc.nat(5000), read: fc.nat(6000) });
    const sent = fc.array(fc.tuple(fc.oneof(apiJson, fc.string()), bill), { minLength: 1, maxLength: 3 });
    const property = fc.property(fc.constantFrom(...Object.values(URLS)), sent, (url, calls) => {
      const responseOf = ({ input, read }) => ({
        usage: { input_tokens: input, cache_read_input_tokens: read },
        usageMetadata: { promptTokenCount: input, cachedContentTokenCount: read },
      });
      const index = sessionOf(calls.map(([request, counts]) => ({ url, request, response: responseOf(counts) })));
      for (const call of index.calls) {
        const rows = rowsOf(index, call);
        const { input, cacheRead } = call.response.usage;
        assert.deepEqual([total(rows, 'tokens'), total(rows, 'cached')], [input, Math.min(input, cacheRead)]);
        assert.ok(rows.every(({ tokens, cached }) => Number.isInteger(tokens) && cached >= 0 && cached <= tokens));
        assert.equal(new Set(rows.map(({ key }) => key)).size, rows.length);
        assert.ok((cacheBreakOf(index, call)?.row ?? 0) < Math.max(1, rows.length));
        assert.equal(ask(index, 'context.changes', { seq: call.seq, withText: true }).seq, call.seq);
      }
    });
    await fc.assert(property, { seed: 4, numRuns: 200 });
  });
});

describe('the context queries', () => {
  const opening = [system('Rules'), user('First question')];
  const grown = [...opening, assistant('Noted.'), user(words(40))];
  const inLane = (call, labels) => ({ ...call, labels: { lane: 'main', ...labels } });

  it('have an empty state', () => {
    const index = sessionOf([]);
    assert.deepEqual([ask(index, 'context.call'), ask(index, 'context.gauge')], [null, null]);
    assert.deepEqual(ask(index, 'context.chart'), { total: 0, offset: 0, bars: [] });
    assert.throws(() => ask(index, 'context.raw', { seq: 1 }), /no model call/);
  });

  it('tell a call that was stopped from one that failed', () => {
    const index = new WireLog()
      .exchange({ response: [], end: { outcome: 'aborted' } })
      .exchange({ response: [], end: { outcome: 'failed', error: 'socket hang up' } })
      .index();
    assert.deepEqual(
      ask(index, 'context.chart').bars.map(({ state, stopped }) => [state, stopped]),
      [
        ['failed', true],
        ['failed', undefined],
      ],
    );
  });

  it('page the chart, whose bands sum to each bar', () => {
    const index = sessionOf(Array.from({ length: 9 }, () => chatCall(grown, 70, 20, { tools: [tool('ls')] })));
    const numbers = (params) => ask(index, 'context.chart', { limit: 3, ...params }).bars.map(({ number }) => number);
    assert.deepEqual(
      [numbers({}), numbers({ offset: 0 }), numbers({ around: index.calls[4].seq })],
      [
        [7, 8, 9],
        [1, 2, 3],
        [4, 5, 6],
      ],
    );
    const [{ bands }] = ask(index, 'context.chart').bars;
    assert.deepEqual([total(bands, 'tokens'), total(bands, 'cached')], [70, 20]);
  });

  it('flag the gauge as estimated while a call runs, and pass over a summarizer', () => {
    const running = { request: chatCall(grown).request };
    const gauge = ask(
      sessionOf([inLane(running), inLane(chatCall(opening, 9), { purpose: 'summary' })]),
      'context.gauge',
    );
    assert.deepEqual([gauge.state, gauge.estimated, gauge.tokens, gauge.window], ['running', true, 65, 128_000]);
  });

  it('mark a compaction, and not a request that is merely smaller', () => {
    const summary = [system('Rules'), user('Here is a summary of the conversation to date: little.')];
    const index = sessionOf([
      inLane(chatCall(grown, 65)),
      inLane(chatCall([user('A small task')], 10), { lane: 'reader' }),
      inLane(chatCall([user('Sum it up')], 10), { purpose: 'summary' }),
      inLane(chatCall(summary, 25)),
      inLane(chatCall([...summary, user('More')], 30)),
    ]);
    const marks = ask(index, 'context.chart').bars.map(({ compaction }) => compaction);
    assert.deepEqual(marks, [undefined, undefined, 'summarizer', 'compacted', undefined]);
  });

  it('group the rows, say which are new, and open them by range', () => {
    const index = sessionOf([chatCall(opening, 14), chatCall([...grown, user('a😀b')], 72)]);
    const view = ask(index, 'context.call');
    assert.deepEqual(
      view.groups.map(({ kind }) => kind),
      ['system', 'message', 'overhead'],
    );
    assert.deepEqual(
      view.groups[1].rows.map(({ isNew }) => isNew),
      [false, true, true, true],
    );
    const { key } = view.groups[1].rows.at(-1);
    assert.deepEqual(ask(index, 'context.row', { seq: view.seq, key, limit: 2 }), {
      text: 'a😀',
      offset: 0,
      totalChars: 4,
    });
    assert.throws(() => ask(index, 'context.row', { seq: view.earlierSeq, key }), /does not carry/);
  });

  it('give the raw request byte for byte', () => {
    const request = '{ "model":"gpt-4o",  "messages":[] }';
    assert.equal(ask(sessionOf([{ request }]), 'context.raw', { seq: 1, pretty: false }).text, request);
  });

  it('list what was added, dropped and altered', () => {
    const index = sessionOf([
      chatCall(opening, 140, 0, { tools: [tool('ls'), tool('rm')] }),
      chatCall([system('Rules\nMore rules'), ...grown.slice(1)], 140, 0, { tools: [tool('ls')], temperature: 0 }),
    ]);
    const view = ask(index, 'context.changes', { withText: true });
    const listed = view.changes.map(({ change, label }) => `${change} ${label}`);
    assert.deepEqual(listed, ['altered instructions', 'dropped rm', 'added assistant', 'added user']);
    assert.deepEqual([view.counts.kept, view.settings], [2, [{ name: 'temperature', before: '', after: '0' }]]);
    assert.ok(view.text.after.includes('\nRules\nMore rules\n') && !view.text.before.includes('More rules'));
  });
});
