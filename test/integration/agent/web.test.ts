import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { startPaperServer } from '../../../fixtures/paper-server/index.ts';
import { createWeb, textOf } from '../../../src/agent/papers/web.ts';
import { closeLater, closeServers } from '../../support/agent-harness.ts';

const settle = () => new Promise((resolve) => setImmediate(resolve));

describe("the tools' network", () => {
  afterEach(closeServers);

  async function start(intercept, now = () => 0) {
    const site = closeLater(await startPaperServer([], { intercept }));
    const web = createWeb({ fetch, now, services: site.services });
    const get = (signal) => web({ url: site.services.arxivApiUrl, limit: 'arxivApiMs', service: 'arXiv', signal });
    return { site, get };
  }

  it('tries again after a 429 and after "Rate exceeded." with a 200', async () => {
    const answers = [{ status: 429, body: '' }, { body: 'Rate exceeded.' }, { body: 'Feed' }];
    const { get } = await start(() => answers.shift());
    assert.equal(textOf(await get()), 'Feed');
  });

  it('takes a 406 for throttling from arXiv alone, and not in a replay of the first revision', async () => {
    for (const [service, revision, statuses] of [
      ['arXiv', undefined, [406, 406, 200]],
      ['OpenAlex', undefined, [406]],
      ['arXiv', 1, [406]],
    ]) {
      const answers = [406, 406, 200].map((status) => ({ status, body: '' }));
      const { site } = await start(() => answers.shift());
      const web = createWeb({ fetch, now: () => 0, services: site.services, revision });
      const { status } = await web({ url: site.services.arxivApiUrl, limit: 'arxivApiMs', service });
      assert.deepEqual([site.requests.length, status], [statuses.length, statuses.at(-1)]);
    }
    const { get } = await start(() => ({ status: 406, body: '' }));
    await assert.rejects(get(), /arXiv is refusing requests/);
  });

  it('gives up after three refusals, or at once when told to wait long', async () => {
    for (const [headers, attempts] of [
      [{}, 3],
      [{ 'retry-after': '3600' }, 1],
    ]) {
      const { get, site } = await start(() => ({ status: 429, headers, body: '' }));
      await assert.rejects(get(), /arXiv is refusing requests/);
      assert.equal(site.requests.length, attempts);
    }
  });

  it('caches an answer for a day, and never a server error', async () => {
    let nowMs = 0;
    const answers = [{ status: 500, body: 'a' }, { body: 'b' }, { body: 'c' }];
    const { get } = await start(
      () => answers.shift(),
      () => nowMs,
    );
    const seen = [];
    for (nowMs of [0, 0, 86_399_999, 86_400_000]) seen.push(textOf(await get()));
    assert.deepEqual(seen, ['a', 'b', 'b', 'c']);
  });

  it('stops a request that is cancelled, and names a service that is down', async () => {
    const stop = new AbortController();
    const { get, site } = await start(() => new Promise(() => stop.abort()));
    await assert.rejects(get(stop.signal), { name: 'AbortError' });
    await site.close();
    await assert.rejects(get(), /arXiv could not be reached/);
  });

  it('asks arXiv once in three seconds across agents, and a cancelled request gives up its place', async () => {
    mock.timers.enable({ apis: ['setTimeout'] });
    try {
      const asked = [];
      const fake = async (url) => new Response(String(asked.push(url.at(-1))));
      const get = (name, signal) =>
        createWeb({ fetch: fake, now: () => 0, services: {} })({
          url: `https://arxiv.invalid/${name}`,
          limit: 'arxivApiMs',
          service: 'arXiv',
          signal,
        });
      const stop = new AbortController();
      const [first, cancelled, last] = [get('a'), get('b', stop.signal), get('c')];
      await first;
      stop.abort();
      await assert.rejects(cancelled, { name: 'AbortError' });
      mock.timers.tick(2999);
      await settle();
      assert.deepEqual(asked, ['a']);
      mock.timers.tick(1);
      await last;
      assert.deepEqual(asked, ['a', 'c']);
    } finally {
      mock.timers.reset();
    }
  });
});
