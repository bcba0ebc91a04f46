import assert from 'node:assert/strict';
import { chargesOf } from '../../../src/core/accounting/bill/cost.ts';
import { uncountedNotes, unreadOf } from '../../../src/core/accounting/bill/unread.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { exportCsv } from '../../../src/export/csv.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { ask, chatAnswer, chatRequest, frame, WireLog } from '../../support/wire-log.ts';

const PRICES = { m: { input: 2, output: 10 } };
const paid = () => new WireLog().exchange({ response: chatAnswer({ input: 1000 }) });
const reasonsOf = (log) => unreadOf(log.index(PRICES)).map(({ reason }) => reason);
const said = frame({ choices: [{ delta: { content: 'Once upon' } }] });
const finished = frame({ choices: [{ delta: {}, finish_reason: 'stop' }] });

function harIndex(...entries) {
  return SessionIndex.of(importBytes(Buffer.from(JSON.stringify({ log: { entries } })), 'a.har'));
}
const entry = (method, url, status) => ({ request: { method, url }, response: { status, content: { text: '' } } });

describe('a billed request that is not read', () => {
  const BILLED = `/v1/images/generations /v1/images/variations /v1/audio/transcriptions /v1/audio/speech /v1/videos
    /v1beta/models/veo-3:predictLongRunning /v1/videos/generations /v2/rerank /v1/chat /v2/chat /v2/embed /v1/completions
    /v1/complete /model/meta.llama3-8b-instruct-v1%3A0/invoke /agents/A/agentAliases/B/sessions/C/text /v1/batches
    /v1/messages/batches /v1beta/models/gemini-2.5-flash:batchGenerateContent /v1/realtime/calls /v1beta/cachedContents
    /v1/publishers/google/models/imagen-4:predict /openai/deployments/d/completions?api-version=1`.split(/\s+/);
  const FREE = `/v1/messages/count_tokens /v1beta/models/gemini-2.5-flash:countTokens /model/m/count-tokens /v1/files
    /v1/publishers/anthropic/models/count-tokens:rawPredict /v1/responses/input_tokens /upload/v1beta/files /v1/moderations
    /v1/models/veo-3:fetchPredictOperation /v1/batches/b1/cancel /v1/realtime/client_secrets /threads/t/runs /api/videos`.split(
    /\s+/,
  );

  it('is known by its path, unless it was refused', () => {
    for (const path of BILLED) {
      assert.deepEqual(reasonsOf(new WireLog().exchange({ path })), ['unsupported'], path);
      assert.deepEqual(reasonsOf(new WireLog().exchange({ path, status: 429 })), [], path);
    }
    const unreached = { path: '/v2/rerank', status: null, end: { outcome: 'failed', error: 'ECONNREFUSED' } };
    assert.deepEqual(reasonsOf(new WireLog().exchange(unreached)), []);
  });

  it('is not a count of tokens, an upload or a poll', () => {
    for (const path of FREE) {
      const request = /tokens|moderations/i.test(path) ? chatRequest() : {};
      assert.deepEqual(reasonsOf(new WireLog().exchange({ path, request })), [], path);
    }
    assert.deepEqual(unreadOf(harIndex(entry('GET', 'https://a.test/v1/batches', 200))), []);
  });

  it('can be a WebSocket, and is counted by endpoint without its query', () => {
    const live = '/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent';
    const index = harIndex(
      entry('GET', 'wss://a.test/v1/realtime?model=one', 101),
      entry('GET', 'https://a.test/v1/realtime?model=two', 101),
      entry('GET', 'wss://a.test/v1/realtime', 401),
      entry('GET', `wss://b.test${live}`, 101),
      entry('GET', 'wss://c.test/socket', 101),
    );
    assert.deepEqual(
      unreadOf(index).map(({ endpoint, count }) => `${count} ${endpoint}`),
      ['2 a.test/v1/realtime', `1 b.test${live}`],
    );
  });

  it('makes the total a lower bound, or unknown, in the ledger and beside another run', () => {
    const index = paid().exchange({ path: '/v2/rerank' }).index(PRICES);
    const { usd, partial, unreadCount, notes } = ask(index, 'ledger.totals');
    assert.deepEqual([usd, partial, unreadCount], [0.002, true, 1]);
    assert.deepEqual(notes, ['Not counted: 1 billed request of a kind that is not read (models.example/v2/rerank).']);
    assert.equal(ask(new WireLog().exchange({ path: '/v2/rerank' }).index(), 'ledger.totals').usd, null);
  });

  it('has a line in the CSV, with no cost', () => {
    const log = paid().exchange({ path: '/v2/rerank' }).add({ kind: 'gap', message: 'The disk was full.' });
    const [heading, ...lines] = exportCsv(log.index(PRICES))
      .trim()
      .split('\r\n')
      .map((line) => line.split(','));
    const column = (name) => lines.map((cells) => cells[heading.indexOf(name)]);
    assert.deepEqual(column('kind'), ['completion', 'unread', 'unread']);
    assert.deepEqual(column('cost_usd'), ['0.002', '', '']);
    assert.match(column('error').join(), /models\.example\/v2\/rerank.*The disk was full/);
  });
});

describe('what a source lost', () => {
  it('is unread: a damaged entry, one that the release skipped, and a gap', () => {
    const index = harIndex(entry('GET', 'https://a.test/', 200), { request: 7 });
    assert.deepEqual(unreadOf(index), [{ endpoint: '(skipped entry)', count: 1, reason: 'skipped' }]);
    const log = paid()
      .add({ kind: 'notice', level: 'warning', message: 'Entry 3 was skipped. It has no request.' })
      .add({ kind: 'notice', level: 'warning', message: 'A span was left out.', skipped: true })
      .add({ kind: 'notice', level: 'warning', message: 'Entry 4: Its URL was scrubbed.' })
      .add({ kind: 'gap', message: 'The disk was full.' });
    assert.deepEqual(uncountedNotes(log.index()), [
      'Not counted: 2 entries that had to be skipped.',
      'Not counted: 1 gap in the recording.',
    ]);
  });
});

describe('a stream that ends early', () => {
  const start = frame({
    type: 'message_start',
    message: { model: 'm', usage: { input_tokens: 500, output_tokens: 1 } },
  });
  const CUT = {
    'between events': { response: [said] },
    'inside an event': { response: [said, finished.slice(0, 30)] },
    'inside its usage': { response: [said, finished, 'data: {"usage":{"prompt_'] },
    'by the client': { response: [said], end: { outcome: 'aborted' } },
    'with an error event': {
      path: '/v1/messages',
      response: [start, frame({ type: 'error', error: { message: 'Busy' } })],
    },
    'of Responses': { path: '/v1/responses', response: [frame({ type: 'response.output_text.delta', delta: 'Once' })] },
    'of Gemini': {
      path: '/v1/models/m:streamGenerateContent',
      response: ['[{"usageMetadata":{"promptTokenCount":9}}'],
    },
  };
  for (const [how, exchange] of Object.entries(CUT)) {
    it(`has failed and is unread: ${how}`, () => {
      const log = new WireLog().exchange(exchange);
      assert.deepEqual([chargesOf(log.index())[0].state, reasonsOf(log)], ['failed', ['ended-early']]);
    });
  }

  it('keeps what it had reported, as a lower bound', () => {
    const index = new WireLog().exchange({ path: '/v1/messages', response: [start] }).index(PRICES);
    const { mark, totals } = ask(index, 'ledger.rows').rows[1];
    assert.deepEqual([mark.text, totals.usd, totals.partial], ['ended early', 0.00101, true]);
  });

  it('is not one that names no finish but says that it is over, nor a whole answer without one', () => {
    const whole = { path: '/v1/messages', response: { content: [], usage: { input_tokens: 5 } } };
    const log = new WireLog().exchange({ response: [said, 'data: [DONE]\n\n'] }).exchange(whole);
    assert.deepEqual(
      chargesOf(log.index()).map(({ state }) => state),
      ['done', 'done'],
    );
    assert.deepEqual(reasonsOf(log), []);
  });

  it('is a call with no end, once nothing more can come', () => {
    const running = (source) => reasonsOf(new WireLog(source).exchange({ response: [said], end: null }));
    assert.deepEqual([running('capture'), running('import')], [[], ['ended-early']]);
  });

  it('is told from an answer that cannot be read', () => {
    assert.deepEqual(reasonsOf(new WireLog().exchange({ response: ['<html>Please sign in first</html>'] })), [
      'unreadable',
    ]);
  });
});

describe('a stream with no usage', () => {
  const ledgerOf = (fields) => {
    const request = { ...chatRequest(), stream: true, ...fields };
    const index = new WireLog().exchange({ request, response: [said, finished, 'data: [DONE]\n\n'] }).index(PRICES);
    return { totals: ask(index, 'ledger.totals'), row: ask(index, 'ledger.rows').rows[1] };
  };

  it('shows its estimate apart from the totals, and how to get the real count', () => {
    const { totals, row } = ledgerOf({});
    assert.deepEqual([totals.input, totals.usd, totals.unreadCount], [0, null, 0]);
    assert.ok(row.estimatedInput > 0);
    assert.match(totals.notes[0], new RegExp(`estimated at ${row.estimatedInput} tokens.*"include_usage": true`));
  });

  it('does not advise what the program already does', () => {
    assert.match(ledgerOf({ stream_options: { include_usage: true } }).totals.notes[0], /Only the provider has/);
  });
});
