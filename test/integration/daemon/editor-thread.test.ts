import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { MessageChannel } from 'node:worker_threads';
import { createMessageConnection, PortMessageReader, PortMessageWriter } from 'vscode-jsonrpc/node';
import { describeFailure } from '../../../src/core/log/exchange.ts';
import { DaemonClient } from '../../../src/hosts/vscode/daemon/client.ts';
import { fetchThrough, serveFetch } from '../../../src/hosts/vscode/daemon/fetch.ts';
import { readListings } from '../../../src/runtime/daemon/directory.ts';
import { startProxy } from '../../../src/sources/proxy/proxy.ts';
import { closeDaemons, joinHome, startModel, statusWhen, turnEnded } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';

const KEY = 'sk-kept-in-the-editor';

describe("the editor's daemon, on a thread of its own", () => {
  const { fetch: ownFetch } = globalThis;
  const { AGENT_XRAY_HOME } = process.env;
  let home;
  let client;
  let workers;
  let deaths;
  const onWorker = (worker) => workers.push(worker);

  beforeEach(() => {
    home = process.env.AGENT_XRAY_HOME = tempDir('home');
    [workers, deaths] = [[], []];
    process.on('worker', onWorker);
    const onDeath = (error) => deaths.push(error.message);
    client = new DaemonClient({ secrets: async () => KEY, devServerUrl: () => undefined, warn: assert.fail, onDeath });
  });
  afterEach(async () => {
    await client.dispose();
    await closeDaemons();
    process.off('worker', onWorker);
    globalThis.fetch = ownFetch;
    if (AGENT_XRAY_HOME === undefined) delete process.env.AGENT_XRAY_HOME;
    else process.env.AGENT_XRAY_HOME = AGENT_XRAY_HOME;
  });

  async function newSession(script) {
    const model = await startModel(script, { key: KEY });
    const connection = { name: 'Scripted', api: 'openai-responses', baseUrl: model.baseUrl, model: 'scripted-model' };
    await client.act('connection.add', { ...connection, offers: ['completions'], credential: { kind: 'editor' } });
    return { model, ...(await client.act('session.create', {})) };
  }

  it("sends with the main thread's fetch and key, and leaves nothing behind when it stops", async () => {
    const sent = [];
    globalThis.fetch = (url: string, init) => {
      sent.push(`${init.method} ${url}`);
      return ownFetch(url, init);
    };
    const { model, sessionId } = await newSession(['Hello.']);
    await client.act('turn.send', { sessionId, text: 'Hi' });
    await turnEnded(client, sessionId);
    assert.deepEqual(
      sent.filter((line) => line.startsWith('POST')),
      [`POST ${model.baseUrl}/responses`],
    );

    await client.dispose();
    assert.deepEqual([readListings(home), deaths, workers.map(({ threadId }) => threadId)], [[], [], [-1]]);
    await assert.rejects(client.query('sessions.list', {}), /shutting down/);
  });

  it('says that it died, starts again, and keeps its subscribers and watchers', async () => {
    const { model, sessionId } = await newSession([{ text: 'One two.', hold: new Promise(() => {}) }, 'Again.']);
    const seqs = [];
    client.subscribe(sessionId, 0, (events) => void seqs.push(...events.map(({ seq }) => seq)));
    await client.act('turn.send', { sessionId, text: 'Hi' });
    await eventually(() => assert.equal(model.requests.length, 1));
    await statusWhen(client, sessionId, ({ state }) => state === 'running');

    const dying = workers[0].terminate();
    await assert.rejects(client.query('session.status', { sessionId }), /The X-ray's worker stopped: exit code 1/);
    await dying;
    const changes = [];
    client.watch((change) => changes.push(change.sessionId));
    await eventually(() => assert.ok(changes.includes(sessionId)));
    await statusWhen(client, sessionId, ({ state, turn }) => state === 'idle' && turn.outcome === 'cut');

    await client.act('turn.send', { sessionId, text: 'Once more' });
    const { seq } = await turnEnded(client, sessionId);
    const expected = Array.from({ length: seq }, (_, at) => at + 1);
    await eventually(() => assert.deepEqual(seqs, expected));
    assert.equal(deaths.length, 1);
  });

  it('starts one daemon after a death in the middle of its start', async () => {
    process.once('worker', (worker) => void worker.terminate());
    await assert.rejects(client.query('sessions.list', {}), /worker stopped/);
    assert.deepEqual(await client.query('sessions.list', {}), []);
    assert.equal(readListings(home).length, 1);
  });

  it('tells why it could not start, and tries again', async () => {
    writeFileSync(join(home, 'store.sqlite'), 'not a store'.repeat(100));
    await assert.rejects(client.query('sessions.list', {}), { code: 'storage', message: /is damaged/ });
    writeFileSync(join(home, 'store.sqlite'), '');
    assert.deepEqual(await client.query('sessions.list', {}), []);
  });

  it("goes on storing a terminal's calls after a death, and finishes them when it stops", async () => {
    const model = await startModel(['One.', 'Two.']);
    const sessionId = 'terminal';
    const proxy = await startProxy({
      env: { OPENAI_BASE_URL: model.baseUrl },
      observe: client.observer({ sessionId }),
    });
    const body = JSON.stringify({ model: 'scripted-model', messages: [{ role: 'user', content: 'Hi' }] });
    const init = { method: 'POST', body, headers: { 'content-type': 'application/json' } };
    const call = async () => (await fetch(`${proxy.env.OPENAI_BASE_URL}/chat/completions`, init)).text();
    const callsIn = async (asked) => (await asked.query('ledger.totals', { sessionId })).calls;
    try {
      await client.task('openCapture', sessionId, 'A terminal');
      await call();
      await eventually(async () => assert.equal(await callsIn(client), 1));
      await workers[0].terminate();
      assert.match(await call(), /Two\./);
    } finally {
      await proxy.dispose();
    }
    await client.dispose();

    const other = await joinHome(home, 'other');
    assert.equal(await callsIn(other.client), 2);
    const kinds = [];
    other.client.subscribe(sessionId, 0, (events) => void kinds.push(...events.map(({ kind }) => kind)));
    await eventually(() => assert.ok(kinds.includes('gap')));
  });
});

describe("a fetch through the editor's main thread", () => {
  let server;
  let url;
  let channel;
  let relayed;
  let handle;

  beforeEach(async () => {
    server = createServer((request, response) => handle(request, response));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    url = `http://127.0.0.1:${server.address().port}/`;
    channel = new MessageChannel();
    const [main, thread] = [channel.port1, channel.port2].map((port) =>
      createMessageConnection(new PortMessageReader(port), new PortMessageWriter(port)),
    );
    serveFetch(main);
    relayed = fetchThrough(thread);
    for (const connection of [main, thread]) connection.listen();
  });
  afterEach(() => {
    channel.port1.close();
    server.close().closeAllConnections();
  });

  /** All that a caller can see of one exchange. */
  async function outcomeOf(send, init) {
    try {
      const response = await send(url, init);
      const { status, ok, redirected, headers } = response;
      return { status, ok, redirected, url: response.url, to: headers.get('location'), text: await response.text() };
    } catch (error) {
      return { isTypeError: error instanceof TypeError, said: describeFailure(error), code: error.cause?.code };
    }
  }

  const echo = async (request, response) => {
    const { method, headers } = request;
    const lines = Object.entries(headers).map((header) => header.join(': '));
    response.end(JSON.stringify([method, lines.sort(), (await request.toArray()).join('')]));
  };
  const redirect = ({ url: path }, response) => response.writeHead(path === '/' ? 307 : 200, { location: '/b' }).end();
  const cases = {
    'a request with a body': [echo, { method: 'POST', headers: { 'X-Key': 'k' }, body: 'größe' }],
    'an answer with no body': [(_, response) => response.writeHead(204).end()],
    'a status that no Response can be made with': [(_, response) => response.writeHead(999).end('odd')],
    'a redirect that is followed': [redirect],
    'a redirect that is not': [redirect, { redirect: 'manual' }],
    'a connection that is dropped': [(request) => request.socket.destroy()],
    'a body that is cut': [(_, response) => response.write('half', () => response.destroy())],
    'a signal that has fired': [echo, { signal: AbortSignal.abort(new Error('too late')) }],
  };
  for (const [name, [handler, init]] of Object.entries(cases)) {
    it(`gives what Node's own gives for ${name}`, async () => {
      handle = handler;
      assert.deepEqual(await outcomeOf(relayed, init), await outcomeOf(fetch, init));
    });
  }

  it('gives a busy reader all that came before a cut', async () => {
    const answering = Promise.withResolvers();
    handle = (_, response) => answering.resolve(response.writeHead(200).on('error', () => {}));
    const asking = relayed(url);
    const response = await answering.promise;
    response.flushHeaders();
    const { body } = await asking;
    for (const word of ['one ', 'two ', 'three']) {
      await new Promise((resolve) => response.write(word, resolve));
      await new Promise(setImmediate);
    }
    await once(response.socket.end(), 'close');

    let text = '';
    const read = async () => {
      for await (const chunk of body) text += Buffer.from(chunk).toString();
    };
    await assert.rejects(read, /terminated/);
    assert.equal(text, 'one two three');
  });

  for (const how of ['aborts', 'cancels']) {
    it(`streams, and closes the connection when the caller ${how}`, async () => {
      const closed = Promise.withResolvers();
      handle = (_, response) => response.on('close', closed.resolve).write('first');
      const stopper = new AbortController();
      const reader = (await relayed(url, { signal: stopper.signal })).body.getReader();
      assert.equal(Buffer.from((await reader.read()).value).toString(), 'first');
      if (how === 'cancels') await reader.cancel();
      else {
        stopper.abort(new Error('stopped'));
        await assert.rejects(reader.read(), /stopped/);
      }
      await closed.promise;
    });
  }
});
