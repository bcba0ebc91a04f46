import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { setImmediate as turn } from 'node:timers/promises';
import { watchArrivals } from '../../../src/sources/proxy/transparent/arrivals.ts';

/** One connection comes with each turn, until the wait for the first has ended. Gives how many came. */
async function arrivedBeforeFirstGoesOn(most, msPerTurn) {
  const server = new EventEmitter();
  let count = 1;
  let hasGoneOn = false;
  const allArrived = watchArrivals(server, () => count * msPerTurn);
  server.emit('connection');
  const waiting = allArrived().then(() => (hasGoneOn = true));
  while (count < most) {
    await turn();
    if (hasGoneOn) break;
    count++;
    server.emit('connection');
  }
  await waiting;
  return count;
}

describe('a rush of connections', () => {
  it('is taken in whole before the first goes on', async () => {
    assert.equal(await arrivedBeforeFirstGoesOn(100, 0), 100);
  });

  it('holds none for longer than 50 ms, though more keep coming', async () => {
    assert.equal(await arrivedBeforeFirstGoesOn(100, 10), 6);
  });
});
