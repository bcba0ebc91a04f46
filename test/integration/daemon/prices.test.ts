import assert from 'node:assert/strict';
import { closeDaemons, joinHome, startHome, turnEnded } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';

describe('a change of prices', () => {
  afterEach(closeDaemons);

  it('reaches the next answer about findings, the ledger and costs, in every daemon', async () => {
    const { home, client, sessionId } = await startHome(['One.', 'Two.', 'Three.']);
    for (const text of ['1', '2', '3']) await client.act('turn.send', { sessionId, text });
    await turnEnded(client, sessionId);
    const other = await joinHome(home, 'other');
    const topics = [];
    other.client.watch(({ topic }) => topics.push(topic));

    async function microsAt(price, asked) {
      await client.act('prices.set', {
        overrides: { 'scripted-model': { input: price, cacheRead: price, output: price } },
      });
      const ask = (name) => asked.query(name, { sessionId });
      const { usd, findings } = await ask('findings.list');
      const figures = [
        usd,
        findings[0].usd,
        (await ask('ledger.totals')).usd,
        (await ask('lifetime.totals')).input.usd,
      ];
      return figures.map((figure) => Math.round(figure * 1e6));
    }
    for (const asked of [client, other.client]) {
      const cheap = await microsAt(1, asked);
      assert.ok(Math.min(...cheap) > 0, cheap.join());
      for (const [at, dear] of (await microsAt(10, asked)).entries()) assert.equal(Math.round(dear / 10), cheap[at]);
    }
    await eventually(() => assert.ok(topics.includes('kernel')));
  });
});
