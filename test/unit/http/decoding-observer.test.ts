import assert from 'node:assert/strict';
import { setImmediate as nextRead } from 'node:timers/promises';
import { DecodingObserver } from '../../../src/sources/http/decoding-observer.ts';

describe('the observer of a proxied response', () => {
  it('hears the chunks of one read as one, and all of them before the end', async () => {
    const heard = [];
    const inner = {
      response: () => {},
      chunk: (bytes) => heard.push(Buffer.from(bytes).toString()),
      end: (outcome) => heard.push(outcome),
    };
    const observer = new DecodingObserver(inner, () => {});
    observer.response(200, []);
    for (const text of ['a', 'b']) observer.chunk(Buffer.from(text));
    await nextRead();
    assert.deepEqual(heard, ['ab']);

    for (const text of ['c', 'd']) observer.chunk(Buffer.from(text));
    observer.end('complete');
    await nextRead();
    assert.deepEqual(heard, ['ab', 'cd', 'complete']);
  });
});
