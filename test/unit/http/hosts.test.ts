import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { isExempt } from '../../../src/sources/http/network-proxy.ts';
import { isRecorded, readHosts } from '../../../src/sources/proxy/transparent/hosts.ts';
import { SEEDED } from '../../support/traffic.ts';

const reads = (address, given = [], env = {}) => readHosts(given, env).pattern.test(address);

describe('the hosts that transparent capture reads', () => {
  it("are the models' own, and never those for signing in", () => {
    const models = `api.openai.com eu.api.openai.com mine.openai.azure.com europe-west4-aiplatform.googleapis.com
      bedrock-runtime.us-east-1.amazonaws.com bedrock-runtime-fips.us-gov-west-1.api.aws api.anthropic.com`;
    const others = `auth.openai.com oauth2.googleapis.com sts.amazonaws.com s3.us-east-1.amazonaws.com localhost
      login.microsoftonline.com api.openai.com.example.net apixopenai.com a.b.openai.azure.com`;
    for (const host of models.split(/\s+/)) assert.ok(reads(`${host}:443`), host);
    for (const host of others.split(/\s+/)) assert.ok(!reads(`${host}:443`), host);
  });

  it('gain a given host on any port, or on its own port alone', async () => {
    await fc.assert(
      fc.property(fc.domain(), fc.integer({ min: 1, max: 65_534 }), (host, port) => {
        assert.ok(reads(`${host}:${port}`, [host.toUpperCase()]) && reads(`${host}:${port}`, [`${host}:${port}`]));
        for (const other of [`${host}:${port + 1}`, `x${host}:${port}`]) assert.ok(!reads(other, [`${host}:${port}`]));
      }),
      SEEDED,
    );
  });

  it('take any name of this machine for the others, and a base URL for a host', () => {
    assert.ok(reads('127.0.0.1:11434', ['localhost:11434']) && reads('localhost:1', ['[::1]']));
    const env = { ANTHROPIC_BASE_URL: 'https://gateway.test/anthropic' };
    assert.deepEqual([reads('gateway.test:443', [], env), reads('gateway.test:22', [], env)], [true, false]);
  });

  it("record only Codex's calls of all that goes to ChatGPT", () => {
    const paths = ['/backend-api/codex/responses', '/backend-api/me'];
    assert.deepEqual(
      paths.map((path) => isRecorded(new URL('https://chatgpt.com'), path)),
      [true, false],
    );
  });
});

describe('NO_PROXY', () => {
  for (const [exempt, host, expected] of [
    ['corp.test', 'llm.corp.test', true],
    ['a.test, .Corp.test', 'corp.test', true],
    ['*.corp.test', 'llm.corp.test', true],
    ['corp.test', 'notcorp.test', false],
    ['corp.test:443', 'corp.test', true],
    ['corp.test:8443', 'corp.test', false],
    ['10.0.0.0/8', '10.2.3.4', true],
    ['10.0.0.0/8,a/b', 'corp.test', false],
    ['fd00::1', 'fd00::1', true],
    ['[fd00::1]:443', 'fd00::1', true],
    ['a.test,*', 'corp.test', true],
    [',', 'corp.test.', false],
  ]) {
    it(`"${exempt}" ${expected ? 'exempts' : 'does not exempt'} ${host}`, () => {
      assert.equal(isExempt({ host, port: 443 }, exempt), expected);
    });
  }
});
