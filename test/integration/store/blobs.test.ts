import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { addSession, fileBytes, newStore, noise, noiseText } from '../../support/sample-store.ts';

const TOOLS = noiseText('tools', 8000);
const MESSAGE_BYTES = 1000;
const message = (...seed) => ({ role: 'user', content: noiseText(seed, MESSAGE_BYTES) });
const history = (count, who = 0) => Array.from({ length: count }, (_, index) => message(who, index));
const request = (system, messages) => Buffer.from(JSON.stringify({ system, messages, tools: TOOLS }));

/** The space that the requests take beyond an empty store's, having checked that each reads back. */
function spaceFor(calls, requestAt, { reopenEvery = Infinity } = {}) {
  const { home, store: empty } = newStore();
  empty.dispose();
  const emptyBytes = fileBytes(home);
  let store = openStore(home);
  const hashes = [];
  for (let call = 1; call <= calls; call++) {
    hashes.push(store.blobs.put('s', requestAt(call)).hash);
    if (call % reopenEvery !== 0 && call < calls) continue;
    store.dispose();
    store = openStore(home);
  }
  for (const call of [calls, 1, calls >> 1]) assert.ok(requestAt(call).equals(store.blobs.get(hashes[call - 1])));
  store.dispose();
  return fileBytes(home) - emptyBytes;
}

describe('blobs', () => {
  const long = history(300);
  const shapes = {
    'a growing conversation': [(call) => request('Be brief.', long.slice(0, call))],
    'a system prompt that holds the time': [(call) => request(`It is ${call * 61}.`, long.slice(0, call))],
    'a process for every call': [(call) => request('Be brief.', long.slice(0, call)), { reopenEvery: 1 }],
    'a window that slides': [(call) => request('Be brief.', long.slice(Math.max(0, call - 40), call))],
    'thirty conversations at once': [(call) => request('Be brief.', history(Math.ceil(call / 30), call % 30))],
    'thirty at once, each prompt holding the time': [
      (call) => request(`It is ${call * 61}.`, history(Math.ceil(call / 30), call % 30)),
    ],
    'the conversation several times in one value': [
      (call) => Buffer.from(JSON.stringify([1, 2, 3].map((send) => [send + call, long.slice(0, call)]))),
    ],
  };
  for (const [shape, [requestAt, options]] of Object.entries(shapes)) {
    it(`stores only what is new, for ${shape}`, () => {
      const copies = shape.includes('several') ? 3 : 1;
      const space = spaceFor(300, requestAt, options);
      assert.ok(space < 1.3 * copies * 300 * MESSAGE_BYTES, `${space} bytes`);
    });
  }

  it('reads back every version after any edits, in any order, from another connection', async () => {
    const { home, store } = newStore();
    let run = 0;
    const edit = fc.record({
      from: fc.nat(),
      at: fc.nat(),
      cut: fc.oneof(fc.nat(40), fc.nat(9000)),
      length: fc.oneof(fc.nat(40), fc.nat(12_000)),
      insert: fc.constantFrom('noise', 'run', 'copy'),
    });
    const property = fc.property(fc.array(edit, { maxLength: 70, size: 'max' }), (edits) => {
      const id = `run${run++}`;
      addSession(store, id);
      const versions = [noise(id, 5000), Buffer.alloc(0)];
      for (const { from, at, cut, length, insert } of edits) {
        const base = versions.at(from % 3 === 0 ? from % versions.length : -1);
        const donor = versions[at % versions.length].subarray(cut, cut + length);
        const added = { noise: noise(from, length), run: Buffer.alloc(length, 'ab'), copy: donor }[insert];
        const position = at % (base.length + 1);
        versions.push(Buffer.concat([base.subarray(0, position), added, base.subarray(position + cut)]));
      }
      const hashes = versions.map((version) => store.blobs.put(id, version).hash);
      const reader = openStore(home);
      const order = [...versions.keys()].sort((a, b) => hashes[a].localeCompare(hashes[b]));
      for (const index of order) assert.ok(versions[index].equals(reader.blobs.get(hashes[index])));
      reader.dispose();
    });
    await fc.assert(property, { seed: 2, numRuns: 40 });
    store.dispose();
  });

  it('is not affected by callers that reuse their buffers', () => {
    const { store } = newStore();
    const bytes = noise(1, 5000);
    const { hash } = store.blobs.put('s', bytes);
    bytes.fill(0);
    store.blobs.get(hash).fill(1);
    assert.deepEqual(store.blobs.get(hash), noise(1, 5000));
    store.dispose();
  });

  it('keeps large binaries and long runs of one byte', () => {
    const { home, store } = newStore();
    const large = [noise(1, 6 << 20), Buffer.alloc(6 << 20, 'a'), Buffer.alloc(7 << 20, 'a').fill('b', 9, 10)];
    const hashes = large.map((bytes) => store.blobs.put('s', bytes).hash);
    store.dispose();
    const reader = openStore(home);
    for (const [index, hash] of hashes.entries()) assert.ok(large[index].equals(reader.blobs.get(hash)));
    reader.dispose();
  });
});
