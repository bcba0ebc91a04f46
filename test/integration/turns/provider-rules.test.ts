/** The scripted model refuses what each provider refuses: see fixtures/scripted-model/rules.ts. */
import assert from 'node:assert/strict';
import { findListing } from '../../../src/core/accounting/prices/price-table.ts';
import { BUILT_IN_CONFIG } from '../../../src/runtime/kernel/defaults.ts';
import { call, closeRigs, delegate, startRig, write } from '../../support/session-rig.ts';

const APIS = ['openai-responses', 'openai-chat', 'anthropic-messages'] as const;
const SKILL = '---\nname: tides\ndescription: Reads a tide table.\n---\nRead it.';

const statuses = (rig) => rig.events('http.response').map(({ status }) => status);
const lastBody = (rig) => rig.model.requests.at(-1).parsed;
const failureOf = (rig) => rig.events('turn.ended').at(-1).failure.message;
const thenDone = (reply) => (view) => (view.step === 0 && view.tools.length > 0 ? reply : 'Done.');

async function assertReplays(live) {
  const replay = await startRig({ replay: { recording: live.recording() } });
  await replay.session.idle();
  assert.deepEqual([replay.outcomes(), replay.files()], [live.outcomes(), live.files()]);
}

describe('the providers’ rules', () => {
  afterEach(closeRigs);

  for (const api of APIS) {
    describe(`over ${api}`, () => {
      it('runs the whole calls of a reply that was cut at the output limit, and never the last', async () => {
        const toolCalls = [write('/whole.md'), write('/half.md', 'Many words. '.repeat(30))];
        const rig = await startRig({ script: thenDone({ toolCalls, isCut: true }), connection: { api } });
        await rig.send('Write.');
        assert.deepEqual([rig.outcomes(), rig.files()], [['done'], { '/whole.md': 'text' }]);
        assert.match(rig.lastResults()[1], /output limit.*did not run/);
        await assertReplays(rig);
      });

      it('asks nobody to approve a subagent’s call whose arguments are not whole', async () => {
        const broken = { toolCalls: [{ name: 'write_file', args: '{"file_path": "/a.md", "content": "Half' }] };
        const script = ({ prompt, step, results }) =>
          step > 0 ? results[0].text : prompt === 'Go.' ? { toolCalls: [delegate('Write.')] } : broken;
        const rig = await startRig({ script, connection: { api }, config: { policy: { write_file: 'ask' } } });
        await rig.send('Go.');
        assert.deepEqual([rig.outcomes(), rig.files()], [['done'], {}]);
        assert.match(rig.lastResults()[0], /not a whole JSON object/);
      });

      it('loses no answer to a response id that repeats', async () => {
        const rig = await startRig({
          script: ({ prompt }) => ({ text: `Re: ${prompt}`, id: '7' }),
          connection: { api },
        });
        for (const prompt of ['One.', 'Two.', 'Three.', 'Four.']) await rig.send(prompt);
        assert.deepEqual(
          rig.model.requests[3].view.messages.map(({ text }) => text),
          ['One.', 'Re: One.', 'Two.', 'Re: Two.', 'Three.', 'Re: Three.', 'Four.'],
        );
        await assertReplays(rig);
      });

      it('runs each call whose id repeats, and shows each with its own result', async () => {
        const script = ({ step }) => (step < 3 ? { toolCalls: [write(`/${step}.md`, 'text', 'call_0')] } : 'Done.');
        const rig = await startRig({ script, connection: { api } });
        await rig.send('Write.');
        assert.deepEqual([rig.outcomes(), Object.keys(rig.files())], [['done'], ['/0.md', '/1.md', '/2.md']]);
        assert.deepEqual(
          rig.index().tools.map((tool) => [tool.args.file_path, tool.call?.number, tool.ended?.kind]),
          [0, 1, 2].map((step) => [`/${step}.md`, step + 1, 'tool.ended']),
        );
      });

      it('goes on after a reply that is empty, blank or only reasoning', async () => {
        const script = ['', ' \n', { reasoning: 'Hm.' }, { text: '\n', toolCalls: [write('/a.md')] }, 'Done.'];
        const rig = await startRig({ script, connection: { api } });
        for (const prompt of ['One.', 'Two.', 'Three.', 'Four.']) await rig.send(prompt);
        assert.deepEqual(rig.outcomes(), ['done', 'done', 'done', 'done']);
        assert.equal(rig.model.requests[3].view.messages.filter(({ role }) => role === 'assistant').length, 0);
      });

      it('fails the turn with a response that fails, runs nothing from it, and retries', async () => {
        const script = [{ toolCalls: [write('/a.md')], failure: 'The model broke.' }, 'Whole.'];
        const rig = await startRig({ script, connection: { api } });
        await rig.send('Write.');
        assert.match(failureOf(rig), api === 'openai-chat' ? /reply failed/ : /The model broke/);
        await rig.settle('turn.resume');
        assert.deepEqual([rig.outcomes(), rig.ran()], [['provider', 'done'], []]);
      });
    });
  }

  describe('for Claude', () => {
    const thinker = (model) => ({
      connection: { api: 'anthropic-messages', model },
      script: ({ prompt, step, tools }) =>
        prompt === 'Save.' && step === 0
          ? { reasoning: 'I will save it.', toolCalls: [write('/memories/tides.md', 'Likes tides.')] }
          : { reasoning: tools.length > 0 ? 'Easy.' : '', text: 'Done.' },
    });

    it('is never refused for thinking after a saved memory, a new skill or a compaction', async () => {
      const rig = await startRig(thinker('claude-opus-5-5'));
      await rig.send('Save.');
      await rig.send('After the memory.');
      assert.match(rig.model.requests.at(-1).raw.toString(), /Likes tides[^]*"signature"|"signature"[^]*Likes tides/);
      await rig.act('files.edit', { changes: [{ path: '/skills/tides/SKILL.md', content: SKILL }] });
      await rig.send('After the skill.');
      assert.match(rig.model.requests.at(-1).view.system, /Reads a tide table/);
      await rig.settle('session.compact');
      await rig.send('After the compaction.');
      assert.deepEqual(new Set(statuses(rig)), new Set([200]));
      assert.deepEqual(new Set(rig.outcomes()), new Set(['done']));
      await assertReplays(rig);
    });

    it('sends the conversation again without its thinking where an alias hides the model', async () => {
      const toOpus = (url, init) =>
        fetch(url, { ...init, body: init.body && init.body.replace('"house"', '"claude-opus-5-5"') });
      const rig = await startRig({ ...thinker('house'), fetch: toOpus });
      await rig.send('Save.');
      await rig.send('After the memory.');
      assert.deepEqual(
        [rig.outcomes(), statuses(rig).slice(-2)],
        [
          ['done', 'done'],
          [400, 200],
        ],
      );
    });

    it('leaves room for a long file', async () => {
      const long = 'word '.repeat(6000);
      const connection = { api: 'anthropic-messages', model: 'claude-haiku-5-5' };
      const rig = await startRig({ script: thenDone({ toolCalls: [write('/long.md', long)] }), connection });
      await rig.send('Write.');
      assert.deepEqual([rig.files()['/long.md'] === long, lastBody(rig).max_tokens], [true, 128_000]);
    });

    for (const api of ['openai-chat', 'openai-responses']) {
      it(`is cached behind a router that speaks ${api}`, async () => {
        const rig = await startRig({ script: ['A.', 'B.'], connection: { api, model: 'anthropic/claude-sonnet-5.5' } });
        await rig.send('One.');
        await rig.send('Two.');
        assert.ok(rig.model.requests[1].usage.cacheRead > 3000);
      });
    }
  });

  describe('for reasoning over Chat Completions', () => {
    const script = thenDone({ reasoning: 'First I will look, then answer.', toolCalls: [call('ls', {}), write('/a')] });
    const sentBack = {
      'kimi-k3': ({ reasoning_content }) => assert.equal(reasoning_content, 'First I will look, then answer.'),
      'google/gemini-3-pro': ({ reasoning_details: [detail, ...more] }) =>
        assert.deepEqual(
          [detail.text, detail.signature.startsWith('scripted-'), more],
          ['First I will look, then answer.', true, []],
        ),
      'gemini-3-pro': ({ tool_calls }) =>
        assert.deepEqual(
          tool_calls.map((each) => 'extra_content' in each),
          [true, false],
        ),
    };

    for (const [model, check] of Object.entries(sentBack)) {
      it(`returns what ${model} wants, to its own server alone`, async () => {
        const rig = await startRig({ script, connection: { api: 'openai-chat', model } });
        await rig.send('Look.');
        await rig.reload();
        await rig.send('Again.');
        assert.deepEqual(rig.outcomes(), ['done', 'done']);
        check(lastBody(rig).messages.find(({ role }) => role === 'assistant'));
        await assertReplays(rig);

        const connectionId = await rig.connect({ api: 'openai-chat', baseUrl: `${rig.model.origin}/other/v1` });
        await rig.act('session.configure', { config: { connectionId } });
        const asked = rig.model.requests.length;
        await rig.send('Elsewhere.');
        assert.doesNotMatch(rig.model.requests[asked].raw.toString(), /First I will look|scripted-[\da-f]{64}/);
      });
    }

    it('switches it off where a GPT model takes tools only so', async () => {
      const rig = await startRig({ script, connection: { api: 'openai-chat', model: 'gpt-6-sol' } });
      await rig.send('Look.');
      assert.deepEqual(statuses(rig), [200, 200]);
    });

    it('names Responses where that is refused too', async () => {
      const rig = await startRig({ script, connection: { api: 'openai-chat', model: 'gpt-6-astra' } });
      await rig.send('Look.');
      assert.match(failureOf(rig), /only over the Responses API/);
    });
  });

  it('tells Responses that no tool is strict', async () => {
    const rig = await startRig({ script: ['Hello.'] });
    await rig.send('Hi.');
    assert.deepEqual(new Set(lastBody(rig).tools.map(({ strict }) => strict)), new Set([false]));
  });

  describe('the spending limit', () => {
    const notices = (rig) => rig.events('notice').map(({ level, message }) => `${level} ${message}`);
    const script = ({ prompt, step }) => (prompt === 'Look.' && step < 2 ? { toolCalls: [call('ls', {})] } : 'Done.');

    it('says once in each turn that it cannot count an unpriced model, until that has a price', async () => {
      const rig = await startRig({ script, scripted: false, connection: { model: 'house-9' } });
      await rig.send('Look.');
      await rig.send('One call.');
      assert.equal(notices(rig).length, 2);
      assert.match(notices(rig)[0], /^warning The spending limit of \$2\S* does not count calls to house-9/);
      await rig.kernel.actions['prices.set']({ overrides: { 'house-9': { input: 1, output: 1 } } }, rig.caller());
      await rig.send('Look.');
      assert.equal(notices(rig).length, 2);
    });

    it('is quiet on a priced model, as the default image model is', async () => {
      const rig = await startRig({ script, scripted: false, connection: { model: 'gpt-5.5' } });
      await rig.send('Look.');
      assert.deepEqual(notices(rig), []);
      assert.ok(findListing(BUILT_IN_CONFIG.imageModel, 'https://api.openai.com/v1', Date.now()));
    });
  });
});
