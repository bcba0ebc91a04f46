import assert from 'node:assert/strict';
import { getConfig, MemorySaver } from '@langchain/langgraph';
import { createDeepAgent, createSummarizationMiddleware, StateBackend } from 'deepagents';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { compactNow } from '../../../src/agent/assemble.ts';
import { SUMMARY_WORDING } from '../../../src/agent/prompts.ts';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { SafeWriter } from '../../../src/core/log/safe-writer.ts';
import { Turn } from '../../../src/core/session/turn.ts';
import { compactedEvent } from '../../../src/sources/harness/compaction.ts';
import { GraphRecorder } from '../../../src/sources/harness/graph-recorder.ts';
import { APIS, call, calls, closeLater, closeServers, modelFor, startAgent } from '../../support/agent-harness.ts';

const isSummarizer = (view) => view.tools.length === 0;

/** The compactions that `record` writes, with their texts. */
async function logged(record) {
  const log = new MemoryLog();
  await record(new SafeWriter(log, {}, () => 0));
  const text = (blob) => blob && Buffer.from(log.readBlob(blob.hash)).toString();
  return log.events
    .filter(({ kind }) => kind === 'context.compacted')
    .map((event) => ({ ...event, given: text(event.given), summary: text(event.summary) }));
}

/** Runs a turn under the harness's recorder. */
function compactions({ agent, config }, text) {
  return logged(async (writer) => {
    const recorder = new GraphRecorder(writer, new Turn({ seq: 1 }, undefined), SUMMARY_WORDING);
    const options = { ...config, streamMode: ['tasks', 'updates'], subgraphs: true };
    for await (const chunk of await agent.graph.stream({ messages: [text] }, options)) recorder.record(chunk);
  });
}

/** Makes `steps` replies of two parallel calls and about 1,000 tokens each. The server refuses a parted call. */
function worker(steps) {
  let made = 0;
  return (view) => {
    if (isSummarizer(view)) return `Summary after ${made}`;
    if (made++ >= steps) return 'Done';
    return calls(
      call('write_file', { file_path: `/${made}.md`, content: `$$x$' ${'word '.repeat(1000)}` }),
      call('ls'),
    );
  };
}

describe('compaction', () => {
  afterEach(closeServers);

  for (const api of APIS) {
    it(`runs at the threshold over ${api}, for the model only`, async () => {
      const agent = await startAgent(worker(12), { api, compactAtTokens: 10_000 });
      const found = await compactions(agent, 'The first request');
      const { messages, files } = await agent.state();
      assert.ok(found.length >= 2);
      assert.equal(messages.length, 1 + 12 * 3 + 1);
      assert.deepEqual(
        found.map(({ given }) => given),
        agent
          .views()
          .filter(isSummarizer)
          .map(({ prompt }) => prompt),
      );
      assert.match(files[found[0].archivePath].content, /^## User\n\nThe first request.*\$\$x\$' word/s);
      assert.ok(found[1].given.includes(found[0].summary));

      const sent = agent.server.requests.filter(({ view }) => !isSummarizer(view));
      assert.ok(sent.every(({ usage }) => usage.input < 10_000));
      const after = sent.find(({ view }) => view.prompt.includes(found[0].summary)).view;
      assert.equal(after.messages.length, 1 + found[0].keptMessages);
      assert.ok(after.prompt.includes(found[0].archivePath));
    });
  }

  it("compacts a subagent's conversation without touching its parent's", async () => {
    const work = worker(6);
    const delegate = calls(call('task', { description: 'Work', subagent_type: 'general-purpose' }));
    const agent = await startAgent((view) => (view.prompt === 'Go' ? ([delegate][view.step] ?? 'Done') : work(view)), {
      compactAtTokens: 6000,
    });
    const [{ archivePath, lane }] = await compactions(agent, 'Go');
    assert.notEqual(lane, 'main');
    assert.equal(agent.views().at(-1).prompt, 'Go');
    assert.ok(archivePath in (await agent.state()).files);
  });

  it('does not summarize before every call when the schemas alone pass the threshold', async () => {
    const agent = await startAgent([calls(call('ls')), calls(call('ls')), 'Done'], { compactAtTokens: 2000 });
    assert.deepEqual(await compactions(agent, 'Go'), []);
  });

  it('compacts and tries again when the provider says that the context is too long', async () => {
    const overflow = { status: 400, error: 'Your input exceeds the context window of this model.' };
    const agent = await startAgent(['One', overflow, 'The summary', 'Two']);
    await agent.say('First');
    const [found] = await compactions(agent, 'Second');
    assert.equal(found.summary, 'The summary');
    assert.equal((await agent.state()).messages.at(-1).text, 'Two');
  });

  it("marks the summarizer's call for whoever watches the network", async () => {
    const server = await startScriptedModel(worker(4));
    const sources = [];
    const watching = (...args) => {
      sources.push(getConfig().metadata.lc_source);
      return fetch(...args);
    };
    const agent = await startAgent([], {
      model: modelFor(server, 'openai-responses', { fetch: watching }),
      compactAtTokens: 7000,
    });
    await agent.say('Go').finally(() => server.close());
    assert.ok(sources.includes('summarization'));
    assert.deepEqual(
      sources.map(Boolean),
      server.requests.map(({ view }) => isSummarizer(view)),
    );
  });

  it('leaves a subagent’s output as stock Deep Agents has it', async () => {
    const { subagents } = await startAgent([]);
    const { outputChannels } = subagents['general-purpose'].graph;
    assert.ok(outputChannels.includes('messages') && !outputChannels.includes('_summarizationEvent'));
  });

  it('is seen when the stock middleware does it, once each time', async () => {
    const server = closeLater(await startScriptedModel((view) => (isSummarizer(view) ? 'The gist' : 'Answer')));
    const [trigger, keep] = [5, 1].map((value) => ({ type: 'messages', value }));
    const agent = createDeepAgent({
      model: modelFor(server, 'openai-chat'),
      checkpointer: new MemorySaver(),
      middleware: [createSummarizationMiddleware({ backend: new StateBackend(), trigger, keep })],
    });
    const config = { configurable: { thread_id: 'thread' } };
    const found = [];
    for (const text of ['1', '2', '3', '4', '5']) found.push(await compactions({ agent, config }, text));
    const facts = ({ given, summary, replacedMessages, keptMessages }) => [
      given,
      summary,
      replacedMessages,
      keptMessages,
    ];
    const once = [[undefined, 'The gist', 4, 1]];
    assert.deepEqual(
      found.map((events) => events.map(facts)),
      [[], [], once, [], once],
    );
    assert.ok(found[2][0].archivePath in (await agent.graph.getState(config)).values.files);
  });

  describe('on demand', () => {
    it('has nothing to do in an empty session', async () => {
      const agent = await startAgent([]);
      assert.equal(await compactNow(agent, agent.config), undefined);
    });

    it('returns what the summarizer was given and kept, and the next turn goes on from it', async () => {
      const agent = await startAgent(worker(2));
      await agent.say('Go');
      const done = await compactNow(agent, agent.config);
      const [found] = await logged((writer) => writer.append(compactedEvent(writer, done, SUMMARY_WORDING)));
      assert.deepEqual([found.given, found.summary], [agent.views().at(-1).prompt, 'Summary after 3']);
      assert.deepEqual([found.replacedMessages, found.keptMessages], [7, 1]);
      assert.deepEqual((await agent.agent.graph.getState(done.config)).next, []);
      assert.equal(await compactNow(agent, agent.config), undefined);
      await agent.say('More');
      assert.deepEqual(
        agent
          .views()
          .at(-1)
          .messages.slice(1)
          .map(({ text }) => text),
        ['Done', 'More'],
      );
      assert.equal((await agent.state()).messages.length, 10);
    });

    it('leaves a failed turn resumable, with its last call and result together', async () => {
      const agent = await startAgent([calls(call('ls'), call('ls')), { status: 500 }, 'The summary', 'Done']);
      await assert.rejects(agent.say('Go'));
      await compactNow(agent, agent.config);
      await agent.agent.invoke(null, agent.config);
      assert.deepEqual(
        agent
          .views()
          .at(-1)
          .messages.map(({ role }) => role),
        ['user', 'assistant', 'tool', 'tool'],
      );
      assert.match(agent.views().at(-1).prompt, /The summary/);
    });

    it('changes nothing when the summary is empty', async () => {
      const agent = await startAgent(['One', '']);
      await agent.say('Go');
      await assert.rejects(compactNow(agent, agent.config), /empty summary/);
      assert.deepEqual((await agent.state()).files, {});
    });
  });
});
