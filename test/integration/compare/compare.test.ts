import assert from 'node:assert/strict';
import { divergenceOf } from '../../../src/core/answers/compare/divergence.ts';
import { sideOf } from '../../../src/core/answers/compare/side.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { demoPath } from '../../../src/runtime/daemon/demos.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { closeDaemons, startHome, turnEnded } from '../../support/daemon-rig.ts';
import { ask, asks, chatAnswer, chatRequest, user, WireLog } from '../../support/wire-log.ts';

const logOf = (...requests) =>
  requests.reduce((log, request) => log.exchange({ request, response: chatAnswer() }), new WireLog());
const part = (a, b) => divergenceOf(sideOf(a.index()), sideOf(b.index()), true);
const says = (text) => chatRequest([user(text)]);
const looksUp = (id, result) =>
  chatRequest([user('Hello'), asks([id, 'tide', {}]), { role: 'tool', tool_call_id: id, content: result }]);

describe('comparing', () => {
  afterEach(closeDaemons);

  it("gives a side's figures", () => {
    const log = new WireLog()
      .exchange({ response: chatAnswer({ input: 1000, cached: 800, output: 10, message: asks(['a', 'tide', {}]) }) })
      .exchange({ request: looksUp('a', 'High'), response: chatAnswer({ input: 3000 }) });
    const side = ask(log.index({ m: { input: 2, cacheRead: 0.2, output: 10 } }), 'compare.side');
    assert.deepEqual([side.totals.calls, side.totals.cacheShare, side.totals.usd.toFixed(6)], [2, 0.2, '0.006660']);
    assert.deepEqual([side.toolCalls, side.largestInput, side.modelMs, side.elapsedMs], [1, 3000, 60, 70]);
  });

  it('has bands that sum to the billed input', async () => {
    const index = SessionIndex.of(await importFile(demoPath('review')));
    const { bands, imageInput, totals } = ask(index, 'compare.side');
    assert.ok(bands.length > 4);
    assert.equal(
      bands.reduce((sum, { tokens }) => sum + tokens, imageInput),
      totals.input,
    );
  });

  it('knows no time where the source kept none', () => {
    const log = new WireLog().exchange({ response: chatAnswer(), labels: { untimed: true } });
    const { elapsedMs, modelMs } = ask(log.index(), 'compare.side');
    assert.deepEqual([elapsedMs, modelMs], [null, null]);
  });

  it('finds the first row and character that differ', () => {
    const divergence = part(
      logOf(says('Hello'), looksUp('a', 'Tide: high')),
      logOf(says('Hello'), looksUp('b', 'Tide: low')),
    );
    assert.deepEqual([divergence.shared, divergence.a.number, divergence.b.row.label], [1, 2, 'result: tide']);
    assert.deepEqual(divergence.difference, { offset: 6, common: 'Tide: ', before: 'high', after: 'low' });
    assert.match(divergence.text.before, /Tide: high/);
    assert.match(divergence.text.after, /Tide: low/);
  });

  it('names a changed model or setting', () => {
    const { settings, a } = part(logOf(chatRequest()), logOf({ ...chatRequest(undefined, 'n'), temperature: 0 }));
    assert.equal(a.row, undefined);
    assert.deepEqual(settings, [
      { name: 'model', before: '"m"', after: '"n"' },
      { name: 'temperature', before: '', after: '0' },
    ]);
  });

  it('does not part on fresh ids, retries or the order of parallel calls', () => {
    const a = logOf({ ...looksUp('a', 'High'), prompt_cache_key: '1' }, says('North'), says('South'));
    const b = logOf({ ...looksUp('b', 'High'), prompt_cache_key: '2' })
      .exchange({ request: says('South'), status: 429 })
      .exchange({ request: says('South'), response: chatAnswer() })
      .exchange({ request: says('North'), response: chatAnswer() });
    const { shared, a: onlyA, b: onlyB } = part(a, b);
    assert.deepEqual([shared, onlyA, onlyB], [3, null, null]);
  });

  it('says which side goes on when the other has ended', () => {
    const { shared, a, b } = part(logOf(says('Hello')), logOf(says('Hello'), says('Hello')));
    assert.deepEqual([shared, a, b.number], [1, null, 2]);
  });

  it('compares two branches, and two sessions, through a daemon', async () => {
    const { client, sessionId } = await startHome(() => 'Done.');
    async function send(id, text) {
      await client.act('turn.send', { sessionId: id, text });
      return turnEnded(client, id);
    }
    await send(sessionId, 'One');
    const { turn } = await send(sessionId, 'Go north');
    const { branch } = await client.act('turn.rewind', { sessionId, turn: turn.id, text: 'Go south' });
    await turnEnded(client, sessionId);

    assert.equal((await client.query('compare.side', { sessionId, branch })).totals.calls, 2);
    const branches = await client.query('compare.parting', { sessionId, other: { sessionId, branch: 'b0' } });
    assert.deepEqual([branches.shared, branches.a.number, branches.b.number], [1, 3, 2]);
    assert.deepEqual([branches.difference.before, branches.difference.after], ['south', 'north']);

    const other = await client.act('session.create', {});
    await send(other.sessionId, 'One');
    const sessions = await client.query('compare.parting', { sessionId, other });
    assert.deepEqual([sessions.shared, sessions.a.number, sessions.b], [1, 3, null]);
    await assert.rejects(client.query('compare.side', { sessionId, branch: 'b9' }), /no branch "b9"/);
    await assert.rejects(client.query('compare.parting', { sessionId, other: { sessionId: 'gone' } }), /gone/);
  });
});
