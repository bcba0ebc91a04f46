import assert from 'node:assert/strict';
import { awaitAllCallbacks } from '@langchain/core/callbacks/promises';
import { RunnableLambda } from '@langchain/core/runnables';
import { sendJson, serveOnLoopback } from '../../../fixtures/loopback.ts';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { compactNow } from '../../../src/agent/assemble.ts';
import { APIS, call, closeLater, closeServers, modelFor, startAgent } from '../../support/agent-harness.ts';

async function withEnv(variables, run) {
  const before = { ...process.env };
  Object.assign(process.env, variables);
  try {
    await run();
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
    Object.assign(process.env, before);
  }
}

describe('the model client', () => {
  afterEach(closeServers);
  const start = async (script, options) => closeLater(await startScriptedModel(script, options));

  for (const api of APIS) {
    describe(api, () => {
      it('streams text and tool calls, and reports the usage that was billed', async () => {
        const server = await start(
          [{ text: 'Two words', reasoning: 'Hm.', toolCalls: [call('ls', { path: '/a b' })] }],
          { key: 'k' },
        );
        const reply = await modelFor(server, api, { apiKey: 'k' }).invoke('Hello');
        const [{ parsed, usage }] = server.requests;
        assert.equal(parsed.stream, true);
        assert.equal(reply.text, 'Two words');
        assert.deepEqual(reply.tool_calls[0].args, { path: '/a b' });
        assert.equal(reply.usage_metadata.input_tokens, usage.input);
      });

      it('takes no key, URL, organization or header from the environment', async () => {
        const [server, decoy] = [await start(['Hi']), await start([])];
        const secrets = [
          'OPENAI_API_KEY',
          'OPENAI_ORG_ID',
          'OPENAI_ORGANIZATION',
          'OPENAI_PROJECT_ID',
          'ANTHROPIC_API_KEY',
          'ANTHROPIC_AUTH_TOKEN',
        ];
        const urls = ['OPENAI_BASE_URL', 'OPENAI_API_BASE', 'ANTHROPIC_BASE_URL', 'ANTHROPIC_API_URL'];
        const variables = {
          ...Object.fromEntries([
            ...secrets.map((name) => [name, 'leak']),
            ...urls.map((name) => [name, decoy.baseUrl]),
          ]),
          OPENAI_CUSTOM_HEADERS: 'x-extra: leak',
          ANTHROPIC_CUSTOM_HEADERS: 'x-extra: leak',
        };
        await withEnv(variables, () => modelFor(server, api).invoke('Hello'));
        const [{ headers }] = server.requests;
        assert.doesNotMatch(JSON.stringify(headers), /leak|authorization|x-api-key/);
        assert.equal(decoy.requests.length, 0);
      });

      it('does not follow a redirect with the key', async () => {
        const decoy = await start(['Hi']);
        const server = await start([{ status: 307, headers: { location: `${decoy.baseUrl}/responses` } }]);
        await assert.rejects(modelFor(server, api, { apiKey: 'k' }).invoke('Hello'), /redirects to/);
        assert.equal(decoy.requests.length, 0);
      });

      it('fails on a wrong key and on a dropped stream', async () => {
        const server = await start([{ text: 'one two three four five six', dropAfterChunks: 5 }], { key: 'k' });
        await assert.rejects(modelFor(server, api, { apiKey: 'wrong' }).invoke('Hello'), { status: 401 });
        await assert.rejects(modelFor(server, api, { apiKey: 'k' }).invoke('Hello'), /terminated|Connection error/);
      });
    });
  }

  it('asks a reasoning model for summaries, stores nothing, and sends its reasoning back', async () => {
    const agent = await startAgent([{ reasoning: 'Look first.', toolCalls: [call('ls')] }, 'Done']);
    await agent.say('Hello');
    const { parsed } = agent.server.requests[1];
    assert.deepEqual(
      [parsed.store, parsed.reasoning.summary, parsed.include],
      [false, 'auto', ['reasoning.encrypted_content']],
    );
    assert.match(parsed.input.find((item) => item.type === 'reasoning').encrypted_content, /^scripted-/);
  });

  it('sends no trace when the environment asks for tracing', async () => {
    const heard = [];
    const collector = closeLater(
      await serveOnLoopback(async (request, response) => {
        heard.push(request.url);
        sendJson(response, 200, {});
      }),
    );
    const variables = { LANGSMITH_TRACING: 'true', LANGSMITH_ENDPOINT: collector.origin, LANGSMITH_API_KEY: 'k' };
    await withEnv(variables, async () => {
      const delegate = { toolCalls: [call('task', { description: 'Work', subagent_type: 'reader' })] };
      const agent = await startAgent([delegate, 'Report', 'Hi', 'Hi again', 'The summary']);
      await agent.say('Hello');
      await agent.agent.invoke({ messages: ['Again'] }, agent.config);
      await compactNow(agent, agent.config);
      await awaitAllCallbacks();
      assert.deepEqual(heard, []);

      // Any other run is traced, which shows that the collector would have heard.
      await RunnableLambda.from(() => 1).invoke();
      await awaitAllCallbacks();
      assert.ok(heard.some((path) => path.startsWith('/runs')));
    });
  });
});

describe('the scripted model', () => {
  afterEach(closeServers);

  it('caches a shared prefix from 1,024 tokens, in steps of 128', async () => {
    const server = closeLater(await startScriptedModel(() => 'Hi'));
    const model = modelFor(server, 'openai-chat');
    for (const [words, ending] of [
      [500, 'a'],
      [500, 'b'],
      [1200, 'a'],
      [1200, 'b'],
    ]) {
      await model.invoke(`${'word '.repeat(words)}${ending}`);
    }
    assert.deepEqual(
      server.requests.map(({ usage }) => usage.cacheRead),
      [0, 0, 0, 1152],
    );
  });

  it('stalls a stream after its first word until it is released', async () => {
    const hold = Promise.withResolvers();
    const server = closeLater(await startScriptedModel([{ text: 'one two', hold: hold.promise }]));
    const seen = [];
    for await (const { text } of await modelFor(server, 'openai-responses').stream('Hello')) {
      if (text) seen.push(text);
      if (text === 'one') setImmediate(() => hold.resolve(seen.push('released')));
    }
    assert.deepEqual(seen, ['one', 'released', ' two']);
  });

  it('refuses a tool result that has lost its call', async () => {
    const server = closeLater(await startScriptedModel(['Hi']));
    const messages = [{ role: 'tool', tool_call_id: 'lost', content: 'x' }];
    await assert.rejects(modelFor(server, 'openai-chat').invoke(messages), /No tool call found/);
  });
});
