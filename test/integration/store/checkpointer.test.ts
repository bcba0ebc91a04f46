import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { AIMessage, HumanMessage, ToolMessage } from '@langchain/core/messages';
import { Command, interrupt, MessagesAnnotation, Send, StateGraph } from '@langchain/langgraph';
import { JsonPlusSerializer } from '@langchain/langgraph-checkpoint';
import { execa } from 'execa';
import * as fc from 'fast-check';
import { SqliteCheckpointer } from '../../../src/runtime/store/checkpointer.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { StateEncoder } from '../../../src/runtime/store/state-encoder.ts';
import { scrubbedEnv } from '../../support/home.ts';
import { addSession, fileBytes, newStore, noiseText } from '../../support/sample-store.ts';

const thread = { configurable: { thread_id: 't' } };
const texts = (state) => state.messages.map((message) => message.text);
const say = (text) => ({ messages: [new HumanMessage(text)] });

function echoGraph(store, sessionId = 's') {
  const reply = ({ messages }) => {
    const { text } = messages.at(-1);
    return { messages: [new AIMessage(text === 'ask' ? interrupt('well?') : text.toUpperCase())] };
  };
  return new StateGraph(MessagesAnnotation)
    .addNode('reply', reply)
    .addEdge('__start__', 'reply')
    .compile({ checkpointer: new SqliteCheckpointer(store, sessionId) });
}

describe('the checkpointer', () => {
  it("passes LangGraph's conformance suite", async () => {
    // The suite is written for Vitest, and brings it along.
    const suite = createRequire(import.meta.resolve('@langchain/langgraph-checkpoint-validation'));
    const vitest = join(dirname(suite.resolve('vitest/package.json')), 'vitest.mjs');
    const args = [vitest, 'run', '--globals', '--no-cache', '--root', import.meta.dirname, 'conformance.spec.ts'];
    const env = scrubbedEnv(undefined, { NO_COLOR: '1', CI: '1' });
    const { all } = await execa(process.execPath, args, { env, extendEnv: false, all: true, reject: false });
    assert.match(all, /Tests {2}\d{3,} passed \(\d+\)/, all.slice(-4000));
  });

  it('resumes a pause after the store is opened again', async () => {
    const { home, store } = newStore();
    await echoGraph(store).invoke(say('a'), thread);
    await echoGraph(store).invoke(say('ask'), thread);
    store.dispose();
    const reopened = openStore(home);
    const state = await echoGraph(reopened).invoke(new Command({ resume: 'yes' }), thread);
    assert.deepEqual(texts(state), ['a', 'A', 'ask', 'yes']);
    reopened.dispose();
  });

  it('keeps branches apart, though their channels reach the same versions', async () => {
    const { store } = newStore();
    const graph = echoGraph(store);
    const tip = async (text, from) => {
      await graph.invoke(say(text), from);
      return (await graph.getState(thread)).config;
    };
    const root = await tip('a', thread);
    const [left, right] = [await tip('b', root), await tip('c', root)];
    const copy = await graph.updateState(left, null, '__copy__');
    assert.deepEqual(texts((await graph.getState(left)).values), ['a', 'A', 'b', 'B']);
    assert.deepEqual(texts((await graph.getState(right)).values), ['a', 'A', 'c', 'C']);
    assert.deepEqual(texts((await graph.getState(copy)).values), ['a', 'A', 'b', 'B']);
    store.dispose();
  });

  it('copies a checkpoint to another thread, and keeps sessions apart', async () => {
    const { store } = newStore();
    await echoGraph(store).invoke(say('a'), thread);
    const saver = new SqliteCheckpointer(store, 's');
    const { checkpoint, metadata } = await saver.getTuple(thread);
    const copy = await saver.put({ configurable: { thread_id: 'u' } }, checkpoint, metadata, {});
    assert.deepEqual(texts((await saver.get(copy)).channel_values), ['a', 'A']);
    addSession(store, 'other');
    assert.deepEqual(texts(await echoGraph(store, 'other').invoke(say('b'), thread)), ['b', 'B']);
    store.dispose();
  });

  it('takes at most twelve times the space for ten times the turns', async () => {
    async function spaceFor(turns) {
      const { home, store } = newStore();
      const graph = echoGraph(store);
      for (let turn = 0; turn < turns; turn++) await graph.invoke(say(noiseText(turn, 8000)), thread);
      store.dispose();
      return fileBytes(home);
    }
    const [empty, few, many] = [await spaceFor(0), await spaceFor(10), await spaceFor(100)];
    assert.ok(many - empty <= 12 * (few - empty), `${empty}, ${few} and ${many} bytes`);
  });
});

describe('the state encoder', () => {
  const serde = new JsonPlusSerializer();
  const encoder = new StateEncoder(serde);
  async function check(value) {
    const [, expected] = await serde.dumpsTyped(value);
    assert.equal((await encoder.encode(value)).toString(), Buffer.from(expected).toString());
  }

  it('writes what the serializer would', async () => {
    const messages = [new HumanMessage('é'), new ToolMessage({ content: 'r', tool_call_id: 'c', artifact: new Map() })];
    const others = fc.anything({ withMap: true, withSet: true, withDate: true, maxDepth: 2 });
    const property = fc.property(others, (other) =>
      check([[new Send('tools', { messages, other })], { other, messages }, other]),
    );
    await fc.assert(property, { seed: 3, numRuns: 100 });
  });

  it('revives a long list as the serializer would, and sees a later change to it', async () => {
    const serde = new JsonPlusSerializer();
    const encoder = new StateEncoder(serde);
    const messages = Array.from({ length: 60 }, (_, at) => new AIMessage(`"],[ é ${at} `.repeat(80)));
    const bytes = await encoder.encode([...messages, 12, null, [{}]]);
    const revived = await encoder.decode(bytes);
    assert.deepEqual(revived, await serde.loadsTyped('json', bytes));
    revived[7].content = 'changed';
    assert.equal((await encoder.decode(await encoder.encode(revived)))[7].content, 'changed');
  });

  it('sees a message that was changed in place', async () => {
    const message = new AIMessage({ content: 'a', tool_calls: [{ id: 'c', name: 'ls', args: { path: '/' } }] });
    const changes = [
      () => {},
      () => (message.id = 'id'),
      () => (message.tool_calls[0].args.path = '/edited'),
      () => message.tool_calls.pop(),
      () => (message.additional_kwargs.seen = new Set()),
      () => message.additional_kwargs.seen.add(1),
    ];
    for (const change of changes) {
      change();
      await check([message]);
    }
  });
});
