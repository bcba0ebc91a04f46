import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { demoPath } from '../../../src/runtime/daemon/demos.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { closeDaemons, joinHome, startHome, turnEnded } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';

const isTutor = ({ system }) => system.includes('You are the tutor');
const isNamer = ({ system }) => system.includes('Write a title');
const never = new Promise(() => {});

/** A session with one finished turn. `sidecar` answers every call that is not the agent's. */
async function startTalked(sidecar, options?) {
  const rig = await startHome((view) => (isTutor(view) || isNamer(view) ? sidecar(view) : 'Hello.'), options);
  const { client, sessionId } = rig;
  await client.act('turn.send', { sessionId, text: 'Say hello' });
  await turnEnded(client, sessionId);
  const answerWhen = (holds, reader = client) =>
    eventually(async () => {
      const last = (await reader.query('sidecar.answers', { sessionId })).at(-1);
      assert.ok(holds(last), JSON.stringify(last));
      return last;
    });
  const ask = async (question, state = 'done', more = {}) => {
    await client.act('tutor.ask', { sessionId, question, ...more });
    return answerWhen((answer) => answer.state === state);
  };
  const titled = () =>
    eventually(async () => {
      assert.equal((await client.query('sidecar.totals', { sessionId })).titles, 1);
      return (await client.query('sessions.list', {}))[0].title;
    });
  return { ...rig, answerWhen, ask, titled };
}

describe('sidecar calls', () => {
  afterEach(closeDaemons);

  it("leave the agent's log, totals and context as they were, and have a total of their own", async () => {
    const { client, sessionId, model, ask, titled } = await startTalked((view) =>
      isNamer(view) ? 'Greetings' : 'Zebra.',
    );
    await client.act('prices.set', { overrides: { 'scripted-model': { input: 2, cacheRead: 2, output: 10 } } });
    const snapshot = async () => {
      const path = join(tempDir('export'), 'session.xray');
      await client.act('session.export', { sessionId, format: 'har', path });
      const { seq } = await client.query('session.status', { sessionId });
      return [seq, readFileSync(path, 'utf8'), await client.query('ledger.totals', { sessionId })];
    };
    const before = await snapshot();
    await ask('What of the zebra?');
    await client.act('session.suggestTitle', { sessionId });
    assert.equal(await titled(), 'Greetings');
    assert.deepEqual(await snapshot(), before);

    const bills = model.requests.slice(1).map(({ usage }) => usage);
    const [input, output] = ['input', 'output'].map((side) => bills[0][side] + bills[1][side]);
    const { usd, ...totals } = await client.query('sidecar.totals', { sessionId });
    assert.deepEqual(totals, { answers: 1, titles: 1, input, output, partial: false });
    assert.ok(Math.abs(usd - (input * 2 + output * 10) / 1e6) < 1e-12);

    await client.act('turn.send', { sessionId, text: 'Again' });
    await eventually(() => assert.equal(model.requests.length, 4));
    assert.doesNotMatch(model.requests[3].raw.toString(), /zebra|Greetings/i);
  });

  it('send the digest, remember the last answers, and link only to events that were offered', async () => {
    const { model, ask, client, sessionId } = await startTalked(({ prompt }) => {
      const [, address] = /"link":"(event:\d+)","kind":"model"/.exec(prompt);
      return `See [the call](${address}) and [nothing](event:9999).`;
    });
    const { links, usd } = await ask('Why?');
    const [call] = (await client.query('timeline.rows', { sessionId, kinds: ['model'] })).rows;
    assert.deepEqual(Object.values(links), [call.selection]);
    assert.equal(usd, null);
    assert.equal((await client.query('sidecar.totals', { sessionId })).partial, true);
    await ask('And then?');
    const { messages, tools } = model.requests.at(-1).view;
    assert.deepEqual([messages.length, messages[0].text, tools], [3, 'Why?', []]);
    assert.match(messages[2].text, /^<digest>\n[^]*Say hello[^]*<\/digest>\n\nAnd then\?$/);
  });

  for (const api of ['openai-chat', 'anthropic-messages']) {
    it(`speak ${api}`, async () => {
      const { client, sessionId, model, ask } = await startTalked(() => 'Because.');
      const baseUrl = api === 'openai-chat' ? model.baseUrl : model.origin;
      const fields = { name: api, api, baseUrl, model: 'other', offers: ['completions'], credential: { kind: 'none' } };
      const { id } = await client.act('connection.add', fields);
      await client.act('session.configure', { sessionId, config: { connectionId: id } });
      assert.equal((await ask('Why?')).text, 'Because.');
      const { view, usage } = model.requests.at(-1);
      assert.deepEqual([view.api, usage.input], [api, (await client.query('sidecar.totals', { sessionId })).input]);
    });
  }

  it('stream to another daemon, which can stop them', async () => {
    const { home, client, sessionId, model, answerWhen } = await startTalked(() => ({
      text: 'First words',
      hold: never,
    }));
    const other = (await joinHome(home, 'second')).client;
    const topics = new Set();
    other.watch(({ topic }) => topics.add(topic));
    await client.act('tutor.ask', { sessionId, question: 'Why?' });
    await answerWhen(({ state, text }) => state === 'running' && text === 'First', other);
    await eventually(() => assert.ok(topics.has('sidecar')));
    await assert.rejects(other.act('tutor.ask', { sessionId, question: 'More?' }), /still answering/);
    await other.act('tutor.stop', { sessionId });
    assert.equal(await model.requests.at(-1).finished, false);
    await answerWhen(({ state, text }) => state === 'stopped' && text === 'First');
  });

  it('do not hold up an exit', async () => {
    const { home, daemon, client, sessionId, answerWhen } = await startTalked(() => ({ text: 'A b', hold: never }));
    await client.act('tutor.ask', { sessionId, question: 'Why?' });
    await answerWhen(({ text }) => text !== '');
    await daemon.dispose();
    await answerWhen(({ state }) => state === 'stopped', (await joinHome(home, 'next')).client);
  });

  it('are freed with their session, even in the middle of one', async () => {
    const { home, daemon, client, sessionId, model, answerWhen } = await startTalked(() => ({
      text: 'A b',
      hold: never,
    }));
    await client.act('tutor.ask', { sessionId, question: 'Why?' });
    await answerWhen(({ text }) => text !== '');
    await client.act('session.delete', { sessionId });
    assert.equal(await model.requests.at(-1).finished, false);
    await daemon.dispose();
    const store = openStore(home);
    assert.deepEqual(store.values.list(sessionId, ''), []);
    store.dispose();
  });

  it('name the cause of a failure without the key, and bill nothing for a refusal', async () => {
    const key = 'sk-tutor-0123456789';
    const replies = [
      { status: 429, error: `Too many from ${key}` },
      { text: 'One two three', dropAfterChunks: 5 },
    ];
    const { client, sessionId, ask } = await startTalked(() => replies.shift(), { key, secrets: async () => key });
    const { error } = await ask('Why?', 'failed');
    assert.match(error, /limiting requests/);
    assert.ok(!error.includes(key));
    assert.equal((await client.query('sidecar.totals', { sessionId })).answers, 0);
    assert.match((await ask('Why?', 'failed')).error, /cut off/);
  });

  it('are never made unasked, nor when switched off', async () => {
    const { client, model, ask } = await startTalked(() => 'Unwanted');
    const { explanation } = await ask('What happened in this session?', 'done', { useModel: false });
    assert.match(explanation.paragraphs[0], /1 model call/);
    const { sessionId } = await client.act('session.import', { path: demoPath('review') });
    await client.query('explain.event', { sessionId, selection: { seq: 5 } });
    assert.deepEqual(await client.act('session.suggestTitle', { sessionId }), { asked: false });
    assert.equal(model.requests.length, 1);
  });

  it("ask for a title once, while turns go on, and never replace the user's", async () => {
    const held = Promise.withResolvers();
    const { client, sessionId, model, titled } = await startTalked(() => ({ text: 'Too late', hold: held.promise }));
    assert.deepEqual(await client.act('session.suggestTitle', { sessionId }), { asked: true });
    assert.deepEqual(await client.act('session.suggestTitle', { sessionId }), { asked: false });
    await client.act('turn.send', { sessionId, text: 'Again' });
    await eventually(() => assert.equal(model.requests.length, 3));
    await turnEnded(client, sessionId);
    await client.act('session.rename', { sessionId, title: 'Mine' });
    held.resolve();
    assert.equal(await titled(), 'Mine');
  });
});
