import assert from 'node:assert/strict';
import { getConfig } from '@langchain/langgraph';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { compactNow } from '../../../src/agent/assemble.ts';
import { readCompaction } from '../../../src/agent/read-compaction.ts';
import { APIS, call, calls, closeServers, modelFor, startAgent } from '../../support/agent-harness.ts';

const isSummarizer = (view) => view.tools.length === 0;
const compactions = (updates) => updates.flatMap((update) => readCompaction(update) ?? []);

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
      const found = compactions(await agent.say('The first request'));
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
    const [{ archivePath }] = compactions(await agent.say('Go'));
    assert.equal(agent.views().at(-1).prompt, 'Go');
    assert.ok(archivePath in (await agent.state()).files);
  });

  it('does not summarize before every call when the schemas alone pass the threshold', async () => {
    const agent = await startAgent([calls(call('ls')), calls(call('ls')), 'Done'], { compactAtTokens: 2000 });
    assert.deepEqual(compactions(await agent.say('Go')), []);
  });

  it('compacts and tries again when the provider says that the context is too long', async () => {
    const overflow = { status: 400, error: 'Your input exceeds the context window of this model.' };
    const agent = await startAgent(['One', overflow, 'The summary', 'Two']);
    await agent.say('First');
    const [found] = compactions(await agent.say('Second'));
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

  describe('on demand', () => {
    it('has nothing to do in an empty session', async () => {
      const agent = await startAgent([]);
      assert.equal(await compactNow(agent, agent.config), undefined);
    });

    it('returns what the summarizer was given and kept, and the next turn goes on from it', async () => {
      const agent = await startAgent(worker(2));
      await agent.say('Go');
      const done = await compactNow(agent, agent.config);
      assert.deepEqual([done.given, done.summary], [agent.views().at(-1).prompt, 'Summary after 3']);
      assert.deepEqual([done.summarizedMessages, done.keptMessages], [7, 1]);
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
