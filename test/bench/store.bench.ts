/** The store's size after a growing conversation, run by the real daemon and harness against a scripted model. */

import { chunkBytes } from '../../src/core/log/chunks.ts';
import { startDaemon } from '../../src/runtime/daemon/daemon.ts';
import { openStore } from '../../src/runtime/store/open-store.ts';
import { scrubbedEnv, tempDir } from '../support/home.ts';
import { fileBytes, newStore } from '../support/sample-store.ts';
import { CALLS_PER_TURN, connect, NEVER_COMPACT, promptOf } from './conversation.ts';
import { startPunctualModel } from './punctual-model.ts';
import { median, report } from './report.ts';

async function converse(calls: number) {
  const home = tempDir('home');
  const model = await startPunctualModel(0);
  const daemon = await startDaemon({ home, env: scrubbedEnv(home), fetch, name: 'serve' });
  const client = daemon.client('bench');
  await connect(client, model.baseUrl);
  const { sessionId } = await client.act('session.create', { config: NEVER_COMPACT });
  for (let turn = 0; turn < calls / CALLS_PER_TURN; turn++) {
    await client.act('turn.send', { sessionId, text: promptOf(turn) });
    await daemon.settled(sessionId);
  }
  await daemon.dispose();
  await model.close();
  if (model.requests.length !== calls) throw new Error(`Expected ${calls} calls, and saw ${model.requests.length}.`);

  const parts = model.requests
    .map((raw) => JSON.parse(raw.toString()))
    .flatMap((body) => [body.instructions, body.input, body.tools]);
  const distinct = new Set(parts.flat().map((part) => JSON.stringify(part) ?? ''));
  const store = openStore(home);
  const chunks = store.log.read(sessionId, 0).flatMap((event) => (event.kind === 'http.chunks' ? event.chunks : []));
  store.dispose();
  const contentBytes = Buffer.byteLength([...distinct].join('')) + Buffer.concat(chunks.map(chunkBytes)).length;
  return { storeBytes: fileBytes(home), contentBytes, requests: model.requests };
}

function timed(work: () => void): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}

function reportBlobTimes(requests: Buffer[]): void {
  const { home, store } = newStore();
  let hash = '';
  const putsMs = requests.map((request) => timed(() => (hash = store.blobs.put('s', request).hash)));
  store.dispose();
  const cold = openStore(home);
  const detail = `of ${kilobytes(requests.at(-1).length)}`;
  report('Storing one of the last 50 requests, median', median(putsMs.slice(-50)), { unit: ' ms', detail });
  report(
    'Reading the last request, nothing cached',
    timed(() => cold.blobs.get(hash)),
    { unit: ' ms' },
  );
  cold.dispose();
}

const kilobytes = (bytes: number) => `${Math.round(bytes / 1000).toLocaleString('en')} kB`;

const short = await converse(50);
const { storeBytes, contentBytes, requests } = await converse(500);
const against = (bytes: number) => ({ unit: '×', detail: `${kilobytes(storeBytes)} against ${kilobytes(bytes)}` });
report('Store after 500 calls / its distinct content', storeBytes / contentBytes, {
  atMost: 1.5,
  ...against(contentBytes),
});
report('Store after 500 calls / after 50', storeBytes / short.storeBytes, { atMost: 12, ...against(short.storeBytes) });
reportBlobTimes(requests);
