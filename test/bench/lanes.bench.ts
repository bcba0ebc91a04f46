/** Sorting a server's interleaved conversations into lanes, and showing them: time per call must not grow with their number. */
import assert from 'node:assert/strict';
import { inspectionText } from '../../src/hosts/cli/inspect-text.ts';
import { asks, result, Wire } from '../support/conversations.ts';
import { assistant, system, user, words } from '../support/wire-sessions.ts';
import { report } from './report.ts';

const CALLS_EACH = 4;

function serverTraffic(count) {
  const wire = new Wire();
  const histories = Array.from({ length: count }, (_, id) => [
    system(`Customer ${id}.${words(1000)}`),
    user(`Order ${id}?`),
  ]);
  for (let round = 0; round < CALLS_EACH; round++) {
    for (const [id, messages] of histories.entries()) {
      const answer = round % 2 === 0 ? asks([`call_${round}`, 'look_up', { id }]) : assistant('It has shipped.');
      wire.chat(messages, answer, { input: 1100 });
      messages.push(answer, round % 2 === 0 ? result(`call_${round}`, 'Shipped.') : user('And now?'));
    }
  }
  return wire;
}

function heapBytes() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

function cpuMs(work) {
  const start = process.cpuUsage();
  const value = work();
  return [value, process.cpuUsage(start).user / 1000];
}

function measure(count) {
  const wire = serverTraffic(count);
  const before = heapBytes();
  const [index, sortMs] = cpuMs(() => wire.index());
  const keptKb = (heapBytes() - before) / 1024 / count;
  assert.deepEqual(
    [...index.lanes.values()].map(({ calls }) => calls.length),
    Array(count).fill(CALLS_EACH),
  );
  const [, showMs] = cpuMs(() => [...inspectionText(index)]);
  return { sortMs, showMs, keptKb };
}

const [few, many] = [measure(1000), measure(5000)];
for (const [what, field] of [
  ['lanes', 'sortMs'],
  ['inspect', 'showMs'],
]) {
  const detail = `${Math.round(many[field])} ms against ${Math.round(few[field])} ms of CPU`;
  report(`${what}, per call, 5,000 conversations against 1,000`, many[field] / few[field] / 5, {
    unit: '×',
    atMost: 1.5,
    detail,
  });
}
report('the index of one conversation of four calls', many.keptKb, { unit: ' KB' });
