import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { ROW_KINDS } from '../../../src/core/views/events/views.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { runSample } from '../../support/sample-run.ts';
import { closeRigs } from '../../support/session-rig.ts';
import { ask, chatAnswer, delegationLog, frame, WireLog } from '../../support/wire-log.ts';

const EVERYTHING = { kinds: ROW_KINDS, limit: 1000 };

const rowsOf = (index, params = {}) => ask(index, 'timeline.rows', { limit: 1000, ...params }).rows;
const detailOf = (index, row) => ask(index, 'timeline.detail', { id: row.id });
const sectionsOf = (index, row) =>
  Object.fromEntries(detailOf(index, row).sections.map(({ title, text }) => [title, text]));

function assertEveryEventIsReachable(index) {
  const rows = rowsOf(index, EVERYTHING);
  for (const { seq } of index.events) {
    const { position } = ask(index, 'timeline.rows', { ...EVERYTHING, limit: 1, selection: { seq } });
    const held = ask(index, 'timeline.events', { id: rows[position].id, limit: 1000 }).rows;
    assert.ok(
      held.some((event) => event.seq === seq),
      `event ${seq} is not in its row`,
    );
  }
  for (const [at, row] of rows.entries()) {
    assert.equal(ask(index, 'timeline.rows', { ...EVERYTHING, limit: 1, selection: row.selection }).position, at);
    detailOf(index, row);
  }
}

/** Asks everything after some of the events, and holds the last answers against those of an index that never was. */
function assertLiveEqualsStored(log, isAskedAt) {
  const answers = (index) => [
    ask(index, 'timeline.rows', EVERYTHING),
    ask(index, 'timeline.rows', { text: 'the' }),
    ask(index, 'timeline.rows', { text: 'waiting' }),
    ask(index, 'timeline.rows', { kinds: ['skill', 'subagent'] }),
    ask(index, 'ledger.rows'),
    ask(index, 'ledger.totals'),
    ask(index, 'jobs.rows'),
  ];
  const live = new SessionIndex(log.readBlob);
  for (const event of log.events) {
    live.apply(event);
    if (isAskedAt(event.seq)) answers(live);
  }
  assert.deepEqual(answers(live), answers(SessionIndex.of(log)));
}

describe('the timeline of a run of the harness', function () {
  this.timeout(120_000);
  let log;
  let index;
  before(async () => {
    log = (await runSample()).recording();
    index = SessionIndex.of(log);
  });
  after(closeRigs);

  it('reaches every event, and every row by its selection', () => assertEveryEventIsReachable(index));

  it('is the same folded live as folded from disk', async () => {
    assertLiveEqualsStored(log, () => true);
    const check = (every) => assertLiveEqualsStored(log, (seq) => seq % every === 0);
    await fc.assert(fc.property(fc.integer({ min: 2, max: 60 }), check), { seed: 2, numRuns: 5 });
  });

  it("hides the graph's bookkeeping until it is asked for, and says so of a selection", () => {
    assert.ok(rowsOf(index).every((row) => row.kind !== 'graph'));
    const [step] = rowsOf(index, { kinds: ['graph'] });
    assert.equal(ask(index, 'timeline.rows', { selection: step.selection }).hiddenKind, 'graph');
  });

  it('gives parallel subagents a rail and a name each', () => {
    const inLanes = rowsOf(index).filter((row) => row.laneLabel);
    const lanes = new Set(inLanes.map((row) => `${row.laneLabel} on ${row.rail}`));
    assert.deepEqual([...lanes], ['general-purpose 1 on 1', 'general-purpose 2 on 2']);
    assert.deepEqual(rowsOf(index).at(-1).rails, []);
    const alone = rowsOf(index, { lane: inLanes[0].lane }).map((row) => row.edge ?? row.kind);
    assert.deepEqual(alone, ['start', 'model', 'tool', 'model', 'tool', 'model', 'end']);
  });

  it('sets what a subagent spent against what it returned', () => {
    const end = rowsOf(index).find((row) => row.edge === 'end');
    const spent = index.lanes
      .get(end.lane)
      .calls.reduce((sum, { response: { usage } }) => sum + usage.input + usage.output, 0);
    assert.deepEqual(end.figure, { unit: 'flow', from: spent, to: 9, estimated: true });
  });

  it("shows a read of a skill's file as that skill", () => {
    assert.deepEqual(
      rowsOf(index, { kinds: ['skill'] }).map((row) => row.text),
      ['compare-results'],
    );
  });

  it("sums up a plan by its progress, and an answer without its Markdown's stars", () => {
    assert.equal(rowsOf(index).find((row) => row.label === 'write_todos').text, '0 of 1 done · Read both tables');
    assert.match(rowsOf(index).find((row) => row.label === 'call 12').text, /^The south harbour lags/);
  });

  it('shows what a summarizer was given and what was kept', () => {
    const sections = sectionsOf(index, rowsOf(index, { kinds: ['compaction'] })[0]);
    assert.match(sections['What the summarizer was given'], /Compare the two tide tables/);
    assert.match(sections['What was kept: the summary'], /the south lags by 25 minutes/);
  });

  it("shows an edited call's arguments before and after", () => {
    const sections = sectionsOf(
      index,
      rowsOf(index).find((row) => row.label === 'edit_file'),
    );
    assert.match(sections['Arguments as the model wrote them'], /Flood/);
    assert.match(sections['Arguments as edited'], /High tide/);
  });

  it('marks the rows that a rewind left behind, and no others', () => {
    const left = rowsOf(index).filter((row) => row.otherBranch);
    assert.deepEqual(
      left.map((row) => row.kind),
      ['user', 'model', 'session'],
    );
    assert.equal(left[0].text, 'Why is that?');
  });

  it('finds text that lies deep in a row, in any case', () => {
    assert.deepEqual(
      rowsOf(index, { text: 'A SKILL FOR comparisons' }).map((row) => row.label),
      ['call 1'],
    );
  });
});

describe('the timeline of traffic seen on the wire', () => {
  it('rebuilds tool calls, a skill and a subagent', () => {
    const index = delegationLog().index();
    const rows = rowsOf(index);
    assert.deepEqual(
      rows.map((row) => `${row.rail} ${row.label}`),
      ['0 session', '0 call 1', '0 task', '0 skill', '1 counter', '1 call 2', '1 counter', '0 call 3'],
    );
    assert.equal(sectionsOf(index, rows[2]).Result, 'There are eleven.');
    assert.equal(rows[6].figure.from, 1000);
    assertEveryEventIsReachable(index);
    assertLiveEqualsStored(delegationLog(), () => true);
  });

  it('gives frames untouched, each with the time of the chunk that completed it', () => {
    const first = frame({ choices: [{ delta: { content: 'é' } }] });
    const index = new WireLog()
      .exchange({ response: [first.slice(0, 9), `${first.slice(9)}: ping\r\n\r\n`, 'data: [DONE]\n\n'] })
      .index();
    const { id } = rowsOf(index)[1];
    const frames = ask(index, 'timeline.frames', { id }).rows.map(({ afterMs, text }) => [afterMs, text]);
    assert.deepEqual(frames, [
      [30, first],
      [30, ': ping\r\n\r\n'],
      [40, 'data: [DONE]\n\n'],
    ]);
    assert.equal(ask(index, 'timeline.body', { id }), frames.map(([, text]) => text).join(''));
  });

  it('shows no times where the source kept none', () => {
    const index = new WireLog('import').exchange({ labels: { untimed: true }, response: chatAnswer() }).index();
    const row = rowsOf(index)[1];
    assert.equal(row.offsetMs, undefined);
    assert.equal(ask(index, 'timeline.frames', { id: row.id }).rows[0].afterMs, undefined);
  });

  it('keeps a gap, a stray chunk and a kind from a later version', () => {
    const index = new WireLog()
      .add({ kind: 'gap', message: 'The disk was full.' })
      .add({ kind: 'http.chunks', exchange: 'lost', chunks: [] })
      .add({ kind: 'weather.changed', to: 'rain' })
      .index();
    const rows = rowsOf(index);
    assert.deepEqual(
      rows.map((row) => row.mark?.text ?? row.label),
      ['session', 'events missing', 'http.chunks', 'weather.changed'],
    );
    assert.equal(sectionsOf(index, rows[3])['weather.changed'], '{"to":"rain"}');
  });

  it('cuts a long text for the view, and hands over the whole on request', () => {
    const content = 'wave '.repeat(10_000);
    const index = new WireLog().exchange({ response: chatAnswer({ message: { content } }) }).index();
    const row = rowsOf(index)[1];
    const [section] = detailOf(index, row).sections;
    assert.deepEqual([section.text.length, section.totalChars], [20_000, 50_000]);
    assert.equal(ask(index, 'timeline.section', { id: row.id, section: 0 }), content);
  });

  it('names a row that does not exist', () => {
    assert.throws(() => detailOf(new WireLog().index(), { id: 'event-row-9' }), /no such event/);
  });

  it('pages 100,000 events, and searches them a slice at a time', function () {
    this.timeout(120_000);
    const log = new WireLog();
    for (let seq = 2; seq <= 100_000; seq++) log.add({ kind: 'notice', level: 'info', message: `note ${seq}.` });
    const index = log.index();
    const page = ask(index, 'timeline.rows', { offset: 99_998, selection: { seq: 70_000 } });
    assert.deepEqual(
      [page.total, page.position, page.rows.map((row) => row.text)],
      [100_000, 69_999, ['note 99999.', 'note 100000.']],
    );

    let found = ask(index, 'timeline.rows', { text: '9999.' });
    assert.ok(found.unsearched > 0);
    while (found.unsearched > 0) found = ask(index, 'timeline.rows', { text: '9999.' });
    assert.equal(found.total, 10);
  });
});

describeCorpus('wire', 'the timeline of recorded traffic', (dir) => {
  it('reaches every event of every file, and is the same live', async function () {
    this.timeout(240_000);
    const names = readdirSync(dir).filter((name) => /\.(yaml|har|gz)$/.test(name));
    assert.ok(names.length > 0);
    for (const name of names) {
      const log = await importFile(join(dir, name));
      assertEveryEventIsReachable(SessionIndex.of(log));
      assertLiveEqualsStored(log, () => true);
    }
  });
});
