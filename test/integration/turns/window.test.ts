import assert from 'node:assert/strict';
import { LEAN_PARTS } from '../../../src/core/text/lean.ts';
import { gaugeOf } from '../../../src/core/views/context/chart.ts';
import { call, closeRigs, startRig, write } from '../../support/session-rig.ts';

const MODEL = 'small';
const LLAMA_OVERFLOW = 'request (5210 tokens) exceeds the available context size (4096 tokens), try increasing it';
const PAGE = 'The tide came in over the flats, and the boats rose with it. '.repeat(30);

/** Ollama lists a model only once it has loaded it. */
function ollama(tokens) {
  let isLoaded = false;
  return {
    '/api/show': () => ({ model_info: { 'llama.context_length': 131_072 } }),
    '/api/generate': () => ({ done: (isLoaded = true) }),
    '/api/ps': () => ({ models: isLoaded ? [{ name: `${MODEL}:latest`, context_length: tokens }] : [] }),
  };
}

const listing = (path, fields) => ({
  [path]: () => ({
    data: [
      { id: 'other', context_length: 9 },
      { id: MODEL, ...fields },
    ],
  }),
});
const llama = (n_ctx) => ({ '/props': () => ({ default_generation_settings: { n_ctx } }) });

const SERVERS = {
  'llama.cpp': [llama, /--ctx-size, such as 16384/],
  Ollama: [ollama, /OLLAMA_CONTEXT_LENGTH, such as 16384/],
  'LM Studio': [
    (tokens) => listing('/api/v0/models', { loaded_context_length: tokens, max_context_length: 1e6 }),
    /LM Studio/,
  ],
  vLLM: [(tokens) => listing('/v1/models', { max_model_len: tokens }), /--max-model-len/],
  OpenRouter: [
    (tokens) => listing('/v1/models', { context_length: 1e6, top_provider: { context_length: tokens } }),
    /larger window/,
  ],
  'another list': [(tokens) => listing('/v1/models', { context_length: tokens }), /larger window/],
};

const OVERFLOWS = [
  LLAMA_OVERFLOW,
  'the input length exceeds the context length',
  'prompt too long; exceeded max context length by 12 tokens',
  'The number of tokens to keep from the initial prompt is greater than the context length',
  "This model's maximum context length is 4096 tokens. However, you requested 5210 tokens",
  'The input token count (5210) exceeds the maximum number of tokens allowed (4096).',
];

function startOn(server, { script = () => 'Done.', config = { parts: LEAN_PARTS }, api = 'openai-chat' } = {}) {
  return startRig({ script, server, config, connection: { api, model: MODEL } });
}

const failureOf = (rig) => rig.events('turn.ended').at(-1).failure.message;
const refusals = (rig) => rig.events('http.response').filter(({ status }) => status !== 200).length;
const summaries = (rig) => rig.model.requests.filter(({ view, usage }) => usage && view.tools.length === 0).length;

async function fill(rig, turns) {
  for (let turn = 1; turn <= turns; turn++) await rig.send(`Page ${turn}. ${PAGE}`);
  assert.deepEqual(rig.outcomes(), Array(turns).fill('done'));
}

describe('a small window', () => {
  afterEach(closeRigs);

  for (const [name, [routesFor, advice]] of Object.entries(SERVERS)) {
    it(`is read from ${name}, said before anything is sent, and fits the lean harness`, async () => {
      const rig = await startOn({ routes: routesFor(4096) }, { config: {} });
      await rig.send('Hi.');
      assert.deepEqual([rig.outcomes(), rig.model.requests], [['window'], []]);
      assert.match(failureOf(rig), /window of small is 4,096 tokens.*was not sent.*lean/);
      assert.match(failureOf(rig), advice);

      await rig.act('session.configure', { config: { parts: LEAN_PARTS } });
      await rig.send('Hi.');
      assert.deepEqual([rig.outcomes(), gaugeOf(rig.index()).window], [['window', 'done'], 4096]);
      assert.ok(rig.model.requests[0].usage.input < 4096 * 0.6);
    });
  }

  it('is asked for again, so that a retry finds a server that was started with a larger one', async () => {
    let tokens = 4096;
    const rig = await startOn({ routes: { '/props': () => llama(tokens)['/props']() } }, { config: {} });
    await rig.send('Hi.');
    tokens = 16_384;
    await rig.settle('turn.resume');
    assert.deepEqual([rig.outcomes(), gaugeOf(rig.index()).window], [['window', 'done'], 16_384]);
  });

  it('is unknown where the server says 0, and is the user’s own figure where there is one', async () => {
    const rig = await startOn({ routes: llama(0) }, { config: {} });
    await rig.send('Hi.');
    assert.deepEqual([rig.outcomes(), gaugeOf(rig.index()).window], [['done'], null]);
    await rig.kernel.actions['prices.set'](
      { overrides: { [MODEL]: { input: 0, output: 0, window: 2048 } } },
      rig.caller(),
    );
    await rig.send('Again.');
    assert.match(failureOf(rig), /2,048 tokens.*agentXray\.prices/);
  });

  for (const api of ['openai-chat', 'openai-responses', 'anthropic-messages']) {
    it(`is compacted for before the server has to refuse, over ${api}, and that replays`, async () => {
      const rig = await startOn({ routes: llama(4096), window: { tokens: 4096, error: LLAMA_OVERFLOW } }, { api });
      await fill(rig, 8);
      assert.deepEqual([summaries(rig) > 0, refusals(rig)], [true, 0]);
      const replay = await startRig({ replay: { recording: rig.recording() } });
      await replay.session.idle();
      assert.deepEqual([replay.outcomes(), replay.files()], [rig.outcomes(), rig.files()]);
    });
  }

  for (const error of OVERFLOWS) {
    it(`that nobody states is compacted for after “${error.slice(0, 50)}…”`, async () => {
      const rig = await startOn({ window: { tokens: 2600, error } });
      await fill(rig, 4);
      assert.ok(summaries(rig) > 0 && refusals(rig) > 0);
    });
  }

  it('outlasts one step that is larger than it', async () => {
    const script = ({ prompt, step, tools }) => {
      if (tools.length === 0 || prompt !== 'Write.') return 'Done.';
      return { toolCalls: step === 0 ? [write('/long.md', PAGE.repeat(12))] : [call('ls', {})] };
    };
    const rig = await startOn({ routes: llama(4096), window: { tokens: 4096, error: LLAMA_OVERFLOW } }, { script });
    await rig.send('Write.');
    assert.deepEqual([rig.outcomes(), refusals(rig), rig.files()['/long.md']], [['done'], 0, PAGE.repeat(12)]);
  });

  it('outlasts a prompt that is larger than it', async () => {
    const rig = await startOn({ routes: llama(4096), window: { tokens: 4096, error: LLAMA_OVERFLOW } });
    await rig.send(PAGE.repeat(12));
    assert.match(failureOf(rig), /Or send a shorter prompt\.$/);
    await rig.send('Something shorter.');
    assert.deepEqual([rig.outcomes(), refusals(rig)], [['window', 'done'], 0]);
  });

  for (const [kind, text] of Object.entries({
    Chinese: '潮汐是由月球和太阳的引力造成的。'.repeat(300),
    numbers: Array.from({ length: 1500 }, (_, index) => index).join(','),
  })) {
    it(`allows for ${kind}, in which a token is far less than four characters`, async () => {
      const rig = await startOn({ routes: llama(4096), window: { tokens: 4096, error: LLAMA_OVERFLOW } });
      await rig.send(text);
      await rig.send('Something shorter.');
      assert.deepEqual([rig.outcomes(), refusals(rig)], [['window', 'done'], 0]);
    });
  }

  it('goes on with excerpts where the model writes no summary', async () => {
    const script = ({ tools }) => (tools.length === 0 ? '' : 'Done.');
    const rig = await startOn({ routes: llama(4096) }, { script });
    await fill(rig, 8);
    assert.match(rig.model.requests.at(-1).view.messages[0].text, /wrote no summary.*excerpts[^]*Page 1\./);
  });
});
