import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { axisOver, extentOf, ticksOf } from '../../../webview/panels/events/axis.ts';
import { SEEDED } from '../../support/traffic.ts';
import { TimedRun, twoReaders } from '../../support/timed-run.ts';
import { ask, chatAnswer, WireLog } from '../../support/wire-log.ts';

describe("the waterfall's bars", () => {
  const rowsOf = (run) => ask(run.index(), 'timeline.rows', { bars: true }).rows;

  it('lie on one clock, with the idle hours folded and named', () => {
    const rows = rowsOf(twoReaders());
    const barOf = (label) => rows.findLast((row) => row.label === label).bar;
    const parts = (waiting, streaming) => [
      { kind: 'waiting', ms: waiting },
      { kind: 'streaming', ms: streaming },
    ];
    assert.deepEqual(barOf('call 3'), { fromMs: 3000, parts: parts(1000, 7000) });
    assert.deepEqual(barOf('task'), { fromMs: 3000, parts: [{ kind: 'tools', ms: 8000 }], isSubagent: true });
    assert.deepEqual(barOf('gate'), { fromMs: 14_000, parts: [{ kind: 'approvals', ms: 8000 }] });
    assert.deepEqual(barOf('user'), { fromMs: 24_000, parts: [], idleMs: 7_200_000 });
    assert.deepEqual(barOf('call 5'), { fromMs: 24_000, parts: parts(2000, 4000) });
  });

  it('give other HTTP its own length, though it is neither work nor the measure of the axis', () => {
    const run = new WireLog().exchange({ response: chatAnswer() }).exchange({ path: '/telemetry' });
    const [call, other] = rowsOf(run)
      .slice(1)
      .map(({ bar }) => bar);
    assert.deepEqual(other, { fromMs: 30, parts: [{ kind: 'other', ms: 30 }] });
    assert.deepEqual(extentOf([call, other], undefined), { fromMs: 0, toMs: 30 });
  });

  it('grow from the last event while they run', () => {
    const { bar } = rowsOf(new TimedRun().turn(0).call(1, 3)).at(-1);
    assert.deepEqual(extentOf([bar], undefined), { fromMs: 1000, toMs: 3000 });
    assert.deepEqual(extentOf([bar], bar.runningAt + 4000), { fromMs: 1000, toMs: 7000 });
  });

  it('get an axis that holds them, with a few ticks, from a millisecond to a year', async () => {
    const length = fc.tuple(fc.nat(999), fc.nat(8)).map(([digits, power]) => digits * 10 ** power);
    const property = fc.property(length, length, fc.integer({ min: 2, max: 12 }), (fromMs, ms, most) => {
      const axis = axisOver({ fromMs, toMs: fromMs + ms }, most);
      const ticks = ticksOf(axis);
      assert.ok(axis.fromMs <= fromMs && axis.toMs >= fromMs + ms);
      assert.ok(ticks.length >= 1 && ticks.length <= most + 2, `${ticks.length} ticks`);
      assert.ok(ticks.every((tick) => tick >= axis.fromMs && tick <= axis.toMs));
    });
    await fc.assert(property, SEEDED);
  });
});

describe("a session's tracks", () => {
  const tracksOf = (run) => ask(run.index(), 'timeline.tracks').tracks;
  const names = (tracks) => tracks.map(({ label, lanes }) => `${label} ×${lanes}`);
  function withReaders(starts) {
    const run = new TimedRun().turn(0, 100).call(0, 1, 2);
    for (const [at, from] of starts.entries())
      run.tool('task', from, from + 5, { subagent: `r${at}` }).call(from, from + 1, from + 5, `r${at}`);
    return run;
  }

  it('put lanes that ran at once apart, and those that did not in one line', () => {
    assert.deepEqual(names(tracksOf(withReaders([2, 3, 20]))), ['main ×1', 'reader ×2', 'reader 2 ×1']);
  });

  it('are six at most, and drop no lane', () => {
    assert.deepEqual(names(tracksOf(withReaders(Array(9).fill(2)))).slice(4), ['reader 4 ×1', 'others ×5']);
  });

  it('stay small for 500 calls, and still show the slow one where it was', () => {
    const run = new TimedRun().turn(0, 1600).tool('build', 500, 1100);
    for (let call = 0; call < 500; call++) {
      const from = call * 2 + (call < 250 ? 0 : 600);
      run.call(from, from + 1, from + 2);
    }
    const [{ blocks }] = tracksOf(run);
    const slow = blocks.filter(({ kind }) => kind === 'tools').map(({ fromMs, toMs }) => [fromMs, toMs]);
    assert.ok(blocks.length <= 160);
    assert.deepEqual(slow, [[500_000, 1_100_000]]);
  });
});
