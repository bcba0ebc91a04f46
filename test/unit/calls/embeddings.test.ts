import assert from 'node:assert/strict';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { findingsOf } from '../../../src/core/answers/findings/findings.ts';
import { formatCost } from '../../../src/core/text/format.ts';
import { usage } from '../../support/bodies.ts';
import { apiOf, bedrock, GOOGLE, OLLAMA, readCall, VERTEX } from '../../support/more-apis.ts';
import { ask, assistant, chatCall, sessionOf, user, words } from '../../support/wire-sessions.ts';

const OPENAI = 'https://api.openai.com/v1/embeddings';
const DATA = { data: [{ embedding: [0.1] }] };
const content = (text) => ({ content: { parts: [{ text }] } });
const predicted = (count) => ({ embeddings: { values: [0.1], statistics: { token_count: count } } });
const embedding = (input, tokens) => ({
  url: OPENAI,
  request: { model: 'text-embedding-3-small', input },
  response: { ...DATA, ...(tokens && { usage: { prompt_tokens: tokens } }) },
});

describe('embeddings', () => {
  for (const [name, url, request, response, tokens] of [
    ['OpenAI', OPENAI, { model: 'm', input: ['a', 'b'] }, { ...DATA, usage: { prompt_tokens: 4, total_tokens: 4 } }, 4],
    [
      'Azure',
      'https://x.test/openai/deployments/m/embeddings',
      { input: 'a\nb' },
      { ...DATA, usage: { prompt_tokens: 4 } },
      4,
    ],
    [
      'Voyage',
      'https://x.test/v1/embeddings',
      { model: 'm', input: ['a', 'b'] },
      { ...DATA, usage: { total_tokens: 4 } },
      4,
    ],
    ['a server that says zero', OPENAI, { model: 'm', input: ['a', 'b'] }, { ...DATA, usage: { prompt_tokens: 0 } }],
    [
      'Gemini',
      `${GOOGLE}/models/m:embedContent`,
      { model: 'models/m', ...content('a\nb') },
      { embedding: { values: [0.1] } },
    ],
    [
      'a Gemini batch',
      `${GOOGLE}/models/m:batchEmbedContents`,
      { requests: ['a', 'b'].map(content) },
      { embeddings: [{}], usageMetadata: { promptTokenCount: 4 } },
      4,
    ],
    [
      'Vertex',
      `${VERTEX}/google/models/text-embedding-m:predict`,
      { instances: [{ title: 'a', content: 'b' }] },
      { predictions: [predicted(1), predicted(3)] },
      4,
    ],
    [
      'Titan',
      bedrock('invoke', 'amazon.titan-embed-m'),
      { inputText: 'a\nb' },
      { embedding: [0.1], inputTextTokenCount: 4 },
      4,
    ],
    [
      'Titan in binary',
      bedrock('invoke', 'amazon.titan-embed-m'),
      { inputText: 'a\nb' },
      { embeddingsByType: { binary: [1] }, inputTextTokenCount: 4 },
      4,
    ],
    ['Ollama', `${OLLAMA}/embed`, { model: 'm', input: ['a', 'b'] }, { embeddings: [[0.1]], prompt_eval_count: 4 }, 4],
    ['an older Ollama', `${OLLAMA}/embeddings`, { model: 'm', prompt: 'a\nb' }, { embedding: [0.1] }],
  ] as const) {
    it(`are read from ${name}`, () => {
      const { request: sent, answer } = readCall(url, request, response);
      assert.match(sent.model, /(^|-)m$/);
      assert.deepEqual([sent.api, sent.messages[0].parts], ['embeddings', [{ type: 'text', text: 'a\nb' }]]);
      assert.deepEqual([answer.usage, answer.finish, answer.problems], [tokens ? usage(tokens, 0) : null, 'stop', []]);
    });
  }

  it('are not another model’s predictions, or a web app’s route', () => {
    for (const [url, body] of [
      [`${VERTEX}/google/models/imagen-4.0-generate-001:predict`, { instances: [] }],
      [bedrock('invoke', 'cohere.embed-english-v3'), { texts: ['a'] }],
      [bedrock('invoke', 'amazon.titan-embed-image-v1'), { inputImage: 'AAAA' }],
      ['https://app.test/api/embed', { url: 'https://video.test/1' }],
    ]) {
      assert.equal(apiOf(url, body), undefined, url);
    }
  });

  it('are one row, with no framing, and token ids count as themselves', () => {
    const index = sessionOf([
      embedding([words(5), words(5)], 10),
      embedding([
        [1, 2, 3],
        [4, 5],
      ]),
      embedding(words(7)),
    ]);
    assert.deepEqual(
      index.calls.map((call) => rowsOf(index, call).map(({ label, tokens }) => [label, tokens])),
      [[['embedded text', 10]], [['embedded text', 5]], [['embedded text', 7]]],
    );
  });

  it('can cost too little to show, also in a partial sum', () => {
    const shown = [false, true].map((partial) => formatCost({ usd: 8e-8, partial }));
    assert.deepEqual(shown, ['<$0.000001', '> $0']);
  });

  it('stay out of the conversation, its chart, its gauge and the findings', () => {
    const batch = embedding([words(4000), words(4000)], 8000);
    const [first, second] = [chatCall([user('Hi')], 8), chatCall([user('Hi'), assistant('Noted.'), user('So')], 20)];
    const index = sessionOf([batch, first, batch, second, batch]);
    assert.deepEqual(
      index.calls.map(({ lane, previous }) => [lane, previous?.number]),
      [
        ['embeddings', undefined],
        ['main', undefined],
        ['embeddings', undefined],
        ['main', 2],
        ['embeddings', undefined],
      ],
    );
    const drawn = (params) => ask(index, 'context.chart', params).bars.map(({ number }) => number);
    assert.deepEqual(
      [drawn({}), drawn({ lane: 'embeddings' }), ask(index, 'context.gauge').number],
      [[2, 4], [1, 3, 5], 4],
    );
    assert.equal(ask(index, 'context.call').number, 4);
    assert.deepEqual(findingsOf(index).findings, []);
  });
});
