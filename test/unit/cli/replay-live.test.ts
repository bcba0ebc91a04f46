import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { placeholderKeys } from '../../../src/sources/proxy/replay-keys.ts';
import { ReplayMatcher } from '../../../src/sources/proxy/replay-matcher.ts';
import { Replayer } from '../../../src/sources/proxy/replayer.ts';
import { CHAT_URL, logOf, SEEDED } from '../../support/traffic.ts';

/** A prompt that begins with `count` is a request that is no call. */
const requestOf = (content) => ({
  method: 'POST',
  url: content.startsWith('count') ? 'https://models.test/v1/messages/count_tokens' : CHAT_URL,
  headers: [],
  body: Buffer.from(JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] })),
});

/** What becomes of each prompt: the place in the recording that answers it, `live` or `miss`. */
async function fates(recorded, options, asked) {
  const log = logOf(...recorded.map((prompt, index) => ({ ...requestOf(prompt), answer: [`${index + 1}`] })));
  const matcher = new ReplayMatcher(log, { keepsAborted: true });
  const replayer = new Replayer({ matcher, pace: 'instant', onMiss() {}, onLive() {}, ...options });
  const send = async () => ({ status: 200, rawHeaders: [], body: [Buffer.from('live')] });
  const found = [];
  for (const prompt of asked) {
    const reply = await replayer.answer({ request: requestOf(prompt), left: new AbortController().signal, send });
    found.push(reply.status === 200 ? await text(reply.body) : 'miss');
  }
  return found.join(' ');
}

describe('a replay that goes live from a call', () => {
  const CITIES = ['Weather in Oslo', 'Trains to Rome', 'Hotels near Bern', 'Maps of Kyiv'];

  it('draws the line by the recording, in whatever order the calls arrive', async () => {
    const order = fc.shuffledSubarray([1, 2, 3, 4], { minLength: 4 });
    const property = fc.asyncProperty(order, fc.integer({ min: 1, max: 5 }), async (numbers, liveFrom) => {
      // Those that go live have changed too.
      const asked = numbers.map((number) => CITIES[number - 1] + (number >= liveFrom && number % 2 ? ' today' : ''));
      const expected = numbers.map((number) => (number < liveFrom ? number : 'live')).join(' ');
      assert.equal(await fates(CITIES, { liveFrom }, asked), expected);
    });
    await fc.assert(property, SEEDED);
  });

  it('misses on what may be an earlier call, and sends what is new once those have come', async () => {
    assert.equal(await fates(CITIES, { liveFrom: 3 }, ['Trains to Pisa', CITIES[0]]), 'miss 1');
    assert.equal(await fates(['A long first question', 'Short'], { liveFrom: 2 }, ['Unlike either']), 'miss');
    assert.equal(await fates(CITIES, { liveFrom: 2 }, [CITIES[0], 'Weather in Riga', CITIES[0]]), '1 live live');
  });

  it('counts identical calls one by one, and counts nothing that is no call', async () => {
    const prompts = ['count', 'a', 'count', 'a', 'count', 'a'];
    assert.equal(await fates(prompts, { liveFrom: 2 }, prompts), '1 2 3 live live live');
  });
});

describe('a replay that goes live on a miss', () => {
  it('comes back to the recording for a request that it holds', async () => {
    assert.equal(await fates(['a', 'b', 'c'], { liveOnMiss: true }, ['a', 'other', 'c', 'a']), '1 live 3 1');
  });

  it('gives no placeholder to a client that has a key of another kind', () => {
    const env = { ANTHROPIC_AUTH_TOKEN: 'mine' };
    assert.deepEqual(Object.keys(placeholderKeys(env, { inFiles: [] })), ['OPENAI_API_KEY', 'GEMINI_API_KEY']);
  });
});
