import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { requestSettings } from '../../../src/agent/request-settings.ts';
import { excerpts } from '../../../src/agent/summarize.ts';

describe('the settings of a request', () => {
  for (const [api, model, expected] of [
    ['anthropic-messages', 'claude-haiku-5-5', { maxOutputTokens: 128_000, dropsStaleThinking: true }],
    ['anthropic-messages', 'claude-fable-5-1', { maxOutputTokens: 128_000, dropsStaleThinking: true }],
    ['anthropic-messages', 'claude-sonnet-5', { maxOutputTokens: 128_000 }],
    ['anthropic-messages', 'claude-haiku-4-5-20251001', { maxOutputTokens: 64_000 }],
    ['anthropic-messages', 'claude-opus-4-20250514', { maxOutputTokens: 32_000 }],
    ['anthropic-messages', 'claude-3-5-haiku-latest', { maxOutputTokens: 8192 }],
    ['anthropic-messages', 'qwen3', { maxOutputTokens: 16_384 }],
    ['openai-chat', 'gpt-5.5', {}],
    ['openai-chat', 'gpt-5.6-luna', { toolsWithoutReasoning: true }],
    ['openai-chat', 'gpt-5.6-chat-latest', {}],
    ['openai-chat', 'gpt-35-turbo', {}],
    ['openai-chat', 'openai/gpt-6-sol', {}],
    ['openai-responses', 'gpt-6-sol', {}],
    ['openai-chat', 'openrouter/anthropic/claude-opus-5.5', { asksForCache: true }],
  ] as const) {
    it(`are right for ${model} over ${api}`, () => {
      const { revision: _, ...settings } = requestSettings({ api, model });
      assert.deepEqual(settings, expected);
    });
  }
});

describe('excerpts', () => {
  const text = fc.tuple(fc.string({ unit: 'grapheme', maxLength: 20 }), fc.nat(100)).map(([unit, n]) => unit.repeat(n));
  const check = (test) =>
    fc.assert(fc.property(fc.array(text), fc.integer({ min: 10, max: 9000 }), test), { seed: 12 });

  it('keep to their size, and cut no character in two', () =>
    check((texts, maxChars) => {
      const joined = excerpts(texts, maxChars);
      return joined.length <= maxChars && joined.isWellFormed();
    }));

  it('are whole where all fits', () =>
    check((texts, spare) => excerpts(texts, texts.join('\n\n').length + spare) === texts.join('\n\n')));

  it('keep a short instruction among long results', () =>
    check((texts, spare) => {
      const all = texts.toSpliced(spare % (texts.length + 1), 0, 'Never use gate 47B.');
      return excerpts(all, all.length * 202 + spare).includes('Never use gate 47B.');
    }));
});
