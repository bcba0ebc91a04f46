import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { FINDING_KINDS } from '../../../src/core/answers/check/kinds.ts';
import { encodeHar } from '../../../src/export/har.ts';
import { installDir } from '../../../src/runtime/paths.ts';
import { encodeRecording } from '../../../src/export/recording.ts';
import { checkLimits } from '../../../src/core/answers/check/limits.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { tempDir } from '../../support/home.ts';
import { chatAnswer, WireLog } from '../../support/wire-log.ts';

const PRICES = { m: { input: 2, cacheRead: 0.2, output: 10 }, free: { input: 0, output: 0 } };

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

  describe('against a baseline', () => {
    const costing = (input, model?) => new WireLog().exchange({ response: chatAnswer({ input, model }) });
    const against = (log, baseline, maxShare, allowUnread?) =>
      checkLimits(log.index(PRICES), { increase: { baseline: baseline.index(PRICES), maxShare }, allowUnread });

    it('holds up to the share, and no token further', async () => {
      const hundreds = fc.integer({ min: 1, max: 5000 });
      const property = fc.asyncProperty(
        hundreds,
        fc.nat(400),
        fc.integer({ min: -1, max: 1 }),
        async (size, percent, over) => {
          const [result] = against(costing(size * (100 + percent) + over), costing(size * 100), percent / 100);
          assert.equal(result.holds, over <= 0, result.text);
        },
      );
      await fc.assert(property, { seed: 16, numRuns: 60 });
    });

    it('fails where either cost is unknown or unread, and says on which side', () => {
      const unpriced = () => costing(1000).exchange({ response: chatAnswer({ model: 'mystery' }) });
      const silent = () => costing(1000).exchange({ response: { ...chatAnswer(), usage: undefined } });
      const unread = () => costing(1000).exchange({ path: '/v2/rerank', response: { results: [] } });
      for (const [make, isExcusable] of [
        [unpriced, false],
        [silent, true],
        [unread, true],
      ] as const) {
        for (const isBaseline of [false, true]) {
          const sides = isBaseline ? [costing(1000), make()] : [make(), costing(1000)];
          const failed = against(...sides, 9).filter((result) => !result.holds);
          assert.deepEqual(
            failed.map(({ text }) => text.includes('in the baseline')),
            [isBaseline],
          );
          const allowed = against(...sides, 9, true);
          assert.equal(
            allowed.every((result) => result.holds),
            isExcusable,
          );
          assert.match(allowed.map(({ text }) => text).join(), /no price|no usage|not counted/);
        }
      }
    });

    it('lets nothing be added to a baseline that was free', () => {
      const [dearer, same] = ['m', 'free'].map((model) => against(costing(1, model), costing(9, 'free'), 100)[0]);
      assert.deepEqual([dearer.holds, dearer.value, same.holds], [false, null, true]);
    });
  });

  it('can fail on every kind that a finder makes', () => {
    const folder = join(installDir(), 'src/core/answers');
    const finders = readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((path) => path.endsWith('.ts'))
      .map((path) => readFileSync(join(folder, path), 'utf8'))
      .filter((source) => /\bconclude\(/.test(source) && !source.includes('function conclude'));
    // What a finder concludes begins with its kind and its title, perhaps with an id between them.
    const kinds = finders.flatMap((source) => {
      const named = [...source.matchAll(/\bkind: '([\w-]+)',\s+(?:id|title)\b/g)].map(([, kind]) => kind);
      assert.equal(
        named.length,
        source.match(/\bconclude\(/g)?.length ?? 0,
        'Each kind is written out, before its title.',
      );
      return named;
    });
    assert.deepEqual(new Set(kinds), new Set(FINDING_KINDS), 'List each in src/core/answers/check/kinds.ts.');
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

    it('prints JSON, and fails on a finding only of a kind that is named', async () => {
      const cut = chatAnswer({ input: 2495, output: 500 });
      cut.choices[0].finish_reason = 'length';
      writeFileSync(join(cwd, 'cut.har'), encodeHar(new WireLog().exchange({ response: cut })));
      const flags = ['--baseline', 'run.xray', '--max-increase', '150%', '--prices', 'prices.json', '--json'];
      const { code, stdout } = await check('cut.har', ...flags, '--fail-on', 'cut-output', '--fail-on', 'full-window');
      const { ok, results, totals, baseline } = JSON.parse(stdout);
      assert.deepEqual([code, ok, totals.input, baseline.totals.input], [1, false, 2495, 4000]);
      assert.deepEqual(
        results.map((result) => [result.kind ?? result.check, result.holds, result.value.toFixed(1), result.limit]),
        [
          ['max-increase', true, '0.5', 1.5],
          ['cut-output', false, '1.0', 0],
          ['full-window', true, '0.0', 0],
        ],
      );
      assert.equal((await check('cut.har', '--fail-on', 'full-window')).code, 0);
    });

    for (const [args, cause] of [
      [['run.xray', '--baseline', 'run.xray', '--max-cost', '1'], /needs --max-increase/],
      [['run.xray', '--max-increase', '10%'], /needs --baseline/],
      [['run.xray', '--baseline', 'run.xray', '--max-increase', 'a lot'], /such as 10%/],
      [['run.xray', '--baseline', 'empty.xray', '--max-increase', '1'], /The baseline has no model call/],
      [['run.xray', '--fail-on', 'waste'], /The kinds are broken-cache, .*unused-schemas/],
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
