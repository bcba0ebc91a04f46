import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { cacheBreakOf } from '../../../src/core/accounting/cache/cache-break.ts';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { pngBase64, URLS } from '../../support/bodies.ts';
import { assistant, chatCall, sessionOf, total, user, words } from '../../support/wire-sessions.ts';

const file = (mimeType, data = 'AAAA'.repeat(200)) => ({ inlineData: { mimeType, data } });
const PDF = file('application/pdf');
const PICTURE = file('image/png', pngBase64(100, 100));
const details = (counts) => Object.entries(counts).map(([modality, tokenCount]) => ({ modality, tokenCount }));

function rowsFor(call) {
  const index = sessionOf([call]);
  return rowsOf(index, index.calls[0]);
}

function geminiRows(parts, promptTokenCount, split, more = {}, fields = {}) {
  const usageMetadata = { promptTokenCount, promptTokensDetails: details(split), ...more };
  const request = { contents: [{ role: 'user', parts: [{ text: words(20) }, ...parts] }], ...fields };
  return rowsFor({ url: URLS.gemini, request, response: { usageMetadata } });
}

const tokensOf = (rows, label) => rows.filter((row) => row.label === label).map(({ tokens }) => tokens);

describe("a provider's own split of the input", () => {
  it('gives each kind of file its stated tokens', () => {
    const rows = geminiRows([PDF, PICTURE], 1821, { TEXT: 21, DOCUMENT: 700, IMAGE: 1100 });
    assert.deepEqual([tokensOf(rows, 'user: file'), tokensOf(rows, 'user: image')], [[700], [1100]]);
  });

  it("finds a PDF that is billed as images, and a video's sound", () => {
    assert.deepEqual(tokensOf(geminiRows([PDF], 1141, { IMAGE: 1120 }), 'user: file'), [1120]);
    const video = { fileData: { mimeType: 'video/mp4', fileUri: 'gs://clips/one' } };
    const rows = geminiRows([video], 3021, { VIDEO: 2700, AUDIO: 300 });
    assert.deepEqual([tokensOf(rows, 'user: file'), tokensOf(rows, 'linked files')], [[3000], []]);
  });

  it('keeps a stored cache and the results of hosted tools apart, at their stated sizes', () => {
    const stated = {
      cachedContentTokenCount: 5000,
      cacheTokensDetails: details({ IMAGE: 4000 }),
      toolUsePromptTokenCount: 900,
    };
    const rows = geminiRows([PICTURE], 5281, { IMAGE: 4258 }, stated, { cachedContent: 'cachedContents/a' });
    const sizes = ['cached content', 'user: image', 'hosted tools'].map((label) => tokensOf(rows, label));
    assert.deepEqual([sizes, rows[0].cached], [[[5000], [258], [900]], 5000]);
  });

  it("is read from OpenAI's details too", () => {
    const sound = { type: 'input_audio', input_audio: { format: 'wav', data: 'AAAA'.repeat(200) } };
    const call = chatCall([user([{ type: 'text', text: words(20) }, sound])], 140);
    call.response.usage.prompt_tokens_details.audio_tokens = 100;
    assert.deepEqual(tokensOf(rowsFor(call), 'user: file'), [100]);
  });

  it('leaves rows that sum to the bill, whatever it says', async () => {
    const count = fc.nat(3000);
    const split = fc.record({ IMAGE: count, DOCUMENT: count, AUDIO: count }, { requiredKeys: [] });
    const parts = fc.array(fc.constantFrom(PDF, PICTURE, file('audio/wav'), { text: 'and' }), { maxLength: 4 });
    await fc.assert(
      fc.property(parts, fc.nat(8000), split, fc.nat(50), (sent, prompt, counts, hosted) => {
        const rows = geminiRows(sent, prompt, counts, { toolUsePromptTokenCount: hosted });
        assert.equal(total(rows, 'tokens'), prompt + hosted);
        assert.ok(rows.every(({ tokens }) => Number.isInteger(tokens) && tokens >= 0));
      }),
      { seed: 14 },
    );
  });
});

describe("the expiry of OpenAI's cache", () => {
  function missAfter(afterSeconds, fields, laterFields = {}) {
    const opening = [user(words(4000))];
    const later = chatCall([...opening, assistant('Noted.'), user('And?')], 4020, 0, { ...fields, ...laterFields });
    const index = sessionOf([chatCall(opening, 4007, 0, fields), { ...later, afterSeconds }]);
    const { cause, reason } = cacheBreakOf(index, index.calls[1]);
    return /may have expired/.test(reason) ? `${cause}, possibly expired` : cause;
  }

  it('is only possible within a day, where that is the retention', () => {
    const causes = [60, 3600, 90_000].map((seconds) => missAfter(seconds, { model: 'gpt-5.5' }));
    assert.deepEqual(causes, ['unexplained', 'unexplained, possibly expired', 'expired']);
    assert.equal(missAfter(3600, { model: 'gpt-5' }, { prompt_cache_key: 'new' }), 'settings');
  });

  it('is probable after minutes where the cache is in memory', () => {
    assert.equal(missAfter(3600, { model: 'gpt-5', prompt_cache_retention: 'in_memory' }), 'expired');
  });

  it('is not suggested within the lifetime that was asked for', () => {
    assert.equal(missAfter(3600, { model: 'gpt-5.6', prompt_cache_options: { ttl: '12h' } }), 'unexplained');
  });
});
