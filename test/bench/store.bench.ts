/** The store's size after a growing conversation, run by the real daemon and harness against a scripted model. */
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { startDaemon } from '../../src/daemon/daemon.ts';
import { chunkBytes } from '../../src/log/chunks.ts';
import { openStore } from '../../src/store/open-store.ts';
import { scrubbedEnv, tempDir } from '../support/home.ts';
import { fileBytes, newStore, noise } from '../unit/store/sample.ts';
import { median, report } from './report.ts';

const CALLS_PER_TURN = 5;
const VOCABULARY = Array.from({ length: 4096 }, (_, index) =>
  String.fromCharCode(...noise(index, 2 + (index % 8)).map((byte) => 97 + (byte % 26))),
);

/** Invented words with skewed frequencies. They compress less than English does, and no two texts repeat. */
function prose(seed: unknown, words: number): string {
  const random = noise(seed, words * 2);
  const pick = (index: number) => Math.floor(VOCABULARY.length ** (random.readUInt16LE(index * 2) / 0x10000));
  return Array.from({ length: words }, (_, index) => VOCABULARY[pick(index)]).join(' ');
}

/** Each turn writes and reads two files, and then answers. */
function reply({ step, messages }) {
  const turn = messages.filter(({ role }) => role === 'user').length;
  const file_path = `/notes/${turn}-${step >> 1}.md`;
  if (step === CALLS_PER_TURN - 1) return prose(['answer', turn], 60);
  if (step % 2 === 1) return { toolCalls: [{ name: 'read_file', args: { file_path } }] };
  return { toolCalls: [{ name: 'write_file', args: { file_path, content: prose(file_path, 60) } }] };
}

async function converse(calls: number) {
  const home = tempDir('home');
  const model = await startScriptedModel(reply);
  const daemon = await startDaemon({ home, env: scrubbedEnv(home), fetch, name: 'serve' });
  const client = daemon.client('bench');
  const connection = {
    name: 'Scripted',
    api: 'openai-responses',
    baseUrl: model.baseUrl,
    model: 'scripted-model',
  } as const;
  await client.act('connection.add', { ...connection, offers: ['completions'], credential: { kind: 'none' } });
  const { sessionId } = await client.act('session.create', { config: { compactAtTokens: 100_000_000 } });
  for (let turn = 0; turn < calls / CALLS_PER_TURN; turn++) {
    await client.act('turn.send', { sessionId, text: prose(['prompt', turn], 150) });
    await daemon.settled(sessionId);
  }
  await daemon.dispose();
  await model.close();
  if (model.requests.length !== calls) throw new Error(`Expected ${calls} calls, and saw ${model.requests.length}.`);

  const parts = model.requests.flatMap(({ parsed }) => [parsed.instructions, parsed.input, parsed.tools]);
  const distinct = new Set(parts.flat().map((part) => JSON.stringify(part) ?? ''));
  const store = openStore(home);
  const chunks = store.log.read(sessionId, 0).flatMap((event) => (event.kind === 'http.chunks' ? event.chunks : []));
  store.dispose();
  const contentBytes = Buffer.byteLength([...distinct].join('')) + Buffer.concat(chunks.map(chunkBytes)).length;
  return { storeBytes: fileBytes(home), contentBytes, requests: model.requests.map(({ raw }) => raw) };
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
