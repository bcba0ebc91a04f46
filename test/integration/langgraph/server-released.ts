import assert from 'node:assert/strict';
import { fetchThrough, releases, SERVER_ORIGIN } from '../released/releases.ts';

export function testReleased(rig) {
  for (const release of releases()) {
    it(`goes on, on the same thread, with a server's session that ${release.name} stored`, async () => {
      rig.home = release.home();
      await rig.startClient({ fetch: fetchThrough({ [SERVER_ORIGIN]: rig.dev.url }) });
      const session = rig.open(release.read('contents.json').sessions.server);
      const [before, saidBefore, threadId] = [session.index(), await session.said(), session.thread()];
      // A dev server keeps its threads in memory, so this one is given the thread again, without its state.
      await rig.sdk.threads.create({ threadId });

      await session.ask('Work');
      assert.equal((await rig.sdk.runs.list(threadId)).length, 1);
      assert.deepEqual((await session.said()).slice(0, saidBefore.length + 1), [...saidBefore, 'Work']);
      assert.ok(rig.billed().length > 0);
      assert.equal(session.index().calls.length, before.calls.length + rig.billed().length);
    });
  }
}
