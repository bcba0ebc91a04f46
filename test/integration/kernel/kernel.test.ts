import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { applyConfigPatch } from '../../../src/runtime/kernel/config-patch.ts';
import { BUILT_IN_CONFIG } from '../../../src/runtime/kernel/defaults.ts';
import { kernelHome } from '../../../src/runtime/paths.ts';
import { closeKernels, newKernel } from './sample.ts';

const KEY = 'sk-planted-0123456789';
const fields = (changes = {}) => ({
  name: 'Mine',
  api: 'openai-chat',
  baseUrl: 'https://models.example/v1',
  model: 'm',
  offers: ['completions'],
  credential: { kind: 'editor' },
  ...changes,
});

async function withConnection(changes?, options?) {
  const made = newKernel(options);
  const { id } = await made.act('connection.add', fields(changes));
  return { ...made, id, connection: made.kernel.connection(id) };
}

describe('the kernel', () => {
  afterEach(closeKernels);

  it('finds its home', () => {
    const user = { HOME: resolve('/u'), USERPROFILE: resolve('/u') };
    assert.equal(kernelHome({ ...user, AGENT_XRAY_HOME: '' }), resolve('/u/.agent-xray'));
    assert.equal(kernelHome({ ...user, AGENT_XRAY_HOME: '~/x' }), resolve('/u/x'));
    assert.equal(kernelHome({ ...user, AGENT_XRAY_HOME: 'here' }), resolve('here'));
  });

  describe('connections', () => {
    it('makes the first the default until another is chosen, and falls back when that goes', async () => {
      const { home, kernel, act, id } = await withConnection();
      const second = await act('connection.add', fields({ name: 'Second' }));
      assert.equal(kernel.defaults().connectionId, id);
      await act('defaults.set', { config: { connectionId: second.id, model: 'big' } });
      await act('connection.update', { id: second.id, name: 'Renamed' });
      const listed = await newKernel({ home }).kernel.queries['connections.list']();
      assert.deepEqual(
        listed.map(({ name, model, isDefault }) => [name, model, isDefault]),
        [
          ['Mine', 'm', false],
          ['Renamed', 'm', true],
        ],
      );
      await act('connection.remove', second);
      assert.deepEqual([kernel.defaults().connectionId, kernel.defaults().model], [id, undefined]);
      await assert.rejects(act('defaults.set', { config: { connectionId: second.id } }), { code: 'not-found' });
    });

    it('tidies a pasted endpoint, and refuses a URL that could hold a key without quoting it', async () => {
      const { act, connection } = await withConnection({ baseUrl: 'HTTPS://Models.example/v1/chat/completions/' });
      assert.equal(connection.baseUrl, 'https://models.example/v1');
      for (const baseUrl of [`https://u:${KEY}@models.example`, `https://models.example/?key=${KEY}`]) {
        const isQuiet = (error) => error.code === 'invalid' && !error.message.includes(KEY);
        await assert.rejects(act('connection.add', fields({ baseUrl })), isQuiet);
      }
    });

    it("falls back on OpenAI's variables only while none is set up", async () => {
      assert.equal(newKernel().kernel.connection(), undefined);
      const local = newKernel({ env: { OPENAI_BASE_URL: 'http://localhost:1/v1' } }).kernel;
      assert.equal(local.connection().api, 'openai-chat');
      assert.equal(await local.keyFor(local.connection()), undefined);
      const { kernel, act } = newKernel({ env: { OPENAI_API_KEY: KEY } });
      assert.equal(kernel.connection().api, 'openai-responses');
      assert.equal(await kernel.keyFor(kernel.connection()), KEY);
      assert.equal(kernel.defaults().connectionId, undefined);
      await assert.rejects(act('connection.remove', { id: kernel.connection().id }), /OPENAI_API_KEY/);
      await act('connection.add', fields());
      assert.equal(kernel.connection().name, 'Mine');
    });
  });

  describe('credentials', () => {
    it("gives the editor's key for the connection's own URL only", async () => {
      const { kernel, connection } = await withConnection({}, { secrets: async () => `${KEY}\n` });
      assert.equal(await kernel.keyFor(connection), KEY);
      await assert.rejects(kernel.keyFor({ ...connection, baseUrl: 'https://other.example' }), { code: 'not-found' });
    });

    it('reads only the variable that the user named', async () => {
      const credential = { kind: 'env', variable: 'MINE' };
      const { kernel, connection } = await withConnection({ credential }, { env: { OTHER: KEY } });
      await assert.rejects(
        kernel.keyFor({ ...connection, credential: { kind: 'env', variable: 'OTHER' } }),
        /set MINE/,
      );
      assert.match((await kernel.queries['connections.list']())[0].problem, /set MINE/);
    });

    it('holds a lent key in memory only', async () => {
      const { home, kernel, act, id, connection } = await withConnection();
      await assert.rejects(act('connection.lend', { id, baseUrl: 'https://other.example', key: KEY }), {
        code: 'conflict',
      });
      await act('connection.lend', { id, baseUrl: connection.baseUrl, key: KEY });
      assert.equal(await kernel.keyFor(connection), KEY);
      await assert.rejects(newKernel({ home }).kernel.keyFor(connection), /kept in the editor/);
      for (const name of readdirSync(home)) assert.ok(!readFileSync(join(home, name)).includes(KEY), name);
    });

    it('stops using a lent key once another daemon has said that the key is elsewhere', async () => {
      const { home, kernel, act, id, connection } = await withConnection();
      await act('connection.lend', { id, baseUrl: connection.baseUrl, key: KEY });
      await newKernel({ home }).act('connection.update', { id, credential: { kind: 'env', variable: 'MINE' } });
      await assert.rejects(kernel.keyFor(connection), /set MINE/);
    });

    it('refuses a key that cannot be a header, without quoting it', async () => {
      const { kernel, connection } = await withConnection({}, { secrets: async () => `${KEY}\nmore` });
      await assert.rejects(
        kernel.keyFor(connection),
        (error) => error.code === 'invalid' && !error.message.includes(KEY),
      );
    });
  });

  describe('testing a connection', () => {
    async function verdictOf(answer, changes = {}) {
      const requests = [];
      const server = createServer((request, response) => {
        requests.push([request.url, request.headers.authorization ?? request.headers['x-api-key']]);
        answer(response);
      }).listen(0, '127.0.0.1');
      await once(server, 'listening');
      const baseUrl = `http://127.0.0.1:${server.address().port}`;
      const { act, id } = await withConnection({ baseUrl, ...changes }, { secrets: async () => KEY });
      const verdict = await act('connection.test', { id });
      server.close().closeAllConnections();
      return { ...verdict, requests };
    }
    const listing = (response) => response.end('{"data":[{"id":"z"},{"id":"m"}]}');

    it('lists the models, asking as each API expects', async () => {
      const requests = [['/models', `Bearer ${KEY}`]];
      const message = 'Connected. The server offers m.';
      assert.deepEqual(await verdictOf(listing), { ok: true, message, models: ['m', 'z'], requests });
      const anthropic = await verdictOf(listing, { api: 'anthropic-messages', model: 'alias' });
      assert.deepEqual(anthropic.requests, [['/v1/models?limit=1000', KEY]]);
      assert.match(anthropic.message, /does not list alias/);
    });

    const failures = {
      'refused the key': (response) => response.writeHead(401).end(`Bad key ${KEY}`),
      'limiting requests': (response) => response.writeHead(429).end(),
      'ends in /v1': (response) => response.writeHead(404).end(),
      redirects: (response) => response.writeHead(307, { location: '/elsewhere' }).end(),
      'not with a list': (response) => response.end('<html>'),
      'Cannot reach': (response) => response.destroy(),
    };
    for (const [words, answer] of Object.entries(failures)) {
      it(`says "${words}", after one request`, async () => {
        const { ok, message, requests } = await verdictOf(answer);
        assert.deepEqual([ok, requests.length], [false, 1]);
        assert.ok(message.includes(words) && !message.includes(KEY), message);
      });
    }
  });

  describe('defaults', () => {
    it('adds up patches, and leaves a config that was handed out alone', async () => {
      const { kernel, act } = newKernel();
      const seeded = kernel.defaults();
      await act('defaults.set', { config: { policy: { generate_image: null }, limits: { usdPerTurn: 9 } } });
      await act('defaults.set', { config: { policy: { ls: 'deny' }, parts: { plan: false } } });
      await act('prices.set', { overrides: { m: { input: 1 } } });
      const { config, prices } = await kernel.queries['defaults.get']();
      assert.deepEqual(config.policy, { '*': 'allow', propose_outline: 'ask', ls: 'deny' });
      assert.deepEqual(config.limits, { ...seeded.limits, usdPerTurn: 9 });
      assert.deepEqual(config.parts, { ...seeded.parts, plan: false });
      assert.deepEqual(prices, { m: { input: 1 } });
      assert.equal(seeded.policy.generate_image, 'ask');
    });

    it('drops a model override when the connection changes, and erases nothing for undefined', () => {
      const config = { ...BUILT_IN_CONFIG, connectionId: 'a', model: 'big' };
      assert.deepEqual(applyConfigPatch(config, { model: undefined, limits: { usdPerTurn: undefined } }), config);
      assert.equal(applyConfigPatch(config, { connectionId: 'a' }).model, 'big');
      assert.equal(applyConfigPatch(config, { connectionId: 'b' }).model, undefined);
    });
  });
});
