import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeRecording } from '../../../src/export/recording.ts';
import { checkLimits } from '../../../src/hosts/cli/check-limits.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { tempDir } from '../../support/home.ts';
import { chatAnswer, WireLog } from '../../support/wire-log.ts';

const PRICES = { m: { input: 2, cacheRead: 0.2, output: 10 } };

/** $0.00066 and $0.006, with a refused attempt between them. */
const twoCalls = () =>
  new WireLog()
    .exchange({ response: chatAnswer({ input: 1000, cached: 800, output: 10 }) })
    .exchange({ status: 429 })
    .exchange({ response: chatAnswer({ input: 3000 }) });

const holds = (log, limits) => checkLimits(log.index(PRICES), limits).map((result) => result.holds);

describe('agent-xray check', () => {
  it('holds at each limit, and fails just past it', () => {
    const at = { maxCost: 0.00666, maxInput: 4000, maxCallInput: 3000, minCache: 0.2 };
    assert.deepEqual(holds(twoCalls(), at), [true, true, true, true]);
    const past = { maxCost: 0.00665, maxInput: 3999, maxCallInput: 2999, minCache: 0.201 };
    assert.deepEqual(holds(twoCalls(), past), [false, false, false, false]);
  });

  it('fails a cost limit where a price, a usage or an end is missing', () => {
    const unknowns = [
      [{ response: chatAnswer({ model: 'mystery' }) }, /unknown \(at least \$0\.00666\).*no price for mystery/],
      [{ response: { ...chatAnswer(), usage: undefined } }, /1 call reported no usage/],
      [{ status: null, end: null }, /1 call reported no usage/],
    ];
    for (const [exchange, cause] of unknowns) {
      const [result] = checkLimits(twoCalls().exchange(exchange).index(PRICES), { maxCost: 100 });
      assert.equal(result.holds, false);
      assert.match(result.text, cause);
    }
  });

  it('counts a call with no usage by its estimate, and says so', () => {
    const index = new WireLog().exchange({ response: { ...chatAnswer(), usage: undefined } }).index();
    const [input, cache] = checkLimits(index, { maxInput: 1, minCache: 0 });
    assert.deepEqual([input.holds, cache.holds], [false, false]);
    assert.match(input.text, /estimated for 1 call/);
  });

  describe('as a command', () => {
    const cwd = tempDir();
    const check = (...args) => callCli(['check', ...args], { cwd });
    before(() => {
      for (const [name, log] of Object.entries({ 'run.xray': twoCalls(), 'empty.xray': new WireLog() })) {
        const readBlob = (hash) => log.readBlob(hash);
        writeFileSync(join(cwd, name), encodeRecording({ title: name, events: log.events, readBlob }));
      }
      writeFileSync(join(cwd, 'prices.json'), JSON.stringify(PRICES));
    });

    it('exits 0 within its limits and 1 on a breach, with a line for each', async () => {
      const within = await check('run.xray', '--max-cost', '0.01', '--prices', 'prices.json');
      assert.deepEqual([within.code, within.stdout], [0, 'ok    cost $0.00666 is within the limit of $0.01\n']);
      const breach = await check('run.xray', '--max-input', '5000', '--min-cache', '50%');
      assert.equal(breach.code, 1);
      assert.deepEqual(breach.stdout.split('\n'), [
        'ok    input of 4,000 tokens in 2 calls is within the limit of 5,000',
        'FAIL  cache share 20% is under the minimum of 50%',
        '',
      ]);
    });

    for (const [args, cause] of [
      [['run.xray'], /Give a limit/],
      [['run.xray', '--max-cost', ''], /dollars/],
      [['run.xray', '--max-input', '1.5'], /whole number/],
      [['run.xray', '--min-cache', '80'], /from 0 to 1/],
      [['run.xray', '--max-cost', '1', '--prices', 'run.xray'], /Cannot read the prices/],
      [['missing.xray', '--max-cost', '1'], /missing\.xray/],
      [['empty.xray', '--max-cost', '1'], /nothing to check/],
    ]) {
      it(`exits 2 on ${args.join(' ')}`, async () => {
        const { code, stdout, stderr } = await check(...args);
        assert.deepEqual([code, stdout, stderr.split('\n').length], [2, '', 2]);
        assert.match(stderr, cause);
      });
    }
  });
});
