import assert from 'node:assert/strict';
import { join } from 'node:path';
import { chargeOf } from '../../../src/core/accounting/bill/cost.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { ask, chatAnswer, chatRequest, delegationLog, frame, WireLog } from '../../support/wire-log.ts';
import { wireExpectations } from '../../support/wire-expected.ts';

const PRICES = { m: { input: 2, cacheRead: 0.2, output: 10 } };

const totalsOf = (log, prices = PRICES) => ask(log.index(prices), 'ledger.totals');

function assertUsd(actual, expected) {
  assert.ok(actual !== null && Math.abs(actual - expected) < 1e-12, `${actual} is not ${expected}`);
}

describe('the ledger', () => {
  it('counts cached tokens once, at their own rate', () => {
    const totals = totalsOf(new WireLog().exchange({ response: chatAnswer({ input: 1000, cached: 800, output: 10 }) }));
    assert.deepEqual([totals.input, totals.cacheRead, totals.cacheShare, totals.partial], [1000, 800, 0.8, false]);
    assertUsd(totals.usd, 0.00066);
    assertUsd(totals.spentUsd, 0.00066);
  });

  it("does not sum a stream's running totals", () => {
    const usage = { input_tokens: 10, cache_read_input_tokens: 100 };
    const response = [
      frame({ type: 'message_start', message: { model: 'm', usage } }),
      frame({
        type: 'message_delta',
        delta: { stop_reason: 'end_turn' },
        usage: { cache_read_input_tokens: 100, output_tokens: 20 },
      }),
      frame({ type: 'message_stop' }),
    ];
    const totals = totalsOf(new WireLog().exchange({ path: '/v1/messages', response }));
    assert.deepEqual([totals.input, totals.output], [110, 20]);
  });

  it('counts thinking as output', () => {
    const usageMetadata = { promptTokenCount: 20, candidatesTokenCount: 5, thoughtsTokenCount: 75 };
    const exchange = {
      path: '/v1beta/models/m:generateContent',
      request: { contents: [] },
      response: { usageMetadata },
    };
    const totals = totalsOf(new WireLog().exchange(exchange));
    assert.deepEqual([totals.output, totals.reasoning], [80, 75]);
  });

  it('prices two cache lifetimes apart', () => {
    const cache_creation = { ephemeral_5m_input_tokens: 1000, ephemeral_1h_input_tokens: 2000 };
    const usage = { input_tokens: 0, output_tokens: 0, cache_creation_input_tokens: 3000, cache_creation };
    const log = new WireLog().exchange({
      path: '/v1/messages',
      response: { type: 'message', model: 'm', content: [], usage },
    });
    assertUsd(totalsOf(log, { m: { input: 4, cacheWrite: 5, output: 0 } }).usd, 0.021);
  });

  it('lists refused attempts, and charges nothing for them', () => {
    const refusal = { status: 429, response: { error: { message: 'Slow down' } } };
    const index = new WireLog()
      .exchange(refusal)
      .exchange(refusal)
      .exchange({ response: chatAnswer({ input: 1000 }) })
      .index(PRICES);
    const totals = ask(index, 'ledger.totals');
    assert.deepEqual([totals.calls, totals.refusedCalls, totals.partial], [3, 2, false]);
    assertUsd(totals.usd, 0.002);
    assert.deepEqual(
      ask(index, 'ledger.rows')
        .rows.slice(1)
        .map((row) => row.state),
      ['refused', 'refused', 'done'],
    );
  });

  it('takes a server that was never reached as free, and a dropped stream as unknown', () => {
    const index = new WireLog()
      .exchange({ status: null, end: { outcome: 'failed', error: 'fetch failed: connect ECONNREFUSED 127.0.0.1:9' } })
      .exchange({
        response: [frame({ choices: [{ delta: { content: 'Half' } }] })],
        end: { outcome: 'failed', error: 'terminated' },
      })
      .index(PRICES);
    assert.deepEqual(
      index.calls.map((call) => chargeOf(index, call.exchange).usd),
      [0, null],
    );
    const { usd, partial, unreportedCalls } = ask(index, 'ledger.totals');
    assert.deepEqual({ usd, partial, unreportedCalls }, { usd: null, partial: true, unreportedCalls: 1 });
  });

  it('prices a long call at its tier, and leaves an unknown model out of a total that says so', () => {
    const on = (model, input) => ({ request: chatRequest(undefined, model), response: chatAnswer({ model, input }) });
    const log = new WireLog()
      .exchange(on('gemini-2.5-pro', 200_000))
      .exchange(on('gemini-2.5-pro', 240_000))
      .exchange(on('nobody-1', 1000));
    const totals = totalsOf(log);
    assertUsd(totals.usd, 0.2 * 1.25 + 0.24 * 2.5);
    assert.deepEqual([totals.partial, totals.unpricedModels], [true, ['nobody-1']]);
    assert.equal(ask(log.index(), 'ledger.rows').rows.at(-1).totals.usd, null);
  });

  it('takes a request that a replay could not answer as free', () => {
    const missed = { labels: { replayed: true }, status: null, end: { outcome: 'failed', error: 'Not recorded.' } };
    const { usd, partial } = totalsOf(new WireLog('replay').exchange(missed));
    assert.deepEqual({ usd, partial }, { usd: 0, partial: false });
  });

  it('does not call a total partial for a call that is still running', () => {
    const totals = totalsOf(new WireLog().exchange({ response: chatAnswer() }).exchange({ status: null, end: null }));
    assert.deepEqual([totals.calls, totals.partial], [2, false]);
  });

  for (const [source, labels] of Object.entries({ replay: { replayed: true }, import: {} })) {
    it(`records a call's cost on ${source}, and spends nothing`, () => {
      const totals = totalsOf(new WireLog(source).exchange({ labels, response: chatAnswer({ input: 5000 }) }));
      assertUsd(totals.recordedUsd, 0.01);
      assert.equal(totals.spentUsd, 0);
    });
  }

  it("keeps an old branch's cost, and says which part that is", () => {
    const log = new WireLog('live');
    const turn = (id, branch, input) => {
      const labels = { turn: id, branch, lane: 'main' };
      log
        .add({ kind: 'turn.started', text: id, by: 'test', ...labels })
        .exchange({ labels, response: chatAnswer({ input }) });
    };
    turn('first', 'b0', 1000);
    log.add({ kind: 'branch.created', branch: 'b1', parent: 'b0', forkSeq: 2, by: 'test' });
    turn('second', 'b1', 500);
    assertUsd(totalsOf(log).usd, 0.003);
    assertUsd(totalsOf(log).otherBranchesUsd, 0.002);
    const turns = ask(log.index(), 'ledger.rows').rows.filter((row) => row.type === 'group');
    assert.deepEqual(
      turns.map((row) => row.otherBranch),
      ['b0', undefined],
    );
  });

  it('bills an image at the rate for image tokens, streamed or not', () => {
    const usage = { input_tokens: 100, output_tokens: 1000 };
    for (const response of [{ data: [], usage }, [frame({ partial: 1 }), `event: done\n${frame({ usage })}`]]) {
      const log = new WireLog().exchange({
        path: '/v1/images/generations',
        request: { model: 'gpt-image-1.5' },
        response,
      });
      assertUsd(totalsOf(log).usd, (100 * 5 + 1000 * 32) / 1e6);
      assertUsd(totalsOf(log, { 'gpt-image-1.5': { input: 1, output: 2 } }).usd, 0.0021);
    }
  });

  it("puts a subagent's calls with the conversation that started it", () => {
    const { rows } = ask(delegationLog().index(), 'ledger.rows');
    assert.deepEqual(
      rows.map((row) => row.laneLabel ?? row.label),
      ['Main conversation', 'call 1', 'counter', 'call 3'],
    );
    assert.equal(rows[0].totals.input, 1100);
  });

  it('finds the call that a selected event belongs to', () => {
    assert.equal(ask(delegationLog().index(), 'ledger.rows', { selection: { seq: 8 } }).position, 2);
  });
});

describeCorpus('wire', 'the ledger of recorded traffic', (dir) => {
  it('adds up to the usage that each file is known to hold', async function () {
    this.timeout(240_000);
    const files = Object.entries(wireExpectations(dir));
    assert.ok(files.length > 0);
    for (const [name, { calls }] of files) {
      const index = SessionIndex.of(await importFile(join(dir, name)));
      const groups = ask(index, 'ledger.rows', { limit: 1000 }).rows.filter((row) => row.type === 'group');
      for (const field of ['input', 'output', 'reasoning']) {
        const expected = calls.reduce((sum, call) => sum + (call.usage?.[field] ?? 0), 0);
        assert.equal(ask(index, 'ledger.totals')[field], expected, `${name}: ${field}`);
        assert.equal(
          groups.reduce((sum, row) => sum + row.totals[field], 0),
          expected,
          `${name}: ${field} by group`,
        );
      }
    }
  });
});
