import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { laterReport } from '../../../src/core/calls/billing.ts';
import { answerOf, sse, URLS, usage } from '../../support/bodies.ts';

describe('a later, emptier usage report', () => {
  it('wipes no count of Chat Completions, nor its stated cost', () => {
    const full = {
      prompt_tokens: 90,
      completion_tokens: 9,
      prompt_tokens_details: { cached_tokens: 64 },
      cost: 0.5,
      is_byok: false,
    };
    const zeros = { prompt_tokens: 0, completion_tokens: 0, prompt_tokens_details: null, cost: 0, is_byok: false };
    for (const later of [zeros, { completion_tokens: 9 }, {}, null]) {
      const answer = answerOf(URLS.chat, sse([{ usage: full }, { usage: later }]));
      assert.deepEqual([answer.usage, answer.statedUsd], [usage(90, 9, { cacheRead: 64 }), 0.5]);
    }
  });

  it("wipes none of Gemini's, though a count may fall", () => {
    const first = { promptTokenCount: 169, thoughtsTokenCount: 7, cachedContentTokenCount: 40, serviceTier: 'flex' };
    const reports = [first, { promptTokenCount: 79, candidatesTokenCount: 5 }, { totalTokenCount: 0 }];
    const answer = answerOf(URLS.gemini, sse(reports.map((usageMetadata) => ({ usageMetadata }))));
    assert.deepEqual([answer.usage, answer.serviceTier], [usage(79, 12, { cacheRead: 40, reasoning: 7 }), 'flex']);
  });

  it("wipes none of Anthropic's or of Responses", () => {
    const start = { type: 'message_start', message: { usage: { input_tokens: 10, cache_read_input_tokens: 100 } } };
    const delta = { type: 'message_delta', usage: { input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 20 } };
    assert.deepEqual(answerOf(URLS.anthropic, sse([start, delta])).usage, usage(110, 20, { cacheRead: 100 }));
    const events = [90, 0].map((count) => ({ response: { usage: { input_tokens: count, output_tokens: count } } }));
    assert.deepEqual(answerOf(URLS.responses, sse(events)).usage, usage(90, 90));
  });

  it('does move input that turns out to have been cached', () => {
    const report = laterReport({ input_tokens: 100 }, { input_tokens: 0, cache_read_input_tokens: 100 });
    assert.deepEqual(report, { input_tokens: 0, cache_read_input_tokens: 100 });
  });

  it('leaves each count at the last that was above zero', async () => {
    const count = fc.oneof(fc.constantFrom(0, null), fc.nat(99));
    const report = fc.record({ a: count, details: fc.option(fc.record({ b: count })) }, { requiredKeys: [] });
    await fc.assert(
      fc.property(fc.array(report), (reports) => {
        const merged = reports.reduce(laterReport, {});
        for (const read of [(each) => each.a, (each) => each.details?.b]) {
          assert.equal(read(merged) ?? 0, reports.map(read).findLast(Boolean) ?? 0);
        }
      }),
      { seed: 14 },
    );
  });
});
