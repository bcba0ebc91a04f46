import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InMemoryStore, MemorySaver } from '@langchain/langgraph';
import { sendJson, serveOnLoopback } from '../../../fixtures/loopback.ts';
import { type Script, startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { assembleAgent } from '../../../src/agent/assemble.ts';
import { createModel } from '../../../src/agent/model.ts';
import { askUserTool } from '../../../src/runtime/harness/gates.ts';
import { tempDir } from '../../support/home.ts';
import { call, closeRigs, delegate, startRig, write } from '../../support/session-rig.ts';

const APIS = ['openai-responses', 'openai-chat', 'anthropic-messages'] as const;

const teamwork: Script = ({ prompt, step }) => {
  if (prompt.startsWith('part')) return step === 0 ? { toolCalls: [write(`/${prompt}.md`, prompt)] } : `${prompt} done`;
  if (prompt !== 'go') return 'Fine.';
  if (step === 0) return { toolCalls: [call('write_todos', { todos: [{ content: 'Split', status: 'pending' }] })] };
  return step === 1 ? { toolCalls: [delegate('part1', 'c1'), delegate('part2', 'c2')] } : 'All done.';
};

describe('turns', () => {
  afterEach(closeRigs);

  for (const api of APIS) {
    it(`sends the same bytes observed and unobserved, over ${api}`, async () => {
      const rig = await startRig({ script: teamwork, connection: { api } });
      await rig.send('go');
      await rig.send('and now?');
      assert.deepEqual(rig.outcomes(), ['done', 'done']);

      const bare = await startScriptedModel(teamwork);
      const config = rig.kernel.defaults();
      const baseUrl = api === 'anthropic-messages' ? bare.origin : bare.baseUrl;
      const { agent } = assembleAgent({
        ...config,
        model: createModel({ api, baseUrl, model: 'scripted-model', fetch }),
        checkpointer: new MemorySaver(),
        store: new InMemoryStore(),
        fetch,
        now: Date.now,
        assets: { put() {}, get: () => undefined },
        images: { baseUrl, model: config.imageModel },
        skills: {},
        extraTools: [askUserTool(() => assert.fail('nothing is asked'))],
      });
      try {
        for (const content of ['go', 'and now?']) {
          await agent.invoke({ messages: [{ role: 'user', content }] }, { configurable: { thread_id: 't' } });
        }
      } finally {
        await bare.close();
      }
      const bytes = ({ requests }: typeof bare) => requests.map(({ raw }) => raw.toString()).sort();
      assert.equal(bytes(bare).length, 8);
      assert.deepEqual(bytes(rig.model), bytes(bare));
      const logged = rig.events('http.request').map(({ body }) => (body ? rig.text(body) : ''));
      assert.deepEqual(logged.sort(), bytes(bare));
    });
  }

  it('puts each call of parallel subagents in its own lane, under the call that started it', async () => {
    const rig = await startRig({ script: teamwork });
    await rig.send('go');
    const index = rig.index();
    const lanes = [...index.lanes.values()].filter((lane) => lane.parent);
    const promptsIn = (lane: (typeof lanes)[number]) =>
      lane.calls.map((each) => JSON.stringify(index.requestOf(each).messages).match(/part\d/)?.[0]);
    assert.deepEqual(
      lanes.map((lane) => [lane.name, lane.tool?.id, promptsIn(lane)]),
      [
        ['general-purpose', 'c1', ['part1', 'part1']],
        ['general-purpose', 'c2', ['part2', 'part2']],
      ],
    );
    assert.equal(index.lanes.get('main')?.calls.length, 3);
    assert.deepEqual(
      lanes.map(({ tool }) => tool && index.resultOf(tool)),
      ['part1 done', 'part2 done'],
    );
    assert.deepEqual(rig.files(), { '/part1.md': 'part1', '/part2.md': 'part2' });
  });

  it('logs each topology once, and only nodes that it holds', async () => {
    const rig = await startRig({ script: teamwork });
    await rig.send('go');
    await rig.reload();
    await rig.send('more');
    const topologies = rig.events('graph.topology');
    assert.deepEqual(
      topologies.map(({ agent }) => agent),
      ['main', 'general-purpose', 'reader', 'critic'],
    );
    const main = topologies[0]?.topology;
    assert.ok(main?.tools.some(({ name }) => name === 'write_todos'));
    assert.ok(main?.edges.some(({ to, conditional }) => to === 'tools' && conditional));
    const ran = rig.events('graph.task').filter(({ lane }) => lane === 'main');
    assert.deepEqual(
      ran.filter(({ node }) => !main?.nodes.includes(node)),
      [],
    );
    const exchanges = rig.events('http.request').map(({ exchange }) => exchange);
    assert.equal(new Set(exchanges).size, 8);
  });

  it('logs the plan, and each message once', async () => {
    const rig = await startRig({ script: teamwork });
    await rig.send('go');
    await rig.send('more');
    const updates = rig.events('graph.update').map(({ update }) => JSON.parse(rig.text(update)));
    assert.deepEqual(
      updates.filter(({ todos }) => todos).map(({ todos }) => todos),
      [[{ content: 'Split', status: 'pending' }]],
    );
    assert.equal(updates.flatMap(({ messages = [] }) => messages).filter(({ text }) => text === 'All done.').length, 1);
  });

  it('queues prompts during a turn, runs them in order, and takes one back', async () => {
    const held = Promise.withResolvers<void>();
    const rig = await startRig({ script: [{ text: 'one', hold: held.promise }, 'two', 'four'] });
    assert.equal((await rig.act('turn.send', { text: 'first' })).queued, false);
    const sent = [];
    for (const text of ['second', 'third', 'fourth']) sent.push(await rig.act('turn.send', { text }));
    assert.ok(sent.every(({ queued }) => queued));
    await rig.act('turn.withdraw', { promptId: sent[1]?.promptId ?? '' });
    assert.deepEqual(
      [...rig.index().queue.values()].map(({ text }) => text),
      ['second', 'fourth'],
    );
    held.resolve();
    await rig.session.idle();
    assert.deepEqual(
      rig.model.requests.map(({ view }) => view?.prompt),
      ['first', 'second', 'fourth'],
    );
    await assert.rejects(rig.act('turn.withdraw', { promptId: sent[0]?.promptId ?? '' }), { code: 'conflict' });
  });

  it("expands a plugin's slash command, and keeps what was typed", async () => {
    const rig = await startRig({ script: ['ok'] });
    const source = tempDir('plugin');
    mkdirSync(join(source, 'commands'));
    writeFileSync(join(source, 'plugin.json'), JSON.stringify({ name: 'sample', description: 'A sample.' }));
    writeFileSync(join(source, 'commands', 'explain.md'), 'Explain $ARGUMENTS simply.');
    await rig.kernel.actions['plugin.install']({ source }, rig.caller());
    await rig.kernel.actions['plugin.enable']({ name: 'sample', enabled: true }, rig.caller());
    await rig.send('/explain caching');
    assert.equal(rig.model.requests[0]?.view?.prompt, 'Explain caching simply.');
    assert.equal(rig.events('turn.started')[0]?.typed, '/explain caching');
  });

  it("takes its title from the first prompt, unless it has the user's", async () => {
    const rig = await startRig({ script: () => 'ok' });
    await rig.send(`Why\n  is ${'👩‍🔬'.repeat(80)}`);
    await rig.send('second');
    assert.equal(rig.store.sessions.get(rig.sessionId)?.title, `Why is ${'👩‍🔬'.repeat(52)}…`);

    const named = await startRig({ script: ['ok'] });
    named.store.sessions.rename(named.sessionId, 'Mine', true);
    await named.send('first');
    assert.equal(named.store.sessions.get(named.sessionId)?.title, 'Mine');
  });

  it('cancels a streaming reply: the request stops, its text stays, and the next turn is valid', async () => {
    const rig = await startRig({ script: [{ text: 'Half of it', hold: new Promise(() => {}) }, 'Next.'] });
    await rig.act('turn.send', { text: 'go' });
    await rig.until('http.chunks', ({ chunks }) => JSON.stringify(chunks).includes('Half'));
    await rig.settle('turn.cancel');
    assert.equal(await rig.model.requests[0]?.finished, false);
    assert.equal(rig.index().calls[0]?.response.text, 'Half');
    assert.equal(rig.events().at(-1)?.kind, 'turn.ended');
    await rig.send('again');
    assert.deepEqual(rig.outcomes(), ['cancelled', 'done']);
  });

  it('cancels a subagent, and keeps the work of the tool that finished beside it', async () => {
    const script: Script = ({ prompt }) => {
      if (prompt === 'slow') return { text: 'Thinking on', hold: new Promise(() => {}) };
      return prompt === 'go' ? { toolCalls: [delegate('slow'), write('/kept.md')] } : 'ok';
    };
    const rig = await startRig({ script });
    await rig.act('turn.send', { text: 'go' });
    await rig.until('http.chunks', ({ lane }) => lane !== 'main');
    await rig.settle('turn.cancel');
    assert.deepEqual(
      rig.events('tool.ended').map(({ tool, outcome }) => [tool, outcome]),
      [
        ['write_file', 'ok'],
        ['task', 'cancelled'],
      ],
    );
    await rig.send('next');
    const results = rig.model.requests.at(-1)?.view?.messages.filter(({ role }) => role === 'tool');
    assert.match(results?.find(({ toolName }) => toolName === 'write_file')?.text ?? '', /Successfully/);
    assert.deepEqual(rig.outcomes(), ['cancelled', 'done']);
    await rig.act('files.edit', { changes: [{ path: '/kept.md', content: null }] });
  });

  it('turns a fault in the recorder into a gap, and the turn goes on', async () => {
    const rig = await startRig({ script: [{ toolCalls: [write('/a.md')] }, 'ok'] });
    const append = rig.store.log.append.bind(rig.store.log);
    rig.store.log.append = (sessionId, ownerId, drafts) => {
      if (drafts.some(({ kind }) => ['graph.update', 'http.chunks'].includes(kind))) throw new Error('no room');
      return append(sessionId, ownerId, drafts);
    };
    await rig.send('go');
    assert.deepEqual(rig.outcomes(), ['done']);
    assert.match(rig.lastResults()[0] ?? '', /Successfully/);
    const gaps = rig.events('gap').map(({ message }) => message);
    assert.ok(
      gaps.some((message) => /graph.*no room/.test(message)) && gaps.some((message) => /HTTP.*no room/.test(message)),
    );
  });

  it('sends nothing to LangSmith, whatever the environment says', async () => {
    let traced = 0;
    const smith = await serveOnLoopback(async (_, response) => {
      traced += 1;
      sendJson(response, 200, {});
    });
    const before = process.env;
    process.env = {
      ...before,
      LANGSMITH_TRACING: 'true',
      LANGSMITH_ENDPOINT: smith.origin,
      LANGSMITH_API_KEY: 'k',
      LANGCHAIN_CALLBACKS_BACKGROUND: 'false',
    };
    try {
      const rig = await startRig({ script: teamwork });
      await rig.send('go');
      await rig.send('more');
      await rig.settle('session.compact');
      assert.deepEqual(rig.outcomes(), ['done', 'done']);
    } finally {
      process.env = before;
      await smith.close();
    }
    assert.equal(traced, 0);
  });

  it('loads no LangChain until there is a turn', () => {
    const probe = `
      import { registerHooks } from 'node:module';
      registerHooks({ resolve(name, context, next) { if (/langchain|deepagents|genai-prices/.test(name)) console.log(name); return next(name, context); } });
      await import(${JSON.stringify(new URL('../../../src/runtime/turns/session.ts', import.meta.url).href)});`;
    assert.equal(
      execFileSync(process.execPath, ['--input-type=module', '-e', probe], { encoding: 'utf8', stdio: 'pipe' }),
      '',
    );
  });
});
