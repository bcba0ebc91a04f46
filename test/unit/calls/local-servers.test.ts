// The answers here have the shapes that llama-server b9222 and Ollama 0.24.0 send.
import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { cacheReadOf } from '../../../src/core/accounting/bill/cost.ts';
import { chooseFraming } from '../../../src/core/accounting/tokens/choose-framing.ts';
import { LANGCHAIN } from '../../../src/core/calls/langchain.ts';
import { exportCsv } from '../../../src/export/csv.ts';
import { encodeOtlp } from '../../../src/export/otlp/sdk-spans.ts';
import { checkLimits } from '../../../src/core/answers/check/limits.ts';
import { inspectionText } from '../../../src/hosts/cli/inspect-text.ts';
import { answerOf, bytesOf, requestOf, sse, URLS, usage } from '../../support/bodies.ts';
import { readSpans } from '../../support/otlp-receiver.ts';
import { ask, chatAnswer, WireLog } from '../../support/wire-log.ts';

describe('a server that says nothing of its cache', () => {
  const silent = { ...chatAnswer(), usage: { prompt_tokens: 282, completion_tokens: 33, total_tokens: 315 } };
  const indexOf = (...answers) => answers.reduce((log, response) => log.exchange({ response }), new WireLog()).index();

  it('is told from one that says zero, in each API', () => {
    const counts = { input_tokens: 291, output_tokens: 33 };
    const read = (url, stated) => cacheReadOf(answerOf(url, { usage: { ...counts, ...stated } }));
    for (const url of [URLS.chat, URLS.responses, URLS.anthropic]) assert.equal(read(url, {}), undefined, url);
    assert.equal(read(URLS.chat, { prompt_tokens_details: null }), undefined);
    assert.equal(read(URLS.chat, { prompt_tokens_details: { cached_tokens: 0 } }), 0);
    assert.equal(read(URLS.responses, { input_tokens_details: { cached_tokens: 0 } }), 0);
    assert.equal(read(URLS.anthropic, { cache_read_input_tokens: 0 }), 0);
  });

  it("is told from one that says zero, in a graph's messages", () => {
    const read = (details) => {
      const reader = LANGCHAIN.readResponse(200, []);
      const counts = { input_tokens: 291, output_tokens: 33, input_token_details: details };
      reader.push(bytesOf({ message: { type: 'ai', content: 'Done.', usage_metadata: counts } }));
      reader.end();
      return cacheReadOf(reader.read());
    };
    assert.deepEqual([read({}), read({ cache_read: 0 })], [undefined, 0]);
  });

  it('has an unknown cached count wherever one is shown', () => {
    const index = indexOf(silent);
    assert.equal(ask(index, 'ledger.totals').cacheShare, null);
    assert.equal(ask(index, 'context.call', { seq: index.calls[0].seq }).cacheUnstated, true);
    assert.equal(ask(index, 'lifetime.rows').rows[0].cacheShare, null);
    assert.match(exportCsv(index), /,282,,0,33,/);
    const text = inspectionText(index).join('');
    assert.match(text, /200 +282 +\d+ +– +33/);
    assert.match(text, /1 call: 282 tokens in \(no cached count reported\), 33 out/);
    assert.match(text, /user +\d+ +– /);
    const [{ attributes }] = readSpans(encodeOtlp({ index, sessionId: 's', includeContent: false }));
    assert.deepEqual(
      Object.keys(attributes).filter((key) => key.includes('cache')),
      [],
    );
  });

  it('meets no minimum cache share but zero', () => {
    const [some, none] = [0.1, 0].map((minCache) => checkLimits(indexOf(silent), { minCache })[0]);
    assert.deepEqual([some.holds, none.holds], [false, true]);
    assert.match(some.text, /unknown: no call reported a cached count/);
  });

  it('leaves the share known once another call has stated its own', () => {
    assert.equal(ask(indexOf(silent, chatAnswer({ input: 118, cached: 100 })), 'ledger.totals').cacheShare, 0.25);
  });
});

describe("llama-server's stream, where no usage was asked for", () => {
  const text = { choices: [{ index: 0, delta: { content: 'Done.' } }] };
  const end = (timings) => ({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }], timings });

  it('is counted from its timings, whose prompt leaves out the cached part', async () => {
    const count = fc.nat(100_000);
    await fc.assert(
      fc.property(count, count, count, (cached, fresh, output) => {
        const answer = answerOf(URLS.chat, sse([text, end({ cache_n: cached, prompt_n: fresh, predicted_n: output })]));
        assert.deepEqual(answer.usage, usage(cached + fresh, output, { cacheRead: cached }));
        assert.equal(cacheReadOf(answer), cached);
      }),
      { seed: 12 },
    );
  });

  it('has no usage where the timings do not give the whole prompt', () => {
    assert.equal(answerOf(URLS.chat, sse([text, end({ prompt_n: 132, predicted_n: 6 })])).usage, null);
  });

  it('prefers a usage to the timings, in either order', () => {
    const timed = end({ cache_n: 1, prompt_n: 2, predicted_n: 3 });
    const billed = { choices: [], usage: { prompt_tokens: 242, completion_tokens: 6 } };
    assert.deepEqual(answerOf(URLS.chat, sse([timed, billed])).usage, usage(242, 6));
    assert.deepEqual(answerOf(URLS.chat, sse([billed, timed])).usage, usage(242, 6));
  });
});

describe('a small open model', () => {
  it("is not given Claude's or GPT's hidden tool prompt, whichever API serves it", () => {
    for (const model of ['smollm2', 'granite4:3b', 'my-tune-Q4_K_M.gguf']) {
      for (const url of [URLS.chat, URLS.responses, URLS.anthropic]) {
        assert.equal(chooseFraming(requestOf(url, { model }), url).id, 'open model', `${model} at ${url}`);
      }
    }
  });
});
