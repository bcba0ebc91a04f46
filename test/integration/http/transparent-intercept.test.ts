import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { preloadFile } from '../../../src/runtime/paths.ts';
import { startTransparentProxy } from '../../../src/sources/proxy/transparent/proxy.ts';
import { scrubbedEnv } from '../../support/home.ts';
import { KEYS, startProviderServer } from '../../support/provider-server.ts';
import { ENDPOINT_CLIENTS, trusting } from '../../support/same-bytes.ts';
import { useServers } from '../../support/traffic.ts';

const NEVER = new AbortController().signal;

describe('the transparent proxy with an interceptor', function () {
  this.timeout(20_000);
  const { keep } = useServers();
  let server;
  let observed;
  before(async () => {
    server = await startProviderServer({
      async handle(request, response) {
        const { httpVersion, headers } = request;
        response.end(`${httpVersion} ${headers['content-length']} ${await text(request)}`);
      },
    });
  });
  after(() => server.close());

  async function envBehind(answer, more = {}) {
    observed = [];
    const observe = ({ url }) => observed.push(url) && { response() {}, chunk() {}, end() {} };
    const interceptor = { takes: (_, url) => !url.endsWith('/passed'), answer };
    const parts = { hosts: ['localhost'], preloadFile: preloadFile(), warn() {}, onGap() {}, observe, interceptor };
    return keep(await startTransparentProxy({ env: trusting(server), ...parts, ...more })).env;
  }
  const run = (env, program, ...args) =>
    promisify(execFile)(program, args, { env: scrubbedEnv(undefined, { ...KEYS, ...trusting(server), ...env }) });

  it('sends on the very bytes of the official clients, signed ones too', async function () {
    this.timeout(120_000);
    const direct = await run({}, process.execPath, ENDPOINT_CLIENTS, server.origin);
    const expected = server.takeReceived();
    const env = await envBehind(({ send }) => send(NEVER));
    const behind = await run(env, process.execPath, ENDPOINT_CLIENTS, server.origin);
    assert.deepEqual([behind.stdout, server.takeReceived(), observed], [direct.stdout, expected, []]);
    assert.match(expected, /SignedHeaders=:authority;/);
  });

  it('keeps a Node client with a local address of its own from going live in a replay', async () => {
    const reply = { status: 200, rawHeaders: [], body: [Buffer.from('recorded')] };
    const env = await envBehind(async () => reply, { isReplay: true });
    const program = `https.get(process.argv[1], { localAddress: '127.0.0.1' }, (answer) => answer.pipe(process.stdout))`;
    assert.equal((await run(env, process.execPath, '-e', program, `${server.origin}/own`)).stdout, 'recorded');
  });

  for (const { carrier, version, flag, origin } of [
    { carrier: 'plain HTTP', version: '1.1', flag: '--http1.1', origin: 'plainOrigin' },
    { carrier: 'HTTP/1.1 in a tunnel', version: '1.1', flag: '--http1.1', origin: 'origin' },
    { carrier: 'HTTP/2', version: '2.0', flag: '--http2', origin: 'origin' },
  ]) {
    describe(`over ${carrier}`, () => {
      const curl = (env, path = '/own') => run(env, 'curl', '-sS', flag, '-d', 'asked', server[origin] + path);

      it('gives the program what the interceptor answers, and carries what it does not take', async () => {
        const rawHeaders = ['Connection', 'keep-alive', 'ETag', 'a', 'ETag', 'b'];
        const env = await envBehind(async ({ request }) => ({ status: 200, rawHeaders, body: [request.body] }));
        assert.equal((await curl(env)).stdout, 'asked');
        assert.equal((await curl(env, '/own/passed')).stdout, `${version} 5 asked`);
        assert.deepEqual(observed, [`${server[origin]}/own/passed`]);
      });

      it('sends an edited body after the program has hung up', async () => {
        const answered = Promise.withResolvers();
        const env = await envBehind(async ({ left, send }) => {
          running.child.kill();
          await once(left, 'abort');
          answered.resolve(send(NEVER, Buffer.from('changed')).then(({ body }) => text(body)));
          throw new Error('gone');
        });
        const running = curl(env);
        await assert.rejects(running);
        assert.equal(await answered.promise, `${version} 7 changed`);
      });

      it('does not pass off a reply that breaks, or none, as a whole one', async () => {
        function* body() {
          yield Buffer.from('half');
          throw new Error('cut');
        }
        await assert.rejects(curl(await envBehind(async () => ({ status: 200, rawHeaders: [], body: body() }))));
        await assert.rejects(curl(await envBehind(() => Promise.reject(new Error('no answer')))));
      });

      it('lets nothing else reach a read host in a replay', async () => {
        const warnings = [];
        const reply = { status: 200, rawHeaders: [], body: [Buffer.from('recorded')] };
        const env = await envBehind(async () => reply, { isReplay: true, warn: (line) => warnings.push(line) });
        const before = server.connections;
        assert.equal((await curl(env)).stdout, 'recorded');
        assert.doesNotMatch((await curl(env, '/own/passed').catch((error) => error)).stdout, /asked/);
        assert.equal(server.connections, before);
        assert.match(warnings.join(), /Something for 127\.0\.0\.1:\d+ was not sent/);
      });
    });
  }
});
