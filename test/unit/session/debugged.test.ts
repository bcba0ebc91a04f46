/** Logs that the debugger wrote, as every answer, view and export reads them. */
import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { activeMs } from '../../../src/core/accounting/bill/marks.ts';
import { unreadOf } from '../../../src/core/accounting/bill/unread.ts';
import { cacheBreakOf } from '../../../src/core/accounting/cache/cache-break.ts';
import { compareRuns } from '../../../src/core/answers/compare/report.ts';
import { sideOf } from '../../../src/core/answers/compare/side.ts';
import { findingsOf } from '../../../src/core/answers/findings/findings.ts';
import { reportTotals, summarizeCall } from '../../../src/core/answers/inspect/report.ts';
import { showCall } from '../../../src/core/answers/inspect/show.ts';
import { whyOf } from '../../../src/core/answers/why/why.ts';
import { decodeRecording } from '../../../src/core/log/recording.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { exportCsv } from '../../../src/export/csv.ts';
import { harLines } from '../../../src/export/har.ts';
import { describeSpan } from '../../../src/export/otlp/attributes.ts';
import { closedSpans } from '../../../src/export/otlp/span-tree.ts';
import { encodeRecording } from '../../../src/export/recording.ts';
import { inspectionText } from '../../../src/hosts/cli/inspect-text.ts';
import { showAnswer } from '../../../src/hosts/mcp/answers.ts';
import { applyPage } from '../../../webview/chat/mirror.ts';
import {
  bodyOf,
  CALL_MS,
  DebuggedRun,
  everyKindOfCall,
  FACT,
  MINUTE_MS,
  RULES,
  say,
} from '../../support/debugged-run.ts';
import { ask, asks, user } from '../../support/wire-log.ts';

const MARKS = [
  { replayed: true },
  { replayed: true },
  { request: 'edited' },
  { answer: 'edited' },
  { answer: 'written', unsent: true },
  { answer: 'written' },
  { unsent: true },
];
const marksIn = (rows, test = (_) => true) => rows.filter(test).map(({ marks }) => marks);
const REPLY = 'Noted, and I will keep all of that in mind for later.';
const first = [user(`Hello. ${FACT}`)];
const second = [...first, say(REPLY), user('And then?')];

describe('a run with every kind of debugged call', () => {
  const run = everyKindOfCall();
  const index = run.index();

  it('is one conversation, whose calls have the same marks in every view', () => {
    assert.equal(index.lanes.size, 1);
    assert.deepEqual(
      marksIn(ask(index, 'timeline.rows').rows, ({ kind }) => kind === 'model'),
      MARKS,
    );
    assert.deepEqual(marksIn(ask(index, 'context.chart').bars), MARKS);
    assert.deepEqual(
      marksIn(ask(index, 'ledger.rows').rows, ({ type }) => type === 'charge'),
      MARKS,
    );
    assert.deepEqual(
      marksIn(ask(index, 'jobs.rows').rows, ({ type }) => type === 'completion'),
      MARKS,
    );
    const entries = ask(index, 'transcript.page').turns.flatMap((turn) => turn.entries);
    assert.deepEqual(
      marksIn(entries, ({ kind }) => kind === 'answer'),
      MARKS,
    );
    assert.deepEqual(
      entries.flatMap(({ problem, name }) => problem ?? name ?? []),
      ['book'],
    );
    assert.deepEqual(marksIn(index.calls.map((call) => summarizeCall(index, call))), MARKS);
    const [{ cells }] = ask(index, 'search.phrase', { phrase: '47B' }).strips;
    assert.deepEqual(
      cells.flatMap(({ edited, firstCall }) => (edited ? firstCall : [])),
      [3, 4, 5, 6],
    );
    assert.equal(ask(index, 'timeline.rows', { text: 'replayed' }).total, 2);
  });

  it('bills only what a provider answered, and says what the run itself spent', () => {
    const liveUsd = 2 * (3100 * 2.5e-6 + 20 * 1e-5);
    const { edited, replayed, spent, unpriced, cost } = reportTotals(index);
    assert.deepEqual([edited, replayed, unpriced, spent.toFixed(6), cost > spent], [4, 2, 0, liveUsd.toFixed(6), true]);
    const { partial, notes, unreportedCalls, refusedCalls } = ask(index, 'ledger.totals');
    assert.deepEqual([partial, notes, unreportedCalls, refusedCalls], [false, [], 0, 1]);
    const { input, estimatedCalls } = ask(index, 'lifetime.totals');
    assert.deepEqual([input.partial, estimatedCalls], [false, 0]);
    const states = ask(index, 'context.chart').bars.map(({ state }) => state);
    assert.deepEqual(states.slice(4), ['done', 'failed', 'unsent']);
    assert.match(inspectionText(index).join(''), /itself spent \$0\.016\.\nCalls 3, 4, 5 and 6 were edited/);
    const { notes: compared } = compareRuns(sideOf(new DebuggedRun().index()), sideOf(index));
    assert.match(
      compared.join('|'),
      /^A has no model call.\|2 calls of B were replayed[^|]*\|Calls .* of B were edited/,
    );
  });

  it('has no pause in any duration', () => {
    const [group, ...calls] = ask(index, 'ledger.rows').rows;
    assert.deepEqual(
      calls.map(({ durationMs }) => (durationMs ?? 0) / CALL_MS),
      [1, 1, 1, 1, 0, 1, 0],
    );
    const turnMs = ask(index, 'transcript.page').turns.reduce((sum, { durationMs }) => sum + durationMs, 0);
    const { elapsedMs, modelMs } = ask(index, 'compare.side');
    assert.deepEqual([group.durationMs, turnMs, elapsedMs, modelMs], Array(4).fill(5 * CALL_MS));
    const spans = closedSpans(index).filter(({ subject }) => subject.type !== 'lane');
    assert.equal(Math.max(...spans.map(({ startAt, endAt }) => endAt - startAt)), CALL_MS);
  });

  it('gives both versions, also after a round trip through a recording', () => {
    const again = SessionIndex.of(decodeRecording(encodeRecording(run)));
    const [third, fourth, fifth, sixth] = [3, 4, 5, 6].map((number) => showCall(again, number).edits);
    const systems = [third.request.original, third.request.edited].map(({ messages }) => messages[0].content);
    assert.deepEqual(systems, [RULES, `${FACT}\n${RULES}`]);
    assert.deepEqual(third.request.diff.match(/^[+-].*/gm), [`+${FACT}`]);
    const names = ({ toolCalls }) => toolCalls.map(({ name }) => name);
    assert.deepEqual([fourth.answer.original, fourth.answer.edited].map(names), [['cancel', 'refund'], ['book']]);
    assert.deepEqual([fifth.answer.original, sixth.answer.original.error], [null, 'The server is overloaded.']);
    assert.match(showAnswer(again, { call: 4 }).lists.edits[0].text, /-── calls cancel/);
    const { request } = ask(again, 'context.edits', { seq: again.calls[2].seq });
    assert.equal(request.after.replace(`${FACT}\n`, ''), request.before);
  });

  it('exports the upstream wire as HAR, and marks in CSV and spans', () => {
    const warnings = [];
    const { entries } = JSON.parse([...harLines(run, (warning) => warnings.push(warning))].join('')).log;
    assert.deepEqual(
      entries.map(({ _agentXray }) => _agentXray.edited?.join()),
      [undefined, undefined, 'request', 'answer', 'answer'],
    );
    assert.deepEqual([entries[2].request.postData.text.includes(FACT), entries[2].time], [true, CALL_MS]);
    assert.match(entries[3].response.content.text, /refund/);
    assert.match(warnings.join(), /leaves out 2 calls that the debugger never sent/);

    const lines = exportCsv(index).trim().split('\r\n');
    assert.deepEqual(
      lines.slice(2, 6).map((line) => line.split(',').slice(-3).join()),
      [',,true', 'edited,,', ',edited,', ',written,'],
    );
    assert.match(lines[7], /,unsent,/);
    const spans = closedSpans(index).filter(({ subject }) => subject.type === 'model');
    const told = spans.map((span) => describeSpan(index, 's', span).attributes);
    assert.deepEqual(
      told.map((each) => each['agent_xray.answer_edit']),
      MARKS.map(({ answer }) => answer),
    );
    assert.deepEqual(
      told.flatMap((each) => each['error.type'] ?? []),
      ['500'],
    );
  });

  it('reads the same when it is asked after every event', () => {
    const live = new SessionIndex(run.readBlob);
    const all = (of) => [
      ...['ledger.rows', 'jobs.rows', 'context.chart', 'lifetime.rows', 'timeline.rows'].map((name) => ask(of, name)),
      ask(of, 'timeline.rows', { text: 'paused' }),
      findingsOf(of),
      closedSpans(of).map(({ key, startAt, endAt }) => [key, startAt, endAt]),
    ];
    let page;
    for (const event of run.events) {
      live.apply(event);
      const fresh = SessionIndex.of({ events: live.events, readBlob: run.readBlob });
      assert.deepEqual(all(live), all(fresh), `after ${event.seq} ${event.kind}`);
      page = applyPage(page, ask(live, 'transcript.page', { since: page && { seq: page.seq, branch: page.branch } }));
      assert.deepEqual(page.turns, ask(fresh, 'transcript.page').turns, `after ${event.seq} ${event.kind}`);
    }
  });
});

describe('an answer by hand that a restarted run repeats', () => {
  it('is replayed, free and no exchange of a HAR file', () => {
    const run = new DebuggedRun();
    run.call(bodyOf(first), { replayed: true }).end('complete').write({ text: REPLY });
    const { marks, state, usd } = ask(run.index(), 'context.call');
    assert.deepEqual([marks, state, usd], [{ answer: 'written', unsent: true, replayed: true }, 'done', 0]);
    assert.deepEqual(JSON.parse([...harLines(run)].join('')).log.entries, []);
  });
});

describe('a paused call', () => {
  it('is paused and not running, and is no lost answer where the log ends there', () => {
    const run = new DebuggedRun();
    const call = run.call(bodyOf(first)).pause('request');
    const states = () => {
      const index = run.index();
      const { running, marks } = ask(index, 'timeline.rows').rows.at(-1);
      const told = [ask(index, 'context.call').state, ask(index, 'ledger.rows').rows[1].state];
      return [running, marks?.paused, ...told, ask(index, 'jobs.rows').rows[1].outcome];
    };
    assert.deepEqual(states(), [false, 'request', 'paused', 'paused', 'paused']);
    assert.deepEqual([unreadOf(run.index(), true), reportTotals(run.index()).unpriced], [[], 0]);
    call.resume();
    assert.deepEqual(states(), [true, undefined, 'running', 'running', 'running']);
    call.answer(say(REPLY)).pause('answer');
    assert.deepEqual(states(), [false, 'answer', 'paused', 'paused', 'paused']);
  });

  it('takes from a duration only the time in which nothing else ran', async () => {
    const ms = fc.integer({ min: 0, max: 20 });
    const property = fc.property(fc.array(fc.tuple(ms, ms, ms, ms), { minLength: 1, maxLength: 4 }), (calls) => {
      const exchanges = calls
        .toSorted(([a], [b]) => a - b)
        .map(([from, held, ran, heldAgain]) => {
          const [at, endAt] = [from + held, from + held + ran];
          return {
            at,
            end: { at: endAt },
            pauses: [
              [from, at],
              [endAt, endAt + heldAgain],
            ],
          };
        });
      const until = Math.max(...exchanges.map(({ end }) => end.at));
      let expected = 0;
      for (let now = exchanges[0].pauses[0][0]; now < until; now++) {
        const isIn = ([from, to]) => from <= now && now < to;
        const isRunning = exchanges.some(({ at, end }) => isIn([at, end.at]));
        if (isRunning || !exchanges.some(({ pauses }) => pauses.some(isIn))) expected++;
      }
      assert.equal(activeMs(exchanges, until), expected);
    });
    await fc.assert(property, { numRuns: 300, seed: 17 });
  });
});

describe('blame after the debugger', () => {
  /** Two calls, of which the second reads nothing from the cache. */
  function missed(before, now, [own, next] = [bodyOf(first), bodyOf(second)], labels = {}) {
    const run = new DebuggedRun();
    before(run.call(own, labels)).answer(say(REPLY), 0);
    now(run.call(next)).answer(say('Fine.'), 0);
    const index = run.index();
    const { cause, reason } = cacheBreakOf(index, index.calls[1]);
    return `${cause}, ${findingsOf(index).findings.length} findings: ${reason}`;
  }
  const asItIs = (call) => call;
  const editTo = (body, kept?) => (call) => call.edit(body, kept);

  it('lays a cache miss at an edit, a pause or a replay, with no finding', () => {
    const terse = (messages) => bodyOf(messages, `Be terse. ${RULES}`);
    assert.match(missed(asItIs, editTo(terse(second))), /^debugger, 0 findings: This request was edited/);
    assert.match(missed(editTo(terse(first)), asItIs), /^debugger, 0 findings: The request of call 1 was edited/);
    assert.match(missed(asItIs, editTo({ ...bodyOf(second), model: 'gpt-4o-mini' })), /^debugger, 0 findings/);
    const waited = (call) => call.pause('request', 25 * 60 * MINUTE_MS).resume();
    assert.match(missed(asItIs, waited), /^debugger, 0 findings: .* paused in the debugger/);
    assert.match(missed(asItIs, asItIs, undefined, { replayed: true }), /^debugger, 0 findings: Call 1 was replayed/);
  });

  it("still finds the agent's own clock in edited calls", () => {
    const at = (time, messages, more = '') => bodyOf(messages, `${more}It is ${time}.\n${RULES}`);
    const own = [at('10:00:01', first), at('10:00:07', second)];
    const kept = [at('10:00:01', first, 'Be terse.\n'), at('10:00:07', second, 'Be terse.\n')];
    assert.match(missed(editTo(kept[0]), editTo(kept[1], true), own), /^changed, 1 findings/);
  });

  it('names the edit that took a phrase out, put it in or wrote it', () => {
    const run = new DebuggedRun();
    run.call(bodyOf(first)).answer(say(REPLY));
    run
      .call(bodyOf(second))
      .edit(bodyOf(second.slice(1)))
      .answer(say('Take the lift.'))
      .write({ text: 'Take the stairs.' });
    const why = (phrase, index = run.index()) => {
      const { verdict, cause, text } = whyOf(index, phrase);
      return `${verdict} ${cause}: ${text}`;
    };
    assert.match(
      why('47B'),
      /^lost edit: An edit in the debugger took it out of call 2\. The agent’s own request had it/,
    );
    assert.deepEqual(findingsOf(run.index()).findings, []);
    assert.match(why('stairs'), /^present null: An edit in the debugger wrote it in call 2/);
    assert.match(why('lift'), /^never edit: The model’s own answer in call 2 had it/);
    assert.match(
      why('47B', everyKindOfCall().index()),
      /^lost edit: Call 3 had it only through an edit.* since call 3\.$/,
    );
  });

  it('sees a loop in what the model asked, and none in what a person wrote', () => {
    const kinds = (isWritten) => {
      const run = new DebuggedRun();
      const talk = [...first];
      for (const id of ['call_000000001', 'call_000000002', 'call_000000003', 'call_000000004']) {
        const asked = asks([id, 'read_board', {}]);
        const call = run.call(bodyOf(talk)).answer(isWritten ? say(REPLY) : asked);
        call.write({ text: 'Looking.', toolCalls: [{ id, name: 'read_board', arguments: {} }] });
        talk.push(asked, { role: 'tool', tool_call_id: id, content: 'Delayed.' });
      }
      return findingsOf(run.index()).findings.map(({ kind, evidence }) => [kind, evidence[0].edited]);
    };
    assert.deepEqual([kinds(false), kinds(true)], [[['repeated-tool-calls', true]], []]);
  });
});
