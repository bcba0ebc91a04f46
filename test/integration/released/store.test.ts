import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { startDaemon } from '../../../src/runtime/daemon/daemon.ts';
import { importSession } from '../../../src/runtime/daemon/transfers.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { closeDaemons, joinHome } from '../../support/daemon-rig.ts';
import { answerOf, fieldsOf, shortened } from './compare.ts';
import { assertNone, unexplained } from './corrections.ts';
import { digestLog, useDaemon } from './daemon-uses.ts';
import { fetchThrough, releases } from './releases.ts';

for (const release of releases()) {
  const { sessions, logs, recordings } = release.read('contents.json');

  describe(`what ${release.name} stored`, () => {
    let client, home;
    before(async () => {
      home = release.home();
      ({ client } = await joinHome(home, 'user', { fetch: fetchThrough({}) }));
    });
    after(closeDaemons);

    async function assertAnswers(subject: string, answers, sessionId?: string) {
      assert.ok(answers.length > 0);
      const breaks = [];
      for (const { name, params, result, fields } of answers) {
        const today = await answerOf(client, name, { sessionId, ...params });
        const asked = `${subject}: ${name} ${JSON.stringify(params)} `;
        const lost = fields && new Set(fields).difference(new Set(fieldsOf(today, name)));
        breaks.push(
          ...(lost ? [...lost].map((field) => `${asked}lacks ${field}`) : unexplained(result, shortened(today), asked)),
        );
      }
      assertNone(breaks);
    }

    it('has its sessions, connections, defaults, commands and memory', () =>
      assertAnswers('kernel', release.read('answers/kernel.json')));

    for (const [name, sessionId] of Object.entries(sessions)) {
      it(`has every event and blob of the session "${name}", and answers every query as it did`, async () => {
        assert.deepEqual(await digestLog(client, sessionId), logs[name]);
        await assertAnswers(name, release.read(`answers/${name}.json`), sessionId);
      });
    }

    for (const file of Object.keys(recordings)) {
      it(`opens ${file} whole, with the totals and fields that it had`, async () => {
        // What the action does, without the thread that it would start for each file.
        const [store, sessionId] = [openStore(home), randomUUID()];
        await importSession(store, { sessionId, path: release.recording(file) }).finally(() => store.dispose());
        assert.deepEqual(await digestLog(client, sessionId), logs[file]);
        const answers = release.read('answers/recordings.json').filter((answer) => answer.file === file);
        await assertAnswers(file, answers, sessionId);
      });
    }
  });

  describe(`a daemon on the store of ${release.name}`, () => {
    const released = release.read('uses.json');
    for (const title of Object.keys(released)) {
      it(title, async () => assertNone(unexplained(released[title], await useDaemon(startDaemon, release, title), '')));
    }
  });
}
