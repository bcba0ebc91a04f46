import assert from 'node:assert/strict';
import { once } from 'node:events';
import { duplexPair } from 'node:stream';
import tls from 'node:tls';
import * as fc from 'fast-check';
import { isWholeRecord, readClientHello } from '../../../src/sources/proxy/transparent/client-hello.ts';

const secureContext = tls.createSecureContext();

async function helloOf(options) {
  const [near, far] = duplexPair();
  const client = tls.connect({ socket: near, secureContext, ...options }).on('error', () => {});
  const [hello] = await once(far, 'data');
  client.destroy();
  return hello;
}

describe('a TLS hello', () => {
  it('gives the name and the protocols that a real client asked for', async () => {
    const protocols = fc.array(fc.string({ minLength: 1, maxLength: 30 }), { minLength: 1, maxLength: 5 });
    const asked = fc.record({ name: fc.domain(), protocols }, { requiredKeys: [], noNullPrototype: true });
    const property = fc.asyncProperty(asked, fc.constantFrom('TLSv1.2', 'TLSv1.3'), async (hello, maxVersion) => {
      const options = { servername: hello.name, ALPNProtocols: hello.protocols };
      const bytes = await helloOf({ ...options, secureContext: tls.createSecureContext({ maxVersion }) });
      assert.deepEqual(readClientHello(Buffer.concat([bytes, Buffer.from('early data')])), hello);
    });
    await fc.assert(property, { seed: 14, numRuns: 40 });
  });

  it('is whole only with its last byte, and says nothing before', async () => {
    const bytes = await helloOf({ servername: 'models.test' });
    assert.ok(isWholeRecord(bytes));
    for (let length = 0; length < bytes.length; length++) {
      const start = bytes.subarray(0, length);
      assert.deepEqual([isWholeRecord(start), readClientHello(start)], [false, {}]);
    }
  });
});
