import assert from 'node:assert/strict';
import dns from 'node:dns';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { describeFailure } from '../../../src/core/log/exchange.ts';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { openNetwork } from '../../../src/hosts/cli/network.ts';
import { installDir } from '../../../src/runtime/paths.ts';
import { recordExchange } from '../../../src/sources/http/exchange-recorder.ts';
import { CA_VARIABLES } from '../../../src/sources/http/trusted-roots.ts';
import { startProxy } from '../../../src/sources/proxy/proxy.ts';
import { runCli } from '../../support/cli.ts';
import { INNER_HOST, startCompanyNetwork } from '../../support/company-network.ts';
import { tempDir } from '../../support/home.ts';
import { startReceiver } from '../../support/otlp-receiver.ts';

const { lookup } = dns;
const INNER_URL = `https://${INNER_HOST}/v1`;

describe('behind a company’s proxy and CA', () => {
  let model, company, secureUrl, warnings, resolver;

  beforeEach(async () => {
    model = await startScriptedModel(() => 'Hello from inside.');
    company = await startCompanyNetwork(model.baseUrl);
    secureUrl = `https://127.0.0.1:${company.securePort}/v1`;
    warnings = [];
    // No test asks a real resolver, even one that wrongly goes past the proxy.
    resolver = mock.method(dns, 'lookup', (host, ...rest) =>
      host === INNER_HOST ? process.nextTick(rest.at(-1), new Error('It went past the proxy.')) : lookup(host, ...rest),
    );
  });
  afterEach(async () => {
    mock.restoreAll();
    await Promise.all([company.close(), model.close()]);
  });

  /** Each gives "200", or else why it failed. */
  const callers = {
    async 'the CLI'(baseUrl, env) {
      const network = openNetwork(env, (message) => warnings.push(message));
      try {
        return String((await network.fetch(`${baseUrl}/models`)).status);
      } catch (error) {
        return [describeFailure(error), ...warnings].join(' ');
      } finally {
        await network.dispose();
      }
    },
    async 'the capture proxy'(baseUrl, env) {
      const proxy = await startProxy({ env, upstreams: { openai: baseUrl }, observe: recordExchange(new MemoryLog()) });
      try {
        const response = await fetch(`${proxy.env.OPENAI_BASE_URL}/models`);
        return response.ok ? '200' : (await response.json()).error.message;
      } finally {
        await proxy.dispose();
      }
    },
  };

  for (const [name, call] of Object.entries(callers)) {
    describe(name, () => {
      it('trusts the CA in each variable, and not without one', async () => {
        for (const variable of CA_VARIABLES) assert.equal(await call(secureUrl, { [variable]: company.caFile }), '200');
        assert.match(await call(secureUrl, {}), /certificate/);
      });

      it('tunnels HTTPS with the proxy’s login, and sends plain HTTP as a request', async () => {
        company.login = 'sam:p@ss';
        const HTTPS_PROXY = company.proxyUrl.replace('//', '//sam:p%40ss@');
        assert.equal(await call(INNER_URL, { HTTPS_PROXY, SSL_CERT_FILE: company.caFile }), '200');
        assert.equal(await call(`http://${INNER_HOST}/v1`, { http_proxy: company.proxyUrl }), '200');
        assert.deepEqual(company.asked, [`CONNECT ${INNER_HOST}:443`, `GET http://${INNER_HOST}/v1/models`]);
      });

      it('goes straight to loopback, to a host in NO_PROXY, and where only the other scheme has a proxy', async () => {
        const plain = { HTTP_PROXY: company.proxyUrl, SSL_CERT_FILE: company.caFile };
        const both = { ...plain, HTTPS_PROXY: company.proxyUrl };
        resolver.mock.mockImplementation((_host, ...rest) => lookup('127.0.0.1', ...rest));
        const named = secureUrl.replace('127.0.0.1', INNER_HOST);
        assert.equal(await call(model.baseUrl, both), '200');
        assert.equal(await call(secureUrl, both), '200');
        assert.equal(await call(named, { ...both, NO_PROXY: 'other.example, .test' }), '200');
        assert.equal(await call(named, plain), '200');
        assert.deepEqual(company.asked, []);
      });

      it('blames a proxy that refuses or drops the tunnel, after one try and without its password', async () => {
        const env = { HTTPS_PROXY: company.proxyUrl.replace('//', '//sam:PLANTED@') };
        company.login = 'sam:other';
        const refused = await call(INNER_URL, env);
        company.fault = 'drops';
        const dropped = await call(INNER_URL, env);
        assert.match(refused, /407/);
        assert.match(dropped, /proxy/i);
        assert.doesNotMatch(refused + dropped, /PLANTED/);
        assert.equal(company.asked.length, 2);
      });

      it('goes on without a CA file that it cannot use, and names it', async () => {
        const empty = join(tempDir(), 'empty.pem');
        writeFileSync(empty, 'Nothing here.');
        const broken = { SSL_CERT_FILE: `${empty}.gone`, REQUESTS_CA_BUNDLE: empty };
        assert.match(await call(secureUrl, broken), /SSL_CERT_FILE is ignored.*ENOENT.*REQUESTS_CA_BUNDLE.*no PEM/);
        assert.equal(await call(secureUrl, { ...broken, NODE_EXTRA_CA_CERTS: company.caFile }), '200');
      });

      it('takes a proxy with no scheme, and names a variable that is no proxy without quoting it', async () => {
        const env = { HTTPS_PROXY: new URL(company.proxyUrl).host, SSL_CERT_FILE: company.caFile };
        assert.equal(await call(INNER_URL, env), '200');
        const broken = { ...env, HTTPS_PROXY: 'http://sam:PLANTED@' };
        const said = await call(INNER_URL, broken);
        assert.match(said, /HTTPS_PROXY must be the URL of an HTTP proxy/);
        assert.doesNotMatch(said, /PLANTED/);
        assert.equal(await call(secureUrl, broken), '200');
      });
    });
  }

  it('gives up on a proxy that never answers', async () => {
    company.fault = 'stalls';
    const env = { HTTPS_PROXY: company.proxyUrl };
    const failures = await Promise.all(Object.values(callers).map((call) => call(INNER_URL, env)));
    for (const failure of failures) assert.match(failure, /(proxy|tunnel).*time/i);
  });

  it('sends spans through the proxy with its CA, and straight to a collector on loopback', async () => {
    const collector = await startReceiver();
    const office = await startCompanyNetwork(collector.origin);
    const home = tempDir('home');
    try {
      const imported = await runCli(['import', join(installDir(), 'fixtures/demo/exercises/bill.xray')], { home });
      const proxied = { HTTP_PROXY: office.proxyUrl, HTTPS_PROXY: office.proxyUrl, SSL_CERT_FILE: office.caFile };
      for (const [position, endpoint] of [`https://${INNER_HOST}`, collector.origin].entries()) {
        const env = { ...proxied, OTEL_EXPORTER_OTLP_ENDPOINT: endpoint };
        const { code, stderr } = await runCli(['export', imported.stdout.trim(), '--format', 'otlp'], { env, home });
        assert.deepEqual([code, collector.requests.length], [0, position + 1], stderr);
      }
      assert.deepEqual(office.asked, [`CONNECT ${INNER_HOST}:443`]);
    } finally {
      await Promise.all([office.close(), collector.close()]);
    }
  });

  it('runs a turn of the built CLI, and fails one whose tunnel is dropped', async () => {
    const env = {
      OPENAI_BASE_URL: INNER_URL,
      OPENAI_MODEL: 'scripted-model',
      HTTPS_PROXY: company.proxyUrl,
      REQUESTS_CA_BUNDLE: company.caFile,
    };
    const done = await runCli(['run', 'Hello'], { env });
    assert.match(done.stdout, /Hello from inside/, done.stderr);
    company.fault = 'drops';
    const failed = await runCli(['run', 'Hello'], { env });
    assert.equal(failed.code, 1);
    assert.match(failed.stderr, /Cannot reach https:\/\/models\.test.*the proxy in HTTPS_PROXY gave no answer/);
  });
});
