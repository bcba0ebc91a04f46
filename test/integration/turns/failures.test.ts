import assert from 'node:assert/strict';
import { Agent } from 'undici';
import { serveOnLoopback } from '../../../fixtures/loopback.ts';
import type { Script } from '../../../fixtures/scripted-model/index.ts';
import { SqliteCheckpointer } from '../../../src/runtime/store/checkpointer.ts';
import { closeRigs, delegate, startRig, write } from '../../support/session-rig.ts';

const APIS = ['openai-responses', 'openai-chat', 'anthropic-messages'] as const;

/** Passes on only the first frames of the first reply, then closes it as a proxy would: cleanly. */
function endingEarly(frames: number): typeof fetch {
  let isFirst = true;
  return async (input, init) => {
    const response = await fetch(input, init);
    if (!isFirst || init?.method !== 'POST') return response;
    isFirst = false;
    return new Response(`${(await response.text()).split('\n\n').slice(0, frames).join('\n\n')}\n\n`, response);
  };
}

describe('a turn that fails', () => {
  afterEach(closeRigs);

  it('says that there is no connection, and resumes once there is one', async () => {
    const rig = await startRig({ script: ['Hello.'], connection: null });
    await rig.send('hi');
    assert.match(rig.events('turn.ended')[0]?.failure?.message ?? '', /no model connection/);
    await rig.connect();
    await rig.settle('turn.resume');
    assert.deepEqual(rig.outcomes(), ['no-connection', 'done']);
    assert.equal(rig.model.requests[0]?.view?.prompt, 'hi');
  });

  it('names the variable of a missing key', async () => {
    const rig = await startRig({ connection: { credential: { kind: 'env', variable: 'SAMPLE_KEY' } } });
    await rig.send('hi');
    assert.deepEqual(rig.outcomes(), ['auth']);
    assert.match(rig.events('turn.ended')[0]?.failure?.message ?? '', /SAMPLE_KEY/);
  });

  it('does not retry a 401, and logs no key even where the server quotes it', async () => {
    const key = 'sample-secret-0123456789';
    const rig = await startRig({
      script: [{ status: 401, error: `Bad key ${key}.` }, 'Hello.'],
      connection: { credential: { kind: 'env', variable: 'SAMPLE_KEY' } },
      env: { SAMPLE_KEY: key },
      key,
    });
    await rig.send('hi');
    assert.equal(rig.model.requests.length, 1);
    await rig.settle('turn.resume');
    assert.deepEqual(rig.outcomes(), ['auth', 'done']);
    assert.deepEqual(rig.model.requests[1]?.raw, rig.model.requests[0]?.raw);
    assert.ok(!JSON.stringify(rig.events()).includes(key));
    const table = rig.store.checkpoints(rig.sessionId);
    const saver = new SqliteCheckpointer(rig.store, rig.sessionId);
    for (const { threadId, namespace, id } of table.list({})) {
      const saved = await saver.getTuple({
        configurable: { thread_id: threadId, checkpoint_ns: namespace, checkpoint_id: id },
      });
      assert.ok(!JSON.stringify(saved).includes(key));
    }
  });

  it('logs every attempt at a 429, and a new prompt works after it', async () => {
    const refusal = { status: 429, headers: { 'retry-after': '1' } };
    const rig = await startRig({ script: ({ prompt }) => (prompt === 'hi' ? refusal : 'Hello.') });
    await rig.send('hi');
    assert.deepEqual(
      rig.events('http.response').map(({ status }) => status),
      [429, 429, 429],
    );
    await rig.send('again');
    assert.deepEqual(rig.outcomes(), ['rate-limit', 'done']);
  });

  it('names a server that cannot be reached', async () => {
    const gone = await serveOnLoopback(async () => {});
    await gone.close();
    const rig = await startRig({ connection: { baseUrl: `${gone.origin}/v1` } });
    await rig.send('hi');
    assert.deepEqual(rig.outcomes(), ['unreachable']);
    assert.match(rig.events('turn.ended')[0]?.failure?.message ?? '', new RegExp(`${gone.origin}.*ECONNREFUSED`));
    assert.ok(rig.events('http.end').every(({ outcome }) => outcome === 'failed'));
  });

  it('does not call a server unreachable that is only slow to read the prompt', async () => {
    const dispatcher = new Agent({ bodyTimeout: 1 });
    const rig = await startRig({
      script: [{ text: 'Slow.', hold: new Promise(() => {}) }],
      fetch: (input, init) => fetch(input, { ...init, dispatcher }),
    });
    await rig.send('hi');
    await dispatcher.destroy();
    assert.match(rig.events('turn.ended')[0].failure.message, /took the request, then sent nothing.*lean/);
  });

  it("quotes a provider's other refusals", async () => {
    const rig = await startRig({ script: [{ status: 400, error: 'No such model.' }] });
    await rig.send('hi');
    assert.deepEqual(rig.outcomes(), ['provider']);
    assert.match(rig.events('turn.ended')[0]?.failure?.message ?? '', /400 No such model/);
  });

  it('says after a 404 what is most likely wrong', async () => {
    const rig = await startRig({ script: () => ({ status: 404 }) });
    await rig.send('hi');
    await rig.act('session.configure', { config: { connectionId: await rig.connect({ baseUrl: rig.model.origin }) } });
    await rig.send('hi');
    const [first, second] = rig.events('turn.ended').map(({ failure }) => failure.message);
    assert.match(first, /Check that it has the model scripted-model\./);
    assert.match(second, /end in \/v1/);
  });

  it('says so when the URL answers with a web page', async () => {
    const site = await serveOnLoopback(
      async (_, response) => void response.writeHead(200, { 'content-type': 'text/html' }).end('<html>'),
    );
    const rig = await startRig({ connection: { baseUrl: site.origin } });
    await rig.send('hi');
    await site.close();
    assert.deepEqual(rig.outcomes(), ['provider']);
    assert.match(rig.events('turn.ended')[0]?.failure?.message ?? '', /text\/html.*URL/);
  });

  for (const api of APIS) {
    const reply = { text: 'I will write it', toolCalls: [write('/a.md', 'many words that come in several frames')] };

    it(`retries a dropped stream of ${api}`, async () => {
      const rig = await startRig({ script: [{ ...reply, dropAfterChunks: 6 }, 'Whole.'], connection: { api } });
      await rig.send('hi');
      await rig.settle('turn.resume');
      assert.deepEqual(rig.outcomes(), ['dropped', 'done']);
      assert.deepEqual(rig.model.requests[1]?.raw, rig.model.requests[0]?.raw);
    });

    it(`runs nothing from a stream of ${api} that ends cleanly but early`, async () => {
      const rig = await startRig({ script: [reply, 'Whole.'], connection: { api }, fetch: endingEarly(8) });
      await rig.send('hi');
      await rig.send('again');
      assert.deepEqual(rig.outcomes(), ['dropped', 'done']);
      assert.deepEqual(rig.ran(), []);
    });
  }

  it('resumes a failed subagent where it stopped', async () => {
    let hasFailed = false;
    const script: Script = ({ prompt, step }) => {
      if (prompt === 'go') return step === 0 ? { toolCalls: [delegate('sub')] } : 'Done.';
      if (step === 0) return { toolCalls: [write('/a.md')] };
      if (hasFailed) return 'Written.';
      hasFailed = true;
      return { status: 401 };
    };
    const rig = await startRig({ script });
    await rig.send('go');
    await rig.settle('turn.resume');
    assert.deepEqual(rig.outcomes(), ['auth', 'done']);
    assert.equal(rig.ran().filter((tool) => tool === 'write_file').length, 1);
    assert.equal(rig.events('lane.opened').length, 1);
    assert.deepEqual(rig.files(), { '/a.md': 'text' });
  });

  it('holds the queue until the user acts', async () => {
    const held = Promise.withResolvers<void>();
    const rig = await startRig({ script: [{ status: 401, hold: held.promise }, 'two', 'three'] });
    await rig.act('turn.send', { text: 'first' });
    await rig.act('turn.send', { text: 'second' });
    held.resolve();
    await rig.session.idle();
    assert.equal(rig.index().queue.size, 1);
    await rig.send('third');
    assert.deepEqual(
      rig.events('turn.started').map(({ text }) => text),
      ['first', 'second', 'third'],
    );
  });

  it('has nothing to resume after a turn that went well', async () => {
    const rig = await startRig({ script: ['ok'] });
    await rig.send('hi');
    await assert.rejects(rig.act('turn.resume'), { code: 'conflict' });
  });
});
