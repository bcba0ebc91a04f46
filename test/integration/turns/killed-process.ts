/** Run as a process: plays one turn in a home, and kills itself just before or after the store's nth write. */
import { startRig } from '../../support/session-rig.ts';

const [home, baseUrl, nth] = process.argv.slice(2);
const rig = await startRig({ home, connection: { baseUrl }, config: { policy: { edit_file: 'ask' } } });
await rig.act('turn.send', { text: 'go' });
process.stdout.write(rig.sessionId);

let writes = 0;
const count = () => ++writes === Number(nth) && process.kill(process.pid, 'SIGKILL');
function counted<Args extends unknown[], Result>(write: (...args: Args) => Result) {
  return (...args: Args) => {
    const result = write(...args);
    // In a microtask, so that the write's transaction has committed.
    queueMicrotask(count);
    return result;
  };
}
rig.store.log.append = counted(rig.store.log.append.bind(rig.store.log));
rig.store.transaction = counted(rig.store.transaction.bind(rig.store)) as typeof rig.store.transaction;

await rig.session.idle();
for (const gate of rig.waiting()) await rig.decide({ type: 'approve' }, gate);
process.stderr.write(`writes: ${writes}\n`);
await rig.close();
