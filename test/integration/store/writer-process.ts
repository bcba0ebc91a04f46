/** Writes to a shared home and prints each step once it is committed: `writer-process.ts HOME SESSION STEPS`. */
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { addSession, noiseText, notice } from '../../support/sample-store.ts';

const [home, id, steps] = process.argv.slice(2);
writeSync(1, 'loaded\n');
await once(process.stdin, 'data');

const store = openStore(home);
const owner = { id: `pid${process.pid}`, pid: process.pid };
if (store.sessions.get(id)) store.leases.acquire(id, owner);
else addSession(store, id, owner);

for (let step = 1; step <= Number(steps); step++) {
  const seq = store.sessions.get(id).lastSeq + 1;
  store.transaction(
    () => {
      const { hash } = store.blobs.put(id, Buffer.from(noiseText(id, 2000 + seq * 50)));
      store.log.append(id, owner.id, [notice(hash)]);
      store.values.set('kernel', 'count', Number(store.values.get('kernel', 'count') ?? 0) + 1);
    },
    { durable: step % 20 === 0 },
  );
  writeSync(1, `${seq}\n`);
  if (step % 50 !== 0) continue;
  addSession(store, owner.id, owner);
  store.sessions.delete(owner.id);
}
store.dispose();
process.stdin.destroy();
