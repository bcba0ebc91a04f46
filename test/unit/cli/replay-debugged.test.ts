import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { ExchangeRecorder } from '../../../src/sources/http/exchange-recorder.ts';
import { replyFrom } from '../../../src/sources/proxy/replay-fetch.ts';
import { ReplayMatcher } from '../../../src/sources/proxy/replay-matcher.ts';
import { CHAT_URL } from '../../support/traffic.ts';

const HOUR_MS = 3_600_000;
const STREAM = [['content-type', 'text/event-stream']];
const asking = (body) => ({ method: 'POST', url: CHAT_URL, headers: [], body: Buffer.from(body) });

describe('a replay of a debugged run', () => {
  let log;
  let now;
  beforeEach(() => ([log, now] = [new MemoryLog(), 0]));
  const matcher = () => new ReplayMatcher(log, { keepsAborted: true });
  const start = (body) => new ExchangeRecorder(log, {}, () => now, asking(body));
  function hold(recorder, side) {
    recorder.pause(side, 'step');
    now += HOUR_MS;
    return recorder;
  }
  function answer(recorder, status, body) {
    recorder.response(status, []);
    recorder.chunk(Buffer.from(body));
    recorder.end('complete');
  }
  /** At the recorded pace, so that an hour's pause would show. */
  async function replayed(body) {
    const reply = await replyFrom(matcher().take(asking(body)), 'recorded', new AbortController().signal);
    return [reply.status, reply.rawHeaders, await text(reply.body)];
  }

  it('matches what the program sent, and not what went out, and leaves out the pause', async () => {
    const recorder = hold(start('own'), 'request');
    recorder.edit('request', Buffer.from('edited'));
    recorder.resume();
    answer(recorder, 200, 'answer');
    assert.deepEqual(await replayed('own'), [200, [], 'answer']);
    assert.equal(matcher().find(asking('edited')), undefined);
    const { request, sentBody } = matcher().take(asking('own'));
    assert.deepEqual([request.at, String(Buffer.from(log.readBlob(sentBody.hash)))], [HOUR_MS, 'edited']);
  });

  it('forgets an edit that was undone', () => {
    const recorder = hold(start('own'), 'request');
    for (const body of ['edited', 'own']) recorder.edit('request', Buffer.from(body));
    recorder.resume();
    assert.equal(matcher().take(asking('own')).sentBody, undefined);
  });

  it("gives the answer that a person put in place of the provider's, or of none", async () => {
    const changed = start('changed');
    answer(changed, 500, 'fault');
    hold(changed, 'answer');
    const written = hold(start('written'), 'request');
    written.end('aborted');
    for (const recorder of [changed, written]) {
      recorder.edit('answer', Buffer.from('mine'), { headers: STREAM });
      recorder.resume();
    }
    for (const body of ['changed', 'written']) assert.deepEqual(await replayed(body), [200, STREAM[0], 'mine']);
  });

  it('has no answer for a request that was held to the end, which keeps its number all the same', () => {
    hold(start('held'), 'request').end('aborted');
    answer(start('next'), 200, 'answer');
    assert.throws(() => matcher().take(asking('held')), { name: 'ReplayMiss' });
    assert.equal(matcher().take(asking('next')).number, 2);
  });
});
