import assert from 'node:assert/strict';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { ClaudeLog, prose } from '../../support/agent-logs.ts';
import { URLS } from '../../support/bodies.ts';
import { ask, asks, result, schema, Wire } from '../../support/conversations.ts';
import { assistant, chatCall, sessionOf, system, user, words } from '../../support/wire-sessions.ts';
import { indexOf } from '../logs/read.ts';

const findingsIn = (index) => ask(index, 'findings.list').findings;
const idsIn = (index) => findingsIn(index).map(({ id }) => id);

describe('a loop', () => {
  /** One turn. Each step is a tool's name, its arguments and its result. */
  function loopsIn(...steps) {
    const wire = new Wire();
    const messages = [user('Mend it')];
    for (const [at, [name, args, text]] of steps.entries()) {
      wire.chat(messages, asks([`c${at}`, name, args]));
      messages.push(asks([`c${at}`, name, args]), result(`c${at}`, text));
    }
    const finding = findingsIn(wire.chat(messages).index()).find(({ kind }) => kind === 'repeated-tool-calls');
    return finding?.evidence.map(({ label }) => label) ?? [];
  }
  const test = ['shell', { command: 'make test' }, '1 failed'];
  const edit = (line) => ['edit', { line }, 'done'];
  const busy = ['status', { job: 7 }, 'busy'];

  it('is not a test that is run again after each edit', () => {
    assert.deepEqual(loopsIn(test, edit(1), test, edit(2), test, edit(3), test), []);
  });

  it('is the same edit and test over and over, or a call with only reading in between', () => {
    assert.equal(loopsIn(test, edit(1), test, edit(1), test, edit(1), test).length, 2);
    const read = (path) => ['readFile', { path }, path];
    assert.deepEqual(loopsIn(test, read('a'), test, read('b'), test), [
      'shell(command: "make test"), asked 3× in calls 1 to 5, gave “1 failed” each time',
    ]);
  });

  it('is found whatever the order of its arguments', () => {
    const [one, other] = [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ].map((args) => ['add', args, '3']);
    assert.equal(loopsIn(one, other, one).length, 1);
  });

  it('is not a wait, a poll with pauses, or a poll that got its answer', () => {
    const sleep = ['shell', { command: 'sleep 30' }, ''];
    assert.deepEqual(loopsIn(busy, sleep, busy, sleep, busy, sleep, busy), []);
    assert.deepEqual(loopsIn(...Array(4).fill(['waitForJob', { job: 7 }, 'busy'])), []);
    assert.deepEqual(loopsIn(...Array(4).fill(['status', { wait_seconds: 20 }, 'busy'])), []);
    assert.deepEqual(loopsIn(busy, busy, busy, ['status', { job: 7 }, 'done']), []);
  });

  it('is one though an argument says what to wait for', () => {
    assert.equal(loopsIn(...Array(4).fill(['open', { page: '/tides', waitFor: 'idle' }, '404'])).length, 1);
  });

  it('stays one when the agent breaks out of it by doing something else', () => {
    assert.equal(loopsIn(test, test, test, edit(1), ['shell', test[1], 'passed']).length, 1);
  });
});

describe('a repeated request', () => {
  const messages = [user('Name a tree')];

  it('is not one of several samples that are asked for at once', () => {
    const wire = new Wire();
    for (const answer of [1, 2, 3].map(() => wire.beginChat(messages))) answer('Oak');
    assert.deepEqual(idsIn(wire.index()), []);
  });

  it('is not a later run that was recorded into the same cassette', () => {
    function cassette(...times) {
      const { request, response } = chatCall(messages, 10);
      const interactions = times.map((time) => ({
        request: { method: 'POST', uri: URLS.chat, body: JSON.stringify(request), headers: {} },
        response: {
          status: { code: 200 },
          headers: { date: [`Mon, 02 Mar 2026 ${time} GMT`] },
          body: { string: JSON.stringify(response) },
        },
      }));
      return SessionIndex.of(importBytes(Buffer.from(JSON.stringify({ interactions, version: 1 })), 'runs.yaml'));
    }
    assert.deepEqual(idsIn(cassette('10:00:00', '10:08:00')), []);
    const [{ evidence }] = findingsIn(cassette('10:00:00', '10:08:00', '10:08:02'));
    assert.deepEqual(
      evidence.map(({ call, label }) => [call, label]),
      [[3, 'the same request as call 2']],
    );
  });
});

describe('what is true but not worth telling', () => {
  function talk(calls, opening, options = {}) {
    const wire = new Wire();
    const messages = [...opening];
    for (let turn = 0; turn < calls; turn++) {
      wire.chat(messages, `Answer ${turn}`, { cached: turn > 0 ? 'all' : 0, ...options });
      messages.push(assistant(`Answer ${turn}`), user(`Question ${turn}`));
    }
    return idsIn(wire.index());
  }

  it('is a schema that a tiny run did not use, or that is a sliver of the bill', () => {
    const tools = [schema('forecast', words(400))];
    assert.deepEqual(talk(3, [user('Hello')], { tools }), []);
    assert.deepEqual(talk(3, [user('Hello')], { tools: [schema('big', words(2000))] }), ['unused-schemas']);
    assert.deepEqual(talk(6, [user(words(60_000))], { tools }), []);
  });

  it('is a small copy in a large request, and a command that the model wrote twice', () => {
    const note = [user(words(200, 'note')), assistant('Seen')];
    assert.deepEqual(talk(2, [...note, ...note, user('Go')]), ['duplicate-content']);
    assert.deepEqual(talk(2, [...note, ...note, user(words(40_000))]), []);
    const ran = (id) => [asks([id, 'shell', { command: words(400) }]), result(id, id)];
    assert.deepEqual(talk(2, [user('Go'), ...ran('a'), ...ran('b')]), []);
  });

  it('is a miss or two of a cache that guarantees nothing', () => {
    const opening = [system(words(3000)), user('Go')];
    assert.deepEqual(talk(3, opening, { cached: 0 }), []);
    assert.deepEqual(talk(4, opening, { cached: 0 }), ['broken-cache:unexplained']);
  });

  it('is a summary in place of the oldest messages', () => {
    const [prompt, kept] = [system(words(1500)), [assistant(words(2000, 'oak')), user('And then?')]];
    const inMain = (call) => ({ ...call, labels: { lane: 'main' } });
    const before = inMain(chatCall([prompt, user('Begin'), assistant('Begun'), user('More'), ...kept], 3540));
    const after = (...head) =>
      inMain(chatCall([prompt, ...head, ...kept, assistant('Noted.'), user('Go')], 3540, 1408));
    assert.deepEqual(idsIn(sessionOf([before, after(user('So far we have begun'))])), []);
    assert.deepEqual(idsIn(sessionOf([before, after(user('More'))])), ['broken-cache:changed']);
  });
});

describe('a full window', () => {
  it('is not claimed of a model that has answered a larger request, or was asked for its long window', () => {
    const billed = (...inputs) =>
      inputs.reduce((wire, input) => wire.chat([user(input > 100_000 ? 'Stop' : 'Go')], 'Ok', { input }), new Wire());
    assert.deepEqual(idsIn(billed(91_000, 130_000).index()), []);
    function claude(headers) {
      const wire = new Wire();
      const request = { model: 'claude-sonnet-4-20250514', messages: [user('Go')] };
      wire.begin(request, { url: URLS.anthropic, headers })({
        usage: { input_tokens: 190_000 },
        stop_reason: 'end_turn',
      });
      return idsIn(wire.index());
    }
    assert.deepEqual([claude({}), claude({ 'anthropic-beta': 'context-1m-2025-08-07' })], [['full-window'], []]);
  });
});

describe("a miss in a coding agent's log", () => {
  const begun = (options) => new ClaudeLog(options).prompt('Go.').tool('Read', { path: 'a' }, 'ten').answer('Ten.');
  const cold = (log) => Object.assign(log, { cachedTokens: 0 });

  it('is put down to an unseen change, with advice that its user can follow', () => {
    const [finding] = findingsIn(indexOf(cold(begun()).prompt('Again.').answer('Ten.').text));
    assert.equal(finding.title, 'An unseen change probably broke the cache in 1 call');
    assert.match(finding.evidence[0].label, /This call opens a turn/);
    assert.match(finding.advice, /under capture/);
  });

  it('is not put down to a pause that lay before the previous answer', () => {
    const log = new ClaudeLog().prompt('Go.');
    log.at += 20 * 60_000;
    assert.deepEqual(idsIn(indexOf(cold(log.answer('A')).prompt('Again.').answer('B').text)), [
      'broken-cache:unexplained',
    ]);
  });

  it('is put down to dropped reasoning where the input shrank at a new turn', () => {
    const log = new ClaudeLog().prompt('Go.');
    log.reply([
      { type: 'thinking', thinking: prose(900), signature: 's' },
      { type: 'tool_use', id: 't', name: 'Read', input: {} },
    ]);
    log.result('t', 'ten').answer('Ten.');
    Object.assign(log, { contextTokens: log.contextTokens - 900, cachedTokens: 12_000 });
    const [finding] = findingsIn(indexOf(log.prompt('Again.').answer('Ten.').text));
    assert.match(finding.title, /^Dropped reasoning probably/);
  });

  it('is unmarked where the previous call had not stored it', () => {
    const log = new ClaudeLog()
      .prompt(prose(5000))
      .answer('A', { input_tokens: 5000, cache_creation_input_tokens: 20_000 });
    log.cachedTokens = 20_000;
    assert.deepEqual(idsIn(indexOf(log.prompt('Again.').answer('B').text)), ['broken-cache:unmarked']);
  });

  it('is no finding where the cache misses by chance, unless it does so as turns begin', () => {
    function missing(atTurn) {
      const log = begun({ model: 'gpt-5' });
      for (const turn of [1, 2, 3]) {
        (atTurn ? cold(log) : log).prompt(`Item ${turn}`).tool('Read', { turn }, 'ten');
        (atTurn ? log : cold(log)).answer('Ten.');
      }
      return idsIn(indexOf(log.text));
    }
    assert.deepEqual([missing(false), missing(true)], [[], ['broken-cache:unexplained']]);
  });
});
