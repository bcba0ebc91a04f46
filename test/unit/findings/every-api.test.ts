import assert from 'node:assert/strict';
import { cacheBreakOf } from '../../../src/core/accounting/cache/cache-break.ts';
import { billed } from '../../support/billing.ts';
import { ask } from '../../support/conversations.ts';
import { inEveryApi, Program } from '../../support/dialects.ts';
import { total, words } from '../../support/wire-sessions.ts';

const AGENT = { system: 'You keep the stock.', tools: ['look'] };
const RULES = words(5000, 'rule');

const indexOf = (program) => program.wire.index({});
const findingsIn = (program) => ask(indexOf(program), 'findings.list').findings;
const findingIn = (program, id) => findingsIn(program).find((finding) => finding.id === id);
const changesIn = (program) => ask(indexOf(program), 'context.changes');
const listed = ({ changes }) => changes.map(({ change, label }) => `${change} ${label}`);

function reading(program, count, tokens, agent = AGENT) {
  const talk = program.talk(agent).tell('Count the stock.');
  for (let shelf = 1; shelf <= count; shelf++) talk.use('look', `Shelf ${shelf}\n${words(tokens)}`, { shelf });
  return talk.answer('All of the shelves are counted, and nothing is missing.');
}

describe('results that are sent again', () => {
  inEveryApi('are found when ten are middling, each with the call that produced it', (program) => {
    reading(billed(program), 10, 1500);
    const { title, evidence } = findingIn(program, 'resent-results');
    assert.equal(title, '9 results of look were sent again and again');
    const labels = evidence.map(({ label }) => label.replace(/[\d.]+k tokens/, 'N'));
    assert.ok(labels.includes('look(shelf: 3), asked in call 3: N, sent 8×'), labels.join('\n'));
  });

  inEveryApi('are found when they are many and small', (program) => {
    reading(billed(program), 30, 80);
    assert.equal(findingIn(program, 'resent-results').evidenceCount, 29);
  });

  inEveryApi('are not found in a short run', (program) => {
    reading(billed(program, { cache: 'none' }), 4, 1500);
    assert.equal(findingIn(program, 'resent-results'), undefined);
  });

  inEveryApi('are not found where they are a small share', (program) => {
    reading(billed(program), 10, 400, { ...AGENT, system: words(40_000, 'rule') });
    assert.equal(findingIn(program, 'resent-results'), undefined);
  });

  it('count for less where they were cached', () => {
    const foundWith = (cache) => {
      const program = billed(new Program('Anthropic'), { cache });
      reading(program, 10, 1500, { ...AGENT, system: words(25_000, 'rule') });
      return findingIn(program, 'resent-results') !== undefined;
    };
    assert.deepEqual([foundWith('none'), foundWith('prefix')], [true, false]);
  });
});

describe('one lookup, made four times', () => {
  const look = (talk) => talk.use('look', 'None\nleft', { item: 'tea' });

  inEveryApi('is a loop within a turn', (program) => {
    look(look(look(look(billed(program).talk(AGENT).tell('Is there tea?'))))).answer('No.');
    const [{ label }] = findingIn(program, 'repeated-tool-calls').evidence;
    assert.match(label, /^look\(item: "tea"\), asked 4× in calls 1 to 4, gave “.*None left.*” each time$/);
  });

  inEveryApi('is no loop in four turns, even with the same prompt', (program) => {
    const talk = billed(program).talk(AGENT);
    for (let turn = 0; turn < 4; turn++) look(talk.tell('Is there tea?')).answer('No.');
    assert.deepEqual(findingsIn(program), []);
  });
});

describe('look-alike messages', () => {
  const order = (number) => `Check order ${number}.${words(1500)}`;

  function orders(program, beforeEach) {
    const talk = billed(program).talk({ system: 'You check orders.' });
    for (let number = 1; number <= 7; number++) {
      beforeEach(talk, number);
      talk.ask(order(number), 'ok');
    }
  }

  inEveryApi('are dropped and added by a window, which is named as the cause', (program) => {
    orders(program, (talk) => (talk.history = talk.history.slice(-8)));
    const changes = changesIn(program);
    assert.deepEqual(listed(changes), ['dropped user', 'dropped assistant', 'added assistant', 'added user']);
    assert.match(changes.changes[0].preview, /^Check order 2\./);
    assert.equal(changes.reordered, false);
    const { title, advice, evidence } = findingIn(program, 'broken-cache:changed');
    assert.match(title, /^Dropping the oldest messages (broke the|would break a) cache in 2 calls$/);
    assert.match(advice, /window/);
    assert.match(
      evidence[0].label,
      /^The oldest messages were dropped \(2 rows, from user “Check order \d\.( lamp)+…”\)/,
    );
  });

  inEveryApi('are called reordered where they were', (program) => {
    orders(program, ({ history }, number) => {
      if (number === 7) [history[0], history[2]] = [history[2], history[0]];
    });
    const changes = changesIn(program);
    assert.deepEqual([changes.reordered, listed(changes)], [true, ['added assistant', 'added user']]);
    assert.match(findingIn(program, 'broken-cache:changed').evidence[0].label, /were reordered/);
  });

  inEveryApi('raise nothing where they are all kept', (program) => {
    orders(program, () => {});
    assert.deepEqual(findingsIn(program), []);
  });

  inEveryApi('pair a result that was shortened with its earlier self', (program) => {
    // A new first message makes a program with stored responses send all of its history again.
    reading(billed(program), 3, 200)
      .rewrite(0, 'Count the stock.')
      .rewrite(2, '[cleared]')
      .rewrite(4, '[cleared]')
      .ask('Thanks.');
    const { changes } = changesIn(program);
    const altered = changes.filter(({ change }) => change !== 'added');
    assert.deepEqual(
      altered.map(({ change, difference }) => `${change} ${/Shelf \d/.exec(difference.before)?.[0]}`),
      ['altered Shelf 1', 'altered Shelf 2'],
    );
  });
});

describe('a clock at the top of a long prompt', () => {
  function clocked(program, timeOf = (minute) => `09:1${minute}`) {
    const talk = program.talk({});
    for (let minute = 0; minute < 4; minute++) {
      talk.agent = { system: `The time is ${timeOf(minute)}.\n"Follow" these.${RULES}` };
      talk.ask(`Question ${minute}`);
    }
    return program;
  }

  inEveryApi('is one row and one tile, and the sums hold', (program) => {
    const index = indexOf(clocked(billed(program)));
    const { rows } = ask(index, 'lifetime.rows');
    const prompts = rows.filter(({ label }) => label === 'instructions');
    assert.deepEqual(
      prompts.map(({ versions, sent }) => [versions, sent]),
      [[4, 4]],
    );
    const { tiles } = ask(index, 'lifetime.treemap', { width: 600, height: 400 });
    assert.deepEqual(
      tiles.filter(({ band }) => band === 'instructions').map(({ versions }) => versions),
      [4],
    );
    assert.equal(total(rows, 'tokens'), ask(index, 'ledger.totals').input);
    const { again, input } = ask(index, 'lifetime.totals');
    assert.ok(Math.abs(again.tokens / input.tokens - 3 / 4) < 0.01);
  });

  inEveryApi('is quoted in whole words, without escapes', (program) => {
    const { evidence } = findingIn(clocked(billed(program)), 'broken-cache:changed');
    const { label } = evidence.find(({ call }) => call === 2);
    assert.match(label, /: "The time is 09:10\. "Follow" these\.( rule)+…" became "The time is 09:11\. .*timestamp\.$/);
  });

  inEveryApi('raises nothing when it stands still', (program) => {
    assert.deepEqual(findingsIn(clocked(billed(program), () => 'noon')), []);
  });

  it('is only a remark where the request has no breakpoint', () => {
    for (const api of ['Anthropic', 'Converse']) {
      const program = clocked(billed(new Program(api), { marks: false }));
      const findings = findingsIn(program);
      assert.deepEqual(
        findings.map(({ id }) => id),
        ['broken-cache:unmarked'],
      );
      assert.match(findings[0].evidence[0].label, /^This request is unmarked.* timestamp\.$/);
      assert.match(findings[0].advice, /breakpoint.* Put the time at the end/);
    }
  });

  it('is a warning of unknown cost where the server states no cached count', () => {
    for (const api of ['Chat Completions', 'Responses', 'Anthropic', 'Ollama']) {
      const server = () => billed(new Program(api), { cache: 'unstated' });
      const program = clocked(server());
      const [{ title, usd, tokens }] = findingsIn(program);
      assert.deepEqual([title, usd], ['A change early in the request would break a cache in 3 calls', null]);
      assert.ok(tokens > 14_000);
      const index = indexOf(program);
      assert.equal(cacheBreakOf(index, index.calls[1]), null);
      assert.deepEqual(findingsIn(clocked(server(), () => 'noon')), []);
    }
  });
});
