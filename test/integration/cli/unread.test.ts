import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callCli } from '../../support/cli-in-process.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { example } from '../../support/doc-examples.ts';
import { tempDir } from '../../support/home.ts';
import { chatAnswer, chatRequest, frame, user } from '../../support/wire-log.ts';
import { total } from '../../support/wire-sessions.ts';

const inspect = async (file) => JSON.parse((await callCli(['inspect', file, '--json'])).stdout);
const rounded = (usd) => Number(usd.toFixed(12));

function entry(
  path,
  answer,
  request = { ...chatRequest([user('Hello')], 'gpt-4o'), stream: typeof answer === 'string' },
) {
  const text = typeof answer === 'string' ? answer : JSON.stringify(answer);
  return {
    startedDateTime: '2026-12-01T10:00:00Z',
    request: { method: 'POST', url: `https://api.openai.com${path}`, postData: { text: JSON.stringify(request) } },
    response: { status: 200, content: { text } },
  };
}

function harOf(...entries) {
  const file = join(tempDir(), 'run.har');
  writeFileSync(file, JSON.stringify({ log: { entries } }));
  return file;
}

const CHAT = '/v1/chat/completions';
const said = frame({ choices: [{ delta: { content: 'Once upon' } }] });
/** $0.0035 */
const paid = entry(CHAT, chatAnswer({ model: 'gpt-4o', input: 1000, output: 100 }));
const speech = entry('/v1/audio/speech', 'ID3');
const unpriced = entry(CHAT, chatAnswer({ model: 'mystery', input: 50, cached: 20 }));
const noUsage = entry(CHAT, said + frame({ choices: [{ finish_reason: 'stop' }] }));

describe('the totals of inspect', () => {
  it('sum the calls, add images to the cost, and count what has no price', async () => {
    const image = entry(
      '/v1/images/generations',
      { usage: { input_tokens: 0, output_tokens: 1000 } },
      { model: 'gpt-image-1' },
    );
    const { totals, unread } = await inspect(harOf(paid, unpriced, image));
    const expected = { calls: 2, input: 1050, cacheRead: 20, cacheWrite: 0, output: 100, cost: 0.0435, unpriced: 1 };
    assert.deepEqual([{ ...totals, cost: rounded(totals.cost) }, unread], [expected, []]);
  });

  it('come with what is unread, in JSON and in words', async () => {
    const file = harOf(paid, speech, speech);
    const unread = [{ endpoint: 'api.openai.com/v1/audio/speech', count: 2, reason: 'unsupported' }];
    assert.deepEqual((await inspect(file)).unread, unread);
    const { stdout } = await callCli(['inspect', file]);
    assert.match(stdout, /\$0\.00350 \(partial: 2 unread\)\.\nNot counted: 2 billed requests .*audio\/speech/);
    assert.match((await callCli(['inspect', harOf(speech)])).stdout, /^Not counted: 1 billed request/);
  });

  it('are as the manual shows them', async () => {
    const rerank = entry('/v2/rerank', {});
    rerank.request.url = 'https://api.cohere.com/v2/rerank';
    const call = entry(CHAT, chatAnswer({ model: 'gpt-4o', input: 128, output: 20 }));
    const { totals, unread } = await inspect(harOf(call, rerank));
    const shown = JSON.parse(example('reference/accounting.md', '"unread"'));
    assert.deepEqual({ totals: { ...totals, cost: rounded(totals.cost) }, unread }, shown);
  });

  it('give the estimate of a stream with no usage, and the way to its count', async () => {
    assert.match((await callCli(['inspect', harOf(noUsage)])).stdout, /estimated at \d+ tokens.*include_usage/);
  });
});

describe('check, where something is unread', () => {
  const codeOf = async (...args) => (await callCli(['check', ...args])).code;

  for (const [what, unread] of Object.entries({ request: speech, entry: { request: 7 }, stream: entry(CHAT, said) })) {
    it(`fails on such a ${what} under any limit, unless it is allowed`, async () => {
      const file = harOf(paid, unread);
      const { code, stdout } = await callCli(['check', file, '--max-input', '9999']);
      assert.equal(code, 1);
      assert.match(stdout, /^ok .*\nFAIL {2}not counted: .*--allow-unread/);
      assert.equal(await codeOf(file, '--max-cost', '1'), 1);
      assert.equal(await codeOf(file, '--max-cost', '1', '--allow-unread'), 0);
      assert.equal(await codeOf(file, '--max-cost', '0.001', '--allow-unread'), 1);
    });
  }

  it('fails on a file that holds nothing else', async () => {
    assert.equal(await codeOf(harOf(speech), '--max-cost', '1'), 1);
  });

  it('can be allowed a call with no usage, but never a model with no price', async () => {
    const refused = await callCli(['check', harOf(paid, noUsage), '--max-cost', '1']);
    assert.deepEqual([refused.code, /include_usage/.test(refused.stdout)], [1, true]);
    assert.equal(await codeOf(harOf(paid, noUsage), '--max-cost', '1', '--allow-unread'), 0);
    assert.equal(await codeOf(harOf(paid, unpriced), '--max-cost', '1', '--allow-unread'), 1);
  });
});

describe('a batch of embeddings', () => {
  it("counts in the total input, but is not held to one call's limit or shown as the largest", async () => {
    const model = 'text-embedding-3-small';
    const batch = entry('/v1/embeddings', { data: [], usage: { prompt_tokens: 50_000 } }, { model, input: ['a'] });
    const file = harOf(batch, paid);
    const { stdout } = await callCli(['check', file, '--max-input', '2000', '--max-call-input', '2000']);
    assert.match(stdout, /^FAIL {2}input of 51,000 .*\nok {4}largest input, 1,000 /);
    assert.match((await callCli(['inspect', file])).stdout, /\$0\.00450\.\n[^]*\nThe largest request, call 2/);
  });
});

/** What the entries' `why` says of their rows. */
const ROWS = {
  'pdf-tokens-called-reasoning.har'(calls) {
    const others = calls.map(({ rows }) =>
      total(
        rows.filter(({ label }) => label !== 'user: file'),
        'tokens',
      ),
    );
    assert.deepEqual(others, [60, 144]);
  },
  'item-reference.har'(calls) {
    for (const { rows } of calls.slice(1)) {
      assert.ok(!rows.some(({ label }) => /item_reference|(sealed|stored) items/.test(label)));
      assert.ok(rows.some(({ label, tokens }) => label === 'assistant' && tokens > 300));
      assert.ok(rows.every(({ kind, label }) => kind !== 'unseen' || label === 'replayed reasoning'));
    }
  },
};

describeCorpus('cases', 'the reports of known cases', (dir) => {
  const reports = JSON.parse(readFileSync(join(dir, 'expected-reports.json'), 'utf8'));
  for (const [name, expected] of Object.entries(reports)) {
    it(`agree on ${name}`, async () => {
      const { calls, totals } = await inspect(join(dir, name));
      const found = calls.map(({ api, usage: { reasoning: _reasoning, ...usage }, cost, toolCalls }, at) => {
        const all = { api, usage, cost: cost && rounded(cost), toolNames: toolCalls.map((tool) => tool.name) };
        return Object.fromEntries(Object.keys(expected.calls[at] ?? all).map((field) => [field, all[field]]));
      });
      assert.deepEqual(found, expected.calls);
      for (const { rows, usage } of calls) assert.equal(total(rows, 'tokens'), usage.input);
      assert.equal(rounded(totals.cost), rounded(total(calls, 'cost')));
      ROWS[name]?.(calls);
    });
  }

  it('fail a check on unread spending', async () => {
    const check = async (...flags) => (await callCli(['check', join(dir, 'unread-spend.har'), ...flags])).code;
    assert.deepEqual(
      [await check(), await check('--max-cost', '1'), await check('--max-cost', '1', '--allow-unread')],
      [1, 1, 0],
    );
  });
});
