import assert from 'node:assert/strict';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { gatherExchanges } from '../../../src/core/log/recorded.ts';
import { recordCapture } from '../../../src/runtime/capture/recorder.ts';
import { eventually } from '../../support/eventually.ts';
import { CHAT_URL } from '../../support/traffic.ts';

describe("a capture's recorder", () => {
  let clock;
  let log;
  let pauses;
  let begin;
  beforeEach(() => {
    [clock, log, pauses] = [0, new MemoryLog(), 0];
    const observe = recordCapture(
      log,
      () => pauses++,
      () => clock,
    );
    begin = (body?) => observe({ method: 'POST', url: CHAT_URL, headers: [], body });
  });
  const rush = () => Array.from({ length: 20 }, (_, at) => ((clock = at), begin()));
  const recorded = () => gatherExchanges(log.events);

  it('keeps the time of each step that had to wait, and has them all at the pause', () => {
    const observers = rush();
    assert.equal(recorded().length, 8);
    for (const [at, observer] of observers.entries()) {
      clock = 100 + at;
      observer.response(200, []);
      observer.chunk(Buffer.from(`${at}`));
      clock = 200 + at;
      assert.deepEqual([pauses, recorded().length], [0, 8]);
      observer.end('complete');
    }
    assert.deepEqual(
      recorded().map(({ request, response, chunks, end }) => [request.at, response.at, chunks, end.at]),
      observers.map((_, at) => [at, 100 + at, [{ afterMs: 100, text: `${at}` }], 200 + at]),
    );
    assert.equal(pauses, 1);
  });

  it('catches up soon in a rush, and at once when much is waiting', async () => {
    rush();
    await eventually(() => assert.equal(recorded().length, 20));
    begin(Buffer.alloc(5 << 20));
    assert.equal(recorded().length, 21);
  });
});
