import assert from 'node:assert/strict';
import { cacheBreakOf } from '../../../src/core/accounting/cache/cache-break.ts';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { URLS } from '../../support/bodies.ts';
import { assistant, chatCall, sessionOf, system, tool, user, words } from '../../support/wire-sessions.ts';

const PRICES = { 'gpt-4o': { input: 2, cacheRead: 0.2, output: 10 } };
const RULES = words(3000);
const OPENING = [system(RULES), user(words(1000, 'river'))];
const MORE = [assistant('Noted.'), user('Go on')];
const first = chatCall(OPENING, 4011);
const next = (cached, fields) => chatCall([...OPENING, ...MORE], 4024, cached, fields);

/** The last call's cache break, with the label of the row that it names. */
function missOf(...calls) {
  const index = sessionOf(calls, PRICES);
  const miss = cacheBreakOf(index, index.calls.at(-1));
  return miss && { ...miss, label: rowsOf(index, index.calls.at(-1))[miss.row].label };
}

function assertMiss(miss, cause, label, reason) {
  assert.deepEqual([miss?.cause, miss.label], [cause, label]);
  assert.match(miss.reason, reason);
}

describe("a miss of OpenAI's cache", () => {
  it('is not reported for a first call, a hit, or a hit rounded down to a step', () => {
    assert.deepEqual([missOf(first), missOf(first, next(4008)), missOf(first, next(3968))], [null, null, null]);
  });

  it('is not claimed where the server gave no cached count', () => {
    const edited = () => chatCall([system(`Be brief.${RULES}`), OPENING[1], ...MORE], 4027);
    const silent = edited();
    delete silent.response.usage.prompt_tokens_details;
    assert.equal(missOf(first, edited()).cause, 'changed');
    assert.equal(missOf(first, silent), null);
  });

  it('names a timestamp, its characters and its cost, within one conversation', () => {
    const at = (time) => [system(`Now: 2030-01-01 ${time}.${RULES}`), OPENING[1]];
    const calls = [chatCall(at('10:41'), 4025), chatCall([...at('10:42'), ...MORE], 4038)];
    const miss = missOf(...calls);
    assertMiss(miss, 'changed', 'instructions', /character 20: .*10:41.*10:42.*timestamp/);
    assert.match(miss.reason, /: "Now: [^"]+…" became "Now: [^"]+…"/, 'only the end that was cut has an ellipsis');
    assert.deepEqual([miss.difference.before[0], miss.difference.after[0]], ['1', '2']);
    assert.ok(Math.abs(miss.lostTokens - 4022) < 5);
    assert.ok(Math.abs(miss.lostUsd - miss.lostTokens * 1.8e-6) < 1e-12);
    assert.equal(sessionOf(calls).lanes.size, 1);
  });

  it('names a clock in the prompt of separate questions, and is quiet about unrelated ones', () => {
    const ask = (prompt, question, cached) => chatCall([system(prompt), user(question)], 3020, cached);
    assertMiss(
      missOf(ask(`10:41${RULES}`, 'One?'), ask(`10:42${RULES}`, 'Two?')),
      'changed',
      'instructions',
      /timestamp/,
    );
    assert.equal(missOf(ask(RULES, 'One?'), ask(RULES, 'Two?', 2944)), null);
    assert.equal(missOf(ask(RULES, 'One?'), ask(words(3000, 'stone'), 'Two?')), null);
  });

  it('names a reordered, added or removed tool', () => {
    const withTools = (...names) => ({ tools: names.map(tool) });
    const before = chatCall(OPENING, 4140, 0, withTools('ls', 'cat'));
    assertMiss(missOf(before, next(0, withTools('cat', 'ls'))), 'changed', 'cat', /tools were reordered/);
    assertMiss(missOf(before, next(0, withTools('ls', 'rm', 'cat'))), 'changed', 'rm', /"rm" was inserted/);
    assertMiss(missOf(before, next(0, withTools('cat'))), 'changed', 'cat', /"ls" was removed/);
    assert.equal(missOf(before, next(3968, withTools('ls', 'cat'))), null);
  });

  it('names an edited message, and is quiet when only the last one is replaced', () => {
    const edited = [OPENING[0], user(`Edited${OPENING[1].content}`), ...MORE];
    const miss = missOf(first, chatCall(edited, 4025, 2944));
    assertMiss(miss, 'changed', 'user', /character 0/);
    assert.doesNotMatch(miss.reason, /timestamp/);
    assert.equal(missOf(next(0), chatCall([...OPENING, MORE[0], user('Stop')], 4023, 3968)), null);
  });

  it('names a summary', () => {
    const compacted = [OPENING[0], user('Here is a summary of the conversation to date: none.'), OPENING[1]];
    const main = (call) => ({ ...call, labels: { lane: 'main' } });
    const before = chatCall([OPENING[0], user('Old'), OPENING[1]], 4016);
    assertMiss(missOf(main(before), main(chatCall(compacted, 4027, 2944))), 'changed', 'summary', /summary replaced/);
  });

  it('names another model or setting, but not one that the cache ignores', () => {
    assertMiss(missOf(first, next(0, { model: 'gpt-4.1' })), 'model', 'instructions', /gpt-4o to gpt-4.1/);
    assertMiss(missOf(first, next(0, { prompt_cache_key: 'b' })), 'settings', 'instructions', /prompt_cache_key/);
    assertMiss(missOf(first, next(0, { temperature: 0 })), 'unexplained', 'instructions', /cannot explain/);
    assert.equal(missOf(first, next(3968, { prompt_cache_key: 'b' })), null);
  });

  it('says that a short prefix lost nothing', () => {
    const miss = missOf(chatCall([user(words(500))], 507), chatCall([user(words(500)), ...MORE], 520));
    assertMiss(miss, 'too-short', 'user', /minimum is 1024/);
    assert.deepEqual([miss.lostTokens, miss.lostUsd], [0, 0]);
  });

  it('blames time only when the entry was due to expire and was missed', () => {
    const later = (call) => ({ ...call, afterSeconds: 3600 });
    assertMiss(missOf(first, later(next(0))), 'expired', 'instructions', /probably expired: 60 minutes/);
    assert.equal(missOf(first, later(next(3968))), null);
    const kept = { prompt_cache_retention: '24h' };
    assert.equal(missOf(chatCall(OPENING, 4011, 0, kept), later(next(0, kept))).cause, 'unexplained');
  });

  it("names the last turn's reasoning when the hit stops there", () => {
    const turn = [...OPENING, { ...assistant(words(2000, 'stone')), reasoning_content: 'Hm' }];
    assertMiss(
      missOf(chatCall(turn, 6016), chatCall([...turn, user('Next')], 6020, 3968)),
      'changed',
      'reasoning',
      /dropped/,
    );
  });

  it('compares with the last billed call, past a refused attempt', () => {
    const refused = { request: next(0).request, status: 429, response: { error: { message: 'Slow down' } } };
    assert.equal(missOf(first, refused), null);
    assert.equal(missOf(first, refused, next(0)).previousSeq, 1);
  });

  it('is not reported of a server that shows no sign of a cache', () => {
    assert.equal(missOf(chatCall(OPENING, 4011, 0, { model: 'llama3' }), next(0, { model: 'llama3' })), null);
  });
});

describe("a miss of Anthropic's cache", () => {
  const marked = (text, ttl) => [{ type: 'text', text, cache_control: { type: 'ephemeral', ttl } }];
  const claude = (fields, fresh, read, written) => ({
    url: URLS.anthropic,
    request: { model: 'claude-sonnet-4-5', system: RULES, ...fields },
    response: { usage: { input_tokens: fresh, cache_read_input_tokens: read, cache_creation_input_tokens: written } },
  });
  const question = words(2000, 'river');
  const grown = [user(question), ...MORE];

  it('is unmarked without cache_control, and quiet with a breakpoint that moves', () => {
    const bare = missOf(claude({ messages: [user(question)] }, 5611, 0, 0), claude({ messages: grown }, 5625, 0, 0));
    assertMiss(bare, 'unmarked', 'instructions', /cache_control/);
    const moved = [user(question), MORE[0], user(marked('Go on'))];
    assert.equal(
      missOf(claude({ messages: [user(marked(question))] }, 3, 0, 5608), claude({ messages: moved }, 3, 5608, 14)),
      null,
    );
  });

  it('is unmarked for the history behind the only breakpoint', () => {
    const prompt = { system: marked(RULES) };
    const miss = missOf(
      claude({ ...prompt, messages: [user(question)] }, 2047, 0, 3130),
      claude({ ...prompt, messages: grown }, 2061, 3130, 0),
    );
    assertMiss(miss, 'unmarked', 'user', /20\d\d repeated tokens/);
  });

  it('names a breakpoint too far from the last', () => {
    const auto = { cache_control: { type: 'ephemeral' } };
    const many = [user(question), ...Array.from({ length: 12 }, () => MORE).flat()];
    const miss = missOf(
      claude({ ...auto, messages: [user(question)] }, 3, 0, 5608),
      claude({ ...auto, messages: many }, 3, 0, 5780),
    );
    assertMiss(miss, 'unmarked', 'instructions', /24 blocks/);
  });

  it('expires by the lifetime asked for, and costs the write again', () => {
    const twice = (ttl) => {
      const call = claude({ messages: [user(marked(question, ttl))] }, 3, 0, 5608);
      return missOf(call, { ...call, afterSeconds: 600 });
    };
    assertMiss(twice('5m'), 'expired', 'instructions', /about 5 minutes/);
    assert.ok(Math.abs(twice('5m').lostUsd - 5608 * (3.75 - 0.3) * 1e-6) < 1e-5);
    assert.equal(twice('1h').cause, 'unexplained');
  });
});
