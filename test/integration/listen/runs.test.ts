import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { writeCall } from '../../../src/core/calls/neutral.ts';
import { KeptMarks } from '../../../src/runtime/listen/kept-marks.ts';
import { Runs } from '../../../src/runtime/listen/runs.ts';
import { openStore, storeFile } from '../../../src/runtime/store/open-store.ts';
import { receiverRoute } from '../../../src/sources/otlp/receiver.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';
import { storedInputs, storedSessions } from '../../support/spans.ts';
import { useServers } from '../../support/traffic.ts';

describe("listen's sessions over time", () => {
  const { serve } = useServers();
  let home;
  let runs;
  afterEach(() => runs?.dispose());

  function open(limits) {
    home = tempDir();
    runs = new Runs({ home, warn: assert.fail, onStart() {}, limits });
  }

  /** Gives the function that writes the call and ends it. */
  function begin(program, input) {
    const { log, end } = runs.beginCall(program, program, input);
    return () => {
      writeCall(log, { id: `${input}`, api: 'otlp', at: 1, request: {}, answer: { usage: { input, output: 1 } } });
      end();
    };
  }

  it('ends one that is quiet, but not while a call is open', async () => {
    open({ quietMs: 10 });
    const finishSlow = begin('slow', 1);
    begin('quick', 2)();
    await eventually(() => assert.equal(storedSessions(home).at(-1)?.isOpen, false));
    begin('slow', 3)();
    finishSlow();
    begin('quick', 4)();
    assert.equal(await runs.dispose(), true);
    assert.deepEqual(storedInputs(home), [
      ['slow', [3, 1]],
      ['quick', [2]],
      ['quick', [4]],
    ]);
  });

  it('limits the calls of one, and how many are open, and loses no call', async () => {
    open({ callsEach: 2, open: 2 });
    const finishFirst = begin('busy', 1);
    for (const [program, input] of [
      ['busy', 2],
      ['busy', 3],
      ['b', 4],
      ['c', 5],
      ['busy', 6],
    ])
      begin(program, input)();
    finishFirst();
    await runs.dispose();
    assert.deepEqual(storedInputs(home).map(String).toSorted(), ['b,4', 'busy,2,1', 'busy,3', 'busy,6', 'c,5']);
  });

  it('asks for spans again later while the store is behind', async () => {
    open({ backlog: 3 });
    const receiver = { isBusy: () => runs.isBehind, traces() {}, refused() {} };
    const route = receiverRoute(receiver);
    const origin = await serve((request, response) => route.handle(request, response, request.url));
    const post = () =>
      fetch(`${origin}/v1/traces`, { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{}' });
    const lock = new DatabaseSync(storeFile(home));
    lock.exec('BEGIN EXCLUSIVE');
    begin('shop', 1)();
    const { status, headers } = await post().finally(() => lock.close());
    assert.deepEqual([status, headers.get('retry-after')], [503, '2']);
    await eventually(async () => assert.equal((await post()).status, 200));
  });

  it('says at once that the store refuses calls, and calls them stored only when they are', async () => {
    const heard = [];
    home = tempDir();
    openStore(home).dispose();
    runs = new Runs({ home, warn: (message) => heard.push(message), onStart() {} });
    const db = new DatabaseSync(storeFile(home));
    db.exec("CREATE TRIGGER no BEFORE INSERT ON sessions BEGIN SELECT RAISE(ABORT, 'no room'); END");
    begin('shop', 1)();
    runs.whenStored(() => heard.push(storedInputs(home)));
    await eventually(() => assert.equal(heard.length, 1));
    assert.match(heard.pop(), /cannot be stored just now.*no room/);
    db.exec('DROP TRIGGER no');
    db.close();
    await eventually(() => assert.deepEqual(heard, [[['shop', [1]]]]));
  });

  it('forgets the oldest spans, so that their file stays small', () => {
    home = tempDir();
    const marks = new KeptMarks(home, assert.fail);
    for (let at = 0; at <= 200_000; at++) marks.add(`${at}`);
    marks.takeUnsaved()();
    const again = new KeptMarks(home, assert.fail);
    assert.deepEqual([marks.has('0'), again.has('0'), again.has('150000')], [false, false, true]);
    assert.ok(statSync(join(home, 'listen-spans')).size < 2e6);
  });
});
