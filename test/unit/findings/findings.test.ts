import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { ask, asks, result, schema, Wire } from '../../support/conversations.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { assistant, system, user, words } from '../../support/wire-sessions.ts';

const findingsIn = (wire, prices) => ask(wire.index(prices), 'findings.list').findings;
const kindsIn = (wire) => findingsIn(wire).map(({ kind }) => kind);
const near = (actual, expected) => assert.ok(Math.abs(actual - expected) <= 1e-9, `${actual} is not ${expected}`);

/** A conversation that grows by a turn at a time, and is read from the cache after its first call. */
function talk(calls, opening, optionsOf = () => ({})) {
  const wire = new Wire();
  const messages = [...opening];
  for (let turn = 0; turn < calls; turn++) {
    wire.chat(messages, `Answer ${turn}`, { cached: turn > 0 ? 'all' : 0, ...optionsOf(turn) });
    messages.push(assistant(`Answer ${turn}`), user(`Question ${turn}`));
  }
  return wire;
}

function only(wire, kind) {
  const findings = findingsIn(wire);
  assert.deepEqual(
    findings.map((finding) => finding.kind),
    [kind],
  );
  return findings[0];
}

function rowAt(wire, { selection }) {
  const { groups } = ask(wire.index(), 'context.call', { seq: selection.seq });
  return groups.flatMap(({ rows }) => rows).find(({ key }) => key === selection.row);
}

describe('findings', () => {
  const tools = [schema('forecast', words(400))];
  const fetched = (text, id = 'a') => [asks([id, 'fetch', { id }]), result(id, text)];

  it('prices an unused schema at the rates paid: fresh once and cached nine times', () => {
    const wire = talk(10, [user('Hello')], () => ({ tools }));
    const finding = only(wire, 'unused-schemas');
    const { label, tokens } = rowAt(wire, finding.evidence[0]);
    assert.equal(label, 'forecast');
    assert.equal(finding.tokens, 10 * tokens);
    near(finding.usd, (tokens * 2 + 9 * tokens * 0.2) / 1e6);
  });

  it('is quiet about a schema that was called, hosted, or offered only twice', () => {
    const called = talk(9, [user('Hello')], () => ({ tools })).chat([user('Rain?')], asks(['f', 'forecast']), {
      tools,
      cached: 'all',
    });
    assert.deepEqual(kindsIn(called), []);
    assert.deepEqual(
      kindsIn(talk(9, [user('Hello')], () => ({ tools: [{ type: 'web_search', note: words(400) }] }))),
      [],
    );
    assert.deepEqual(kindsIn(talk(2, [user('Hello')], () => ({ tools: [schema('big', words(3000))] }))), []);
  });

  it('finds a large result that is sent again and again, and leaves its first send out', () => {
    const wire = talk(5, [user('Read'), ...fetched(words(3000))]);
    const finding = only(wire, 'resent-results');
    near(finding.usd, (4 * rowAt(wire, finding.evidence[0]).tokens * 0.2) / 1e6);
  });

  it('is quiet about a small result, and a large one that was sent twice', () => {
    assert.deepEqual(kindsIn(talk(9, [user('Read'), ...fetched(words(300))])), []);
    assert.deepEqual(kindsIn(talk(2, [user('Read'), ...fetched(words(3000))])), []);
  });

  it('finds the same content twice, and counts only the copy', () => {
    const wire = talk(2, [user(words(500)), ...fetched(words(500))]);
    const finding = only(wire, 'duplicate-content');
    const { label, tokens } = rowAt(wire, finding.evidence[0]);
    assert.equal(label, 'result: fetch');
    near(finding.usd, (tokens * 2.2) / 1e6);
  });

  it('is quiet about short or different results', () => {
    const results = [
      ...fetched('ok'),
      ...fetched('ok', 'b'),
      ...fetched(words(500), 'c'),
      ...fetched(words(500, 'oak'), 'd'),
    ];
    assert.deepEqual(kindsIn(talk(2, [user('Read'), ...results])), []);
  });

  it('finds a request that was already answered, but not a retry after a refusal', () => {
    const messages = [user('Name a tree')];
    const finding = only(
      new Wire().chat(messages, 'Oak', { input: 1000 }).chat(messages, 'Oak', { input: 1000 }),
      'repeated-requests',
    );
    assert.equal(finding.evidence[0].call, 2);
    near(finding.usd, 0.0021);
    assert.deepEqual(
      kindsIn(new Wire().chat(messages, '', { status: 429 }).chat(messages, '', { status: 429 }).chat(messages)),
      [],
    );
  });

  function poll(results) {
    const wire = new Wire();
    const messages = [user('Wait for the job')];
    for (const [turn, text] of results.entries()) {
      wire.chat(messages, asks([`c${turn}`, 'status', { job: 7 }]), { input: 100 });
      messages.push(asks([`c${turn}`, 'status', { job: 7 }]), result(`c${turn}`, text));
    }
    return wire.chat(messages);
  }

  it('finds a tool call that is repeated with the same result, but not one whose result moves', () => {
    near(only(poll(['busy', 'busy', 'busy']), 'repeated-tool-calls').usd, 2 * 0.0003);
    assert.deepEqual(kindsIn(poll(['10%', '60%', 'done'])), []);
  });

  function clocked(size, clockOf, cached = 0) {
    const wire = new Wire();
    for (let turn = 0; turn < 3; turn++)
      wire.chat([system(`It is ${clockOf(turn)}.${words(size)}`), user(`Item ${turn}`)], 'Noted.', { cached });
    return wire;
  }

  it('gathers the breaks of one cause into one finding, priced above the cached rate', () => {
    const finding = only(
      clocked(2000, (turn) => `10:0${turn}`),
      'broken-cache',
    );
    assert.deepEqual(finding.evidence.map(({ call }) => call).sort(), [2, 3]);
    assert.match(finding.evidence[0].label, /timestamp/);
    near(finding.usd, (finding.tokens * 1.8) / 1e6);
  });

  it('is quiet about a cache that held, and a prompt too short for one', () => {
    assert.deepEqual(kindsIn(clocked(2000, () => 'noon', 1920)), []);
    assert.deepEqual(kindsIn(clocked(700, (turn) => `10:0${turn}`)), []);
  });

  it('finds an answer cut at the limit, but not a probe or a finished one', () => {
    const answered = (finish, output) => new Wire().chat([user('Write')], 'Once upon', { finish, output, input: 100 });
    near(only(answered('length', 500), 'cut-output').usd, 0.0052);
    assert.deepEqual(kindsIn(answered('length', 1)), []);
    assert.deepEqual(kindsIn(answered('stop', 500)), []);
  });

  it('finds a window nearly full', () => {
    assert.match(only(new Wire().chat([user('Go')], 'Ok', { input: 91_000 }), 'full-window').title, /91% full/);
    assert.deepEqual(kindsIn(new Wire().chat([user('Go')], 'Ok', { input: 60_000 })), []);
  });

  it('ranks by money, and by tokens where no price is known', () => {
    const session = (model) =>
      talk(5, [user('Read'), ...fetched(words(3000))], (turn) => ({
        model,
        tools,
        ...(turn === 4 && { finish: 'length', output: 4000 }),
      }));
    assert.deepEqual(kindsIn(session('gpt-4o')), ['cut-output', 'resent-results', 'unused-schemas']);
    assert.deepEqual(
      findingsIn(session('home-made')).map(({ kind, usd }) => [kind, usd]),
      [
        ['resent-results', null],
        ['cut-output', null],
        ['unused-schemas', null],
      ],
    );
  });
});

describeCorpus('wire', 'findings on real traffic', (dir) => {
  it('never waste more than the bill, and lifetimes add up to the billed input', async () => {
    for (const name of readdirSync(dir).filter((file) => /\.(ya?ml|har)(\.gz)?$/.test(file))) {
      const index = SessionIndex.of(await importFile(join(dir, name)));
      const { usd, findings } = ask(index, 'findings.list');
      for (const finding of findings) assert.ok((finding.usd ?? 0) <= (usd ?? 0) + 1e-12, `${name}: ${finding.title}`);
      const { input, estimatedCalls } = ask(index, 'lifetime.totals');
      if (estimatedCalls === 0) assert.equal(input.tokens, ask(index, 'ledger.totals').input, name);
    }
  });
});

describeCorpus('cases', 'findings on planted runs', (dir) => {
  const answers = JSON.parse(readFileSync(join(dir, 'expected-answers.json'), 'utf8'));
  for (const [name, answer] of Object.entries(answers)) {
    const kind = answer.with ?? answer.without;
    if (!kind) continue;
    it(`${name} is ${answer.with ? 'with' : 'without'} ${kind}`, async () => {
      const { findings } = ask(SessionIndex.of(await importFile(join(dir, name))), 'findings.list');
      assert.equal(
        findings.some((finding) => finding.kind === kind),
        kind === answer.with,
      );
    });
  }
});
