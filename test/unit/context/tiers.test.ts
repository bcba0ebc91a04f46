import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { chargesOf, unpricedModels } from '../../../src/core/accounting/bill/cost.ts';
import { contextWindow, priceCall } from '../../../src/core/accounting/prices/prices.ts';
import { URLS, usage } from '../../support/bodies.ts';
import { chatCall, sessionOf, user } from '../../support/wire-sessions.ts';

const DECEMBER = Date.UTC(2026, 11, 1);
const GATEWAY = 'http://gateway.test:4000';

/** In USD per million, so that a figure reads as tokens times listed prices. */
function millionths(model, counts, more = {}, overrides = {}) {
  const price = priceCall({ url: URLS.chat, model, usage: counts, at: DECEMBER, ...more }, overrides);
  return price && Number((price.usd * 1e6).toFixed(6));
}

const costOf = (call) => Number((chargesOf(sessionOf([call]))[0].usd * 1e6).toFixed(6));

function geminiCall(model, usageMetadata) {
  const candidates = [{ content: { parts: [{ text: 'Done.' }] }, finishReason: 'STOP' }];
  return {
    url: `${GATEWAY}/v1beta/models/${model}:generateContent`,
    request: { contents: 'Hi' },
    response: { candidates, usageMetadata: { promptTokenCount: 1000, candidatesTokenCount: 100, ...usageMetadata } },
  };
}

describe('service tiers', () => {
  const counts = usage(1000, 100, { cacheRead: 400 });

  it("take OpenAI's listed prices", () => {
    const costs = ['default', 'flex', 'priority', 'fast'].map((serviceTier) =>
      millionths('gpt-5', counts, { serviceTier }),
    );
    assert.deepEqual(costs, [1800, 900, 3600, 3600]);
  });

  it('keep their ratio to the price of the day, before the table knew them', () => {
    // Its input cost $5 until August 2026, and $4 when the tiers were first listed.
    const july = { at: Date.UTC(2026, 6, 1), serviceTier: 'flex' };
    assert.equal(millionths('gpt-5.6-sol', usage(1000, 100), july), 1000 * 2.5 + 100 * 15);
  });

  it('halve the cost under flex at any date and size', async () => {
    const calls = fc.tuple(
      fc.integer({ min: Date.UTC(2025, 0), max: Date.UTC(2028, 0) }),
      fc.nat(600_000),
      fc.nat(9000),
    );
    await fc.assert(
      fc.property(calls, ([at, input, output]) => {
        const cost = (serviceTier) => millionths('gpt-5.6-sol', usage(input, output), { at, serviceTier });
        assert.ok(Math.abs(cost('flex') * 2 - cost('default')) < 1e-5);
      }),
      { seed: 14, numRuns: 40 },
    );
  });

  it('have an unknown cost where they are not listed, until the user gives a price', () => {
    for (const [model, serviceTier] of [
      ['gpt-6-astra', 'ultrafast'],
      ['gpt-5', 'scale'],
      ['gpt-4o', 'flex'],
      ['gemini-2.5-pro', 'priority'],
    ]) {
      assert.equal(millionths(model, counts, { serviceTier }), null, serviceTier);
      assert.equal(millionths(model, counts, { serviceTier }, { [model]: { input: 1, output: 2 } }), 1200);
    }
    const call = chatCall([user('Hi')], 10);
    call.response.service_tier = 'ultrafast';
    assert.deepEqual(unpricedModels(chargesOf(sessionOf([call]))), ['gpt-4o in the ultrafast tier']);
  });

  it("are read under Gemini's name, Vertex's, and Vertex's number", () => {
    const cost = (fields) => costOf(geminiCall('gemini-3.7-flash', fields));
    const standard = 1000 * 0.75 + 100 * 3.75;
    const tiers = [
      { serviceTier: 'standard' },
      { trafficType: 'ON_DEMAND' },
      { trafficType: 1 },
      { service_tier: 'flex' },
    ];
    assert.deepEqual(tiers.map(cost), [standard, standard, standard, standard / 2]);
    assert.deepEqual([{ trafficType: 'ON_DEMAND_PRIORITY' }, { trafficType: 4 }].map(cost), [2025, standard / 2]);
    const reserved = geminiCall('gemini-3.7-flash', { trafficType: 'PROVISIONED_THROUGHPUT' });
    assert.equal(chargesOf(sessionOf([reserved]))[0].usd, null);
  });
});

describe('tokens that are not plain text', () => {
  it('take the rate of image output', () => {
    const candidatesTokensDetails = [{ modality: 'IMAGE', tokenCount: 90 }];
    assert.equal(costOf(geminiCall('gemini-2.5-flash-image', { candidatesTokensDetails })), 300 + 90 * 30 + 10 * 2.5);
  });

  it('take the rates of audio, fresh and cached', () => {
    const call = geminiCall('gemini-2.5-flash', {
      promptTokensDetails: [{ modality: 'AUDIO', tokenCount: 800 }],
      cachedContentTokenCount: 500,
      cacheTokensDetails: [{ modality: 'AUDIO', tokenCount: 500 }],
    });
    assert.equal(costOf(call), 200 * 0.3 + 300 * 1 + 500 * 0.1 + 100 * 2.5);
  });

  it("cost 2.5 times input when written to OpenAI's cache for 12 hours", () => {
    const call = chatCall([user('Hi')], 3000, 0, { model: 'gpt-5.6-sol' });
    const details = { cache_write_tokens: 3000, cache_write_tokens_details: { ttl_12h_tokens: 2000 } };
    call.response.usage = { prompt_tokens: 3000, completion_tokens: 0, prompt_tokens_details: details };
    assert.equal(costOf(call), 1000 * 5 + 2000 * 10);
  });
});

describe('the provider that a path names', () => {
  const SONNET = 'anthropic.claude-sonnet-4-5-20250929-v1:0';
  const onBedrock = (id, host = GATEWAY, more = {}, overrides = {}) => {
    const url = `${host}/model/${encodeURIComponent(id)}/invoke-with-response-stream`;
    return millionths('claude-sonnet-4-5-20250929', more.usage ?? usage(1000, 0), { url, ...more }, overrides);
  };

  it("prices Bedrock by the path's id, on any host", () => {
    for (const host of ['https://bedrock-runtime.us-east-1.amazonaws.com', GATEWAY]) {
      const arn = (kind, id) => `arn:aws:bedrock:us-east-1:123456789012:${kind}/${id}`;
      const ids = [`global.${SONNET}`, `us.${SONNET}`, SONNET, arn('inference-profile', `eu.${SONNET}`)];
      const costs = [...ids, arn('application-inference-profile', 'a1b2c3')].map((id) => onBedrock(id, host));
      assert.deepEqual(costs, [3000, 3300, 3300, 3300, null]);
    }
  });

  it("has Bedrock's rate for an hour of cache, and takes the user's price under the path's id", () => {
    const written = { usage: usage(1000, 0, { cacheWrite: 1000 }), cacheWriteLongTokens: 1000 };
    assert.equal(onBedrock(`us.${SONNET}`, GATEWAY, written), 6600);
    assert.equal(onBedrock(`us.${SONNET}`, GATEWAY, {}, { [`us.${SONNET}`]: { input: 1, output: 1 } }), 1000);
  });

  it("prices a call to Bedrock's router by the model that it chose", () => {
    const arn = 'arn:aws:bedrock:us-east-1:123456789012';
    const url = `${GATEWAY}/model/${encodeURIComponent(`${arn}:default-prompt-router/anthropic.claude:1`)}/converse`;
    assert.equal(millionths(`${arn}:inference-profile/us.${SONNET}`, usage(1000, 0), { url }), 3300);
  });

  it('prices Claude on Vertex', () => {
    const model = 'claude-haiku-4-5@20251001';
    const url = `${GATEWAY}/v1/projects/p/locations/us-east5/publishers/anthropic/models/${model}:rawPredict`;
    assert.equal(millionths(model, usage(1000, 100), { url }), 1500);
  });

  it("never prices a model on Ollama's own API by its name", () => {
    const cost = (path) => millionths('deepseek-r1:8b', usage(1000, 100), { url: GATEWAY + path });
    assert.ok(cost('/v1/chat/completions') > 0);
    assert.deepEqual(['/api/chat', '/ollama/api/generate', '/api/embed'].map(cost), [null, null, null]);
    assert.equal(contextWindow('deepseek-r1:8b', `${GATEWAY}/api/chat`, {}), null);
  });

  it('prices an embedding, which has no output price, behind a gateway too', () => {
    const cost = (model, url) => millionths(model, usage(1000, 0), { url });
    assert.equal(cost('text-embedding-3-small', 'https://api.openai.com/v1/embeddings'), 20);
    assert.equal(cost('text-embedding-3-small', `${GATEWAY}/v1/embeddings`), 20);
    assert.equal(cost('text-embedding-ada-002-v2', `${GATEWAY}/v1/embeddings`), 100);
    assert.equal(cost('', `${GATEWAY}/model/amazon.titan-embed-text-v2%3A0/invoke`), 20);
    assert.equal(cost('text-embedding-004', `${GATEWAY}/v1beta/models/text-embedding-004:embedContent`), null);
    assert.equal(millionths('text-embedding-3-small', usage(1000, 5)), null);
  });
});

describe('a cost that xAI states', () => {
  it('beats the table, for a call and for an image that has no token counts', () => {
    const call = chatCall([user('Hi')], 1000, 0, { model: 'grok-4.3' });
    call.response.usage.cost_in_usd_ticks = 37_756_000;
    const response = { usage: { cost_in_usd_ticks: 200_000_000 } };
    const image = { url: 'https://api.x.ai/v1/images/generations', request: { model: 'grok-imagine' }, response };
    assert.deepEqual([call, image].map(costOf), [3775.6, 20_000]);
  });
});

describe("a dated model's window", () => {
  it('is that of its own version', () => {
    const windows = { 'm-4': { window: 200_000 }, 'm-4.6': { window: 1_000_000 } };
    assert.equal(contextWindow('m-4-6-20300101', GATEWAY, windows), 1_000_000);
  });
});
