/** What a server's session shows of compactions, whichever language its graph is in. */
import assert from 'node:assert/strict';
import { textOf } from '../../src/core/session/outline.ts';

/** The text of each message in each step of the conversation. */
export function stepsOf(index) {
  return index.calls
    .filter(({ exchange }) => !exchange.purpose)
    .map((call) => index.requestOf(call).messages.filter(({ role }) => role !== 'system'))
    .map((messages) => messages.map(({ parts }) => textOf(parts)));
}

/** The same, as the scripted model answered it. */
export function stepsSent(rig) {
  return rig
    .billed()
    .filter(({ view }) => view.tools.length > 0)
    .map(({ view }) => view.messages.map(({ text }) => text));
}

/** The graph `stock` compacts at five messages, and keeps one. Returns the purpose of each of its calls. */
export async function checkStockCompaction(rig, params) {
  const session = await rig.attach('stock', params);
  const { sessionId } = session;
  const isInContext = async (phrase) => (await rig.client.query('search.phrase', { sessionId, phrase })).inContext;
  for (const text of ['Apples', 'Pears', 'Plums']) await session.ask(text);
  assert.deepEqual([await isInContext('Apples'), await isInContext('Plums')], [false, true]);
  await session.ask('Figs');

  const fromHistory = await rig.attach('stock', { thread: session.thread() });
  for (const each of [session, fromHistory]) {
    const index = each.index();
    assert.deepEqual(stepsOf(index), stepsSent(rig));
    assert.match(stepsOf(index)[2][0], /<summary>\nThe gist/);
    const [compacted, ...others] = index.events.filter(({ kind }) => kind === 'context.compacted');
    const { summary, replacedMessages, keptMessages, archivePath } = compacted;
    assert.deepEqual([index.readText(summary), replacedMessages, keptMessages, others], ['The gist', 4, 1, []]);
    assert.match(archivePath, /^\/conversation_history\//);
    const steps = index.calls.filter(({ exchange }) => !exchange.purpose);
    assert.equal(steps[2].previous.number, steps[1].number);
    assert.ok((await each.entries()).some(({ kind }) => kind === 'compaction'));
    assert.ok(!(await each.said()).includes('The gist'));
  }
  return session.index().calls.map(({ exchange }) => exchange.purpose ?? 'step');
}
