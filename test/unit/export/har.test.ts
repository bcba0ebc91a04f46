import assert from 'node:assert/strict';
import { encodeHar } from '../../../src/export/har.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { logOf } from '../../support/traffic.ts';

describe('exporting HAR', () => {
  it('imports back to the same exchanges, with their bytes, times and endings', () => {
    const log = logOf(
      { body: '{"n":"é"}', answer: ['data: 1\n\n', 'data: 2\n\n'] },
      { url: 'https://a.test/up?x=1', body: Buffer.of(0xff, 0), answer: [Buffer.of(0xfe)], outcome: 'aborted' },
      { method: 'GET', status: 0, outcome: 'failed', error: 'ECONNREFUSED' },
    );
    const again = importBytes(encodeHar(log), 'sample');
    const unnumbered = (events) => events.map((event) => ({ ...event, seq: 0 }));
    assert.deepEqual(unnumbered(again.events.slice(1)), unnumbered(log.events));
  });
});
