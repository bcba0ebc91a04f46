import assert from 'node:assert/strict';
import { calcPrice } from '@pydantic/genai-prices';
import { chargeOf } from '../../../src/core/accounting/bill/cost.ts';
import { contextWindow, priceCall } from '../../../src/core/accounting/prices/prices.ts';
import { priceOverridesSchema } from '../../../src/core/log/price-overrides.ts';
import { URLS, usage } from '../../support/bodies.ts';
import { chatCall, sessionOf, user } from '../../support/wire-sessions.ts';

const at = Date.UTC(2026, 11, 1);
const usd = (model, counts, overrides = {}, more = {}) =>
  priceCall({ url: 'http://127.0.0.1:9/v1/responses', model, usage: counts, at, ...more }, overrides)?.usd ?? null;
const assertNear = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-12, `${actual} is not ${expected}`);

describe('a cost that OpenRouter states', () => {
  function costWith(stated, { model = 'gpt-4o', overrides = {} } = {}) {
    const call = chatCall([user('Hi')], 1000, 0, { model });
    Object.assign(call.response.usage, stated);
    const index = sessionOf([call], overrides);
    return chargeOf(index, index.calls[0].exchange).usd;
  }
  const stated = { cost: 0.5, is_byok: false };

  it('is the cost, even of a model with no known price', () => {
    assert.deepEqual([costWith(stated), costWith(stated, { model: 'imaginary' })], [0.5, 0.5]);
  });

  it("adds what the user's own key paid upstream", () => {
    assert.equal(costWith({ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 1 } }), 1.25);
  });

  it("yields to the user's own price, and is ignored where it is incomplete, absurd or another server's", () => {
    assertNear(costWith(stated, { overrides: { 'gpt-4o': { input: 1, output: 0 } } }), 0.001);
    for (const odd of [{ cost: 0, is_byok: true }, { ...stated, cost: -1 }, { cost: 7 }]) {
      assert.equal(costWith(odd), costWith({}));
    }
  });
});

describe('the price of a call', () => {
  it('does not add cached tokens to the input that holds them', () => {
    assertNear(usd('m', usage(1000, 10, { cacheRead: 800 }), { m: { input: 2, cacheRead: 0.2, output: 10 } }), 0.00066);
  });

  it('has a rate for each cache lifetime', () => {
    const overrides = { m: { input: 4, cacheWrite: 5, output: 0 } };
    assertNear(usd('m', usage(3000, 0, { cacheWrite: 3000 }), overrides, { cacheWriteLongTokens: 2000 }), 0.021);
  });

  it("agrees with the table's own arithmetic on both sides of a long-context tier", () => {
    for (const model of ['claude-sonnet-4-5-20250929', 'gemini-2.5-pro', 'gpt-5.6-sol']) {
      for (const input of [1000, 200_000, 200_001, 300_000]) {
        const counts = { input_tokens: input, output_tokens: 50, cache_read_tokens: 600, cache_write_tokens: 100 };
        const expected = calcPrice(counts, model, { timestamp: new Date(at) }).total_price;
        assertNear(usd(model, usage(input, 50, { cacheRead: 600, cacheWrite: 100 })), expected);
      }
    }
  });

  it('is unknown for an unknown or local model and without usage, and 0 only where free', () => {
    assert.equal(usd('gpt-5-imaginary', usage(10, 1)), null);
    assert.equal(usd('constructor', usage(10, 1)), null);
    assert.equal(usd('deepseek-chat', usage(10, 1), {}, { url: 'http://localhost:11434/v1/chat/completions' }), null);
    assert.equal(usd('gpt-4o', null), null);
    assert.equal(usd('some/model:free', usage(10, 1)), 0);
  });

  it('survives more cache than input', () => {
    const overrides = { m: { input: 2, cacheRead: 1, cacheWrite: 3, output: 0 } };
    assertNear(usd('m', usage(100, 0, { cacheRead: 90, cacheWrite: 90 }), overrides), 120e-6);
  });

  it("includes an advisor's passes, and follows the service tier", () => {
    const advisors = [{ model: 'big', usage: usage(10, 0) }];
    assertNear(
      usd('m', usage(10, 0), { m: { input: 1, output: 1 }, big: { input: 5, output: 5 } }, { advisors }),
      60e-6,
    );
    assertNear(
      usd('gpt-5.6-sol', usage(1000, 10), {}, { serviceTier: 'flex' }) * 2,
      usd('gpt-5.6-sol', usage(1000, 10)),
    );
  });

  it('keeps the listed discount when only the input price is overridden', () => {
    assertNear(usd('gpt-4o', usage(1000, 0, { cacheRead: 1000 }), { 'gpt-4o': { input: 10 } }), 0.005);
  });
});

describe("a model's window", () => {
  it('matches a dated id to its own entry and no other', () => {
    const overrides = { 'm-4': { window: 200_000 }, 'm-4.6': { window: 1e6 } };
    assert.equal(contextWindow('m-4-6-20300101', URLS.chat, overrides), 1e6);
    assert.equal(contextWindow('m-4-7-20300101', URLS.chat, overrides), null);
  });

  it('comes from the table otherwise', () => {
    assert.equal(contextWindow('gpt-4o-2024-08-06', URLS.chat, {}), 128_000);
    assert.equal(contextWindow('models/gemini-2.5-pro', URLS.gemini, {}), 1_048_576);
  });
});

describe('price overrides', () => {
  it('refuse a negative price and a misspelt field', () => {
    const accepts = (fields) => priceOverridesSchema.safeParse({ m: fields }).success;
    assert.deepEqual([{ input: 0 }, { input: -1 }, { inpt: 1 }].map(accepts), [true, false, false]);
  });
});
