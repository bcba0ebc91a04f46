import assert from 'node:assert/strict';
import { globSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { Stopwatch, subtract } from '../../../src/core/session/spans.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';
import { ClaudeLog } from '../../support/agent-logs.ts';
import { SEEDED } from '../../support/traffic.ts';
import { bundled } from '../../support/bundled-demos.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { bodyOf, DebuggedRun, say } from '../../support/debugged-run.ts';
import { agent, chat, span, tool } from '../../support/spans.ts';
import { TimedRun, twoReaders } from '../../support/timed-run.ts';
import { ask, asks, chatAnswer, chatRequest, frame, user } from '../../support/wire-log.ts';

const read = (text) => SessionIndex.of(importBytes(Buffer.from(text), 'file'));
const sum = (parts) => parts.reduce((total, { ms }) => total + ms, 0);

/** The parts in seconds. */
function check(index, parts, inferred = false) {
  const time = ask(index, 'timeline.time');
  assert.deepEqual(Object.fromEntries(time.parts.map(({ kind, ms }) => [kind, ms / 1000])), parts);
  assert.deepEqual([time.totalMs, time.inferred], [sum(time.parts), inferred]);
  return time;
}

describe('where the time went, for our own agent', () => {
  it('counts parallel lanes once, a subagent as its own steps, and nothing between turns', () => {
    const index = twoReaders().index();
    const { slowest } = check(index, { waiting: 5, streaming: 14, tools: 2, approvals: 8, other: 1 });
    assert.deepEqual(
      slowest.slice(0, 3).map(({ kind, label, ms }) => [kind, label, ms]),
      [
        ['streaming', 'call 3 (reader 2)', 8000],
        ['approvals', 'may publish run?', 8000],
        ['tools', 'fetch_paper (reader 1)', 7000],
      ],
    );
    const { rows, position } = ask(index, 'timeline.rows', { selection: slowest[2].selection });
    assert.equal(rows[position].label, 'fetch_paper');
  });

  it('counts what still runs up to the last event', () => {
    const run = new TimedRun().turn(0).call(0, 2).add(5, { kind: 'notice', level: 'info', message: 'Still here.' });
    check(run.index(), { waiting: 2, streaming: 3 });
  });

  it('leaves out the wait before a failed turn is resumed, and ends a lapsed gate with its turn', () => {
    const run = new TimedRun().turn(0, 5, 'cancelled').call(0, 1, 2).gate(2);
    run.add(900, { kind: 'turn.resumed', by: 'editor' }).call(900, 901, 902);
    check(run.add(903, { kind: 'turn.ended', outcome: 'done' }).index(), {
      waiting: 2,
      streaming: 2,
      approvals: 3,
      other: 1,
    });
  });

  it('ends a turn that a crash cut at its last sign of life, and not when that was noticed', () => {
    const run = new TimedRun().turn(0).call(0, 1, 2).tool('fetch_paper', 3);
    check(run.add(50_000, { kind: 'turn.ended', outcome: 'cut' }).index(), { waiting: 1, streaming: 1, other: 1 });
  });

  it('splits every call of the demo, and infers nothing', () => {
    const { parts, inferred } = ask(SessionIndex.of(bundled()), 'timeline.time');
    const kinds = parts.map(({ kind }) => kind);
    assert.deepEqual([kinds, inferred], [['waiting', 'streaming', 'tools', 'approvals', 'other'], false]);
  });
});

describe('where the time went, for other sources', () => {
  const asked = asks(['a', 'lookup', {}]);
  const withResult = [user('Hello'), asked, { role: 'tool', tool_call_id: 'a', content: 'Found.' }];

  it('infers a tool on the wire from the gap, splits no whole answer, and leaves out a person', () => {
    const run = new DebuggedRun();
    run.call(bodyOf([user('Hello')])).answer(asked);
    run.at += 4000;
    run.call(bodyOf(withResult)).answer(say('Here it is.'));
    run.at += 600_000;
    run.call(bodyOf([...withResult, say('Here it is.'), user('Thanks')])).answer(say('Any time.'));
    check(run.index(), { model: 3, tools: 4 }, true);
  });

  it('names tools that share a gap on the wire as one, and gives none the time of a subagent beside it', () => {
    const description = 'Count the lighthouses on the north coast';
    const slowestTools = (second, between = (_run) => {}) => {
      const both = asks(['a', 'note', {}], ['b', ...second]);
      const results = ['a', 'b'].map((id) => ({ role: 'tool', tool_call_id: id, content: 'Done.' }));
      const run = new DebuggedRun();
      run.call(bodyOf([user('Hello')])).answer(both);
      between(run);
      run.at += 4000;
      run.call(bodyOf([user('Hello'), both, ...results])).answer(say('Here it is.'));
      return ask(run.index(), 'timeline.time').slowest.flatMap(({ kind, label }) => (kind === 'tools' ? label : []));
    };
    assert.deepEqual(slowestTools(['look', {}]), ['note and 1 more']);
    const subagent = (run) => run.call(bodyOf([user(description)])).answer(say('Eleven.'));
    assert.deepEqual(slowestTools(['task', { description }], subagent), []);
  });

  it('counts a refusal as waiting, and the pause before its retry as other', () => {
    const run = new DebuggedRun();
    run.call(bodyOf([user('Hello')])).respond(429, { error: { message: 'Slow down.' } });
    run.at += 2000;
    run.call(bodyOf([user('Hello')])).answer(say('Hi.'));
    check(run.index(), { waiting: 1, model: 1, other: 2 });
  });

  it("leaves out the debugger's pauses, and so do the offsets in Events", () => {
    const run = new DebuggedRun();
    run
      .call(bodyOf([user('Hello')]))
      .answer(asked)
      .pause('answer')
      .resume();
    run.at += 4000;
    run
      .call(bodyOf(withResult))
      .pause('request')
      .resume()
      .answer(asks(['b', 'book', {}]));
    const index = run.index();
    check(index, { model: 2, tools: 4 }, true);
    const { rows } = ask(index, 'timeline.rows', { kinds: ['model', 'tool'], bars: true });
    const expected = [0, 1000, 5000, 6000];
    assert.deepEqual([rows.map(({ offsetMs }) => offsetMs), rows.map(({ bar }) => bar.fromMs)], [expected, expected]);
  });

  const har = (text, timing) => {
    const request = {
      method: 'POST',
      url: 'https://models.example/v1/chat/completions',
      postData: { text: JSON.stringify(chatRequest()) },
    };
    return read(
      JSON.stringify({ log: { entries: [{ request, response: { status: 200, content: { text } }, ...timing }] } }),
    );
  };

  it("does not take a HAR's first byte for the first token", () => {
    const stream =
      frame({ choices: [{ delta: { content: 'Hi' } }] }) + frame({ choices: [{ delta: {}, finish_reason: 'stop' }] });
    const timing = {
      startedDateTime: '2026-11-01T00:00:00Z',
      time: 3000,
      timings: { send: 0, wait: 1000, receive: 2000 },
    };
    check(har(stream, timing), { model: 3 });
  });

  it('is null, with no bars, where no times were kept', () => {
    const index = har(JSON.stringify(chatAnswer()), {});
    const { rows, hasTimes } = ask(index, 'timeline.rows', { bars: true });
    assert.deepEqual([ask(index, 'timeline.time'), ask(index, 'timeline.tracks'), hasTimes], [null, null, false]);
    assert.deepEqual(
      rows.map(({ bar }) => bar),
      [undefined, undefined],
    );
  });

  it("has a coding agent's calls whole, and leaves out its idle hours", () => {
    const log = new ClaudeLog().prompt('Count the stock').tool('Bash', { command: 'wc' }, '12').answer('Twelve.');
    log.at += 3 * 3_600_000;
    check(read(log.prompt('And now?').answer('Still twelve.').text), { model: 4, tools: 1 }, true);
  });

  it('gives no time, and not zero, to a tool whose result was logged with its call', () => {
    const log = new ClaudeLog().prompt('Count').reply([{ type: 'tool_use', id: 'toolu_1', name: 'Bash', input: {} }]);
    log.at -= 1000;
    const index = read(log.result('toolu_1', '12').tool('Read', {}, 'Twelve.').text);
    const leaves = ask(index, 'jobs.rows').rows.filter(({ type }) => type === 'leaf');
    assert.deepEqual(
      leaves.map(({ durationMs, inferred }) => [durationMs, inferred]),
      [
        [undefined, undefined],
        [1000, true],
      ],
    );
  });

  it("takes a trace's spans as they were timed", () => {
    const spans = [
      span(1, agent('planner'), { ms: 5000 }),
      span(2, chat(10, 2), { parent: 1, ms: 1000 }),
      span(3, tool('search', 'ok'), { parent: 1, ms: 2000 }),
    ];
    check(read(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] })), { model: 1, tools: 2, other: 2 });
  });
});

describe('the arithmetic of time', () => {
  const second = fc.nat(40);
  const spans = fc.array(fc.record({ from: second, to: second }), { maxLength: 8 });
  const holds = (list, at) => list.some(({ from, to }) => from <= at && at < to);
  const upTo = (end) => Array.from({ length: end }, (_, at) => at);

  it('has a stopwatch that counts the moments that are left', async () => {
    const property = fc.property(spans, spans, second, (kept, holes, until) => {
      const expected = upTo(until).filter((at) => holds(kept, at) && !holds(holes, at)).length;
      assert.equal(new Stopwatch(subtract(kept, holes)).read(until), expected);
    });
    await fc.assert(property, SEEDED);
  });

  const step = fc.record({
    type: fc.constantFrom('call', 'tool', 'gate'),
    from: second,
    first: fc.nat(6),
    rest: fc.nat(6),
  });
  const steps = fc
    .array(step, { maxLength: 10 })
    .map((list) => [{ type: 'call', from: 0, first: 1, rest: 1 }, ...list]);
  function runOf(list) {
    const run = new TimedRun().turn(0, 60);
    for (const { type, from, first, rest } of list) {
      if (type === 'call') run.call(from, from + first, from + first + rest);
      else if (type === 'tool') run.tool('search', from, from + first);
      else run.gate(from, from + first);
    }
    return run;
  }

  it('gives each second of a turn to one part, however its steps overlap', async () => {
    const property = fc.property(steps, (list) => {
      const isIn = (wanted, at) =>
        list.some(({ type, from, first }) => type === wanted && from <= at && at < from + first);
      const streams = list
        .filter(({ type }) => type === 'call')
        .map(({ from, first, rest }) => ({ from: from + first, to: from + first + rest }));
      const parts = {};
      for (const at of upTo(60)) {
        const kinds = {
          streaming: holds(streams, at),
          waiting: isIn('call', at),
          approvals: isIn('gate', at),
          tools: isIn('tool', at),
        };
        const kind = Object.keys(kinds).find((each) => kinds[each]) ?? 'other';
        parts[kind] = (parts[kind] ?? 0) + 1;
      }
      check(runOf(list).index(), parts);
    });
    await fc.assert(property, { ...SEEDED, numRuns: 100 });
  });

  it('is the same at every event of a live fold as from disk', async () => {
    const answers = (index) => [
      ask(index, 'timeline.time'),
      ask(index, 'timeline.tracks'),
      ask(index, 'timeline.rows', { bars: true }),
    ];
    const property = fc.property(steps, (list) => {
      const { events, readBlob } = runOf(list).log();
      const live = new SessionIndex(readBlob);
      for (const event of events) {
        live.apply(event);
        assert.deepEqual(answers(live), answers(SessionIndex.of({ events: events.slice(0, event.seq), readBlob })));
      }
    });
    await fc.assert(property, { ...SEEDED, numRuns: 15 });
  });
});

for (const [part, pattern] of [
  ['logs', '{*/*/*.jsonl,gemini-cli/*/chats/*.json*,otlp/*}'],
  ['wire', '*.{har,yaml,yml}'],
]) {
  describeCorpus(part, `the time of real files (${part})`, (dir) => {
    it('adds up, stays within the wall clock, and is unknown in a cassette', async function () {
      this.timeout(60_000);
      let timed = 0;
      for (const path of globSync(join(dir, pattern))) {
        const index = SessionIndex.of(await importFile(path));
        const time = ask(index, 'timeline.time');
        if (/\.ya?ml$/.test(path)) assert.equal(time, null, path);
        if (!time) continue;
        const ats = index.events.map(({ at }) => at);
        assert.equal(sum(time.parts), time.totalMs, path);
        assert.ok(time.totalMs <= Math.max(...ats) - Math.min(...ats), path);
        assert.ok(!time.parts.some(({ kind }) => kind === 'streaming'), `${path} kept no first token`);
        timed += 1;
      }
      assert.ok(timed > 0);
    });
  });
}
