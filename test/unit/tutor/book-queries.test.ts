import assert from 'node:assert/strict';
import { join } from 'node:path';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { entriesOf } from '../../../src/core/views/events/entries.ts';
import { spots } from '../../../src/core/views/tutor/spots.ts';
import { judge } from '../../../src/core/views/tutor/verdicts.ts';
import { installDir } from '../../../src/runtime/paths.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';

const open = async (name) => SessionIndex.of(await importFile(join(installDir(), 'fixtures/demo', `${name}.xray`)));

describe('the places that chapters point at', () => {
  let demo;
  before(async () => (demo = await open('review')));
  const eventAt = (id) => demo.events[spots[id](demo).selection.seq - 1];

  it('are the right events of the demo’s current branch', () => {
    const tools = {
      files: 'edit_file',
      plan: 'write_todos',
      skills: 'read_file',
      memory: 'write_file',
      gates: 'propose_outline',
    };
    for (const [id, tool] of Object.entries(tools)) assert.equal(eventAt(id).tool, tool, id);
    assert.match(JSON.stringify(demo.toolOf(eventAt('plan')).args), /Correct the claim/);
    assert.equal(demo.callAt(eventAt('harnesses').seq).number, 2);
    assert.equal(demo.lanes.get(eventAt('subagents').lane).name, 'reader');
    assert.match(eventAt('middleware').node, /Middleware\.before_model$/);
    for (const id of Object.keys(spots)) assert.ok(demo.branches.includes(eventAt(id)), id);
  });

  it('are absent until the session has got there', () => {
    const upTo = (seq) => SessionIndex.of({ events: demo.events.slice(0, seq), readBlob: demo.readBlob });
    for (const find of Object.values(spots)) assert.equal(find(upTo(1)), undefined);
    assert.equal(spots.gates(upTo(demo.events.find(({ kind }) => kind === 'turn.paused').seq)), undefined);
  });

  it('leave out what captured traffic cannot show', async () => {
    const wire = await open('exercises/bill');
    assert.deepEqual(
      Object.keys(spots).filter((id) => spots[id](wire)),
      ['context', 'harnesses', 'tools'],
    );
  });
});

describe('the exercises', () => {
  /** Tries every event and every row of every call, as a reader could. */
  async function tryAll(id) {
    const index = await open(`exercises/${id}`);
    const entries = entriesOf(index);
    const events = entries.all.map((entry) => ({
      what: entry.tool?.name ?? entry.event?.kind ?? `call ${entry.exchange?.call?.number}`,
      selection: entries.selectionOf(entry),
    }));
    const rows = index.calls.flatMap((call) =>
      rowsOf(index, call).map(({ key, text }) => ({ what: text, selection: { seq: call.seq, row: key } })),
    );
    const tried = [...events, ...rows].map((pick) => ({ ...pick, ...judge(index, id, pick.selection) }));
    assert.equal(index.created.scripted, true);
    assert.match(judge(index, id, null).message, /Nothing is picked/);
    assert.equal(judge(index, id, { seq: 1e6, row: 'none' }).isRight, false);
    const hintFor = (pattern) => tried.findLast(({ what, isRight }) => !isRight && pattern.test(what)).message;
    return {
      index,
      hintFor,
      right: [...new Set(tried.filter(({ isRight }) => isRight).map(({ what }) => what))],
      tried,
    };
  }

  it('accept only the clock for the cold cache', async () => {
    const { index, right, hintFor } = await tryAll('cache');
    assert.ok(index.calls.every(({ response }) => response.usage.cacheRead === 0));
    assert.equal(right.length, index.calls.length);
    for (const text of right) assert.match(text, /^Desk: .* Now: /);
    assert.match(hintFor(/^call 1$/), /first call/);
    assert.match(hintFor(/^call 4$/), /What changed/);
    assert.match(hintFor(/^Catalogue/), /same as in the call before/);
    assert.match(hintFor(/^Sow peas/), /new rows at the end/);
  });

  it('accept only the second compaction for the lost request', async () => {
    const { index, tried, hintFor } = await tryAll('forgotten');
    const compactions = tried.filter(({ what }) => what === 'context.compacted');
    assert.deepEqual(
      compactions.map(({ isRight }) => isRight),
      [false, true],
    );
    const summarizer = index.calls.findLast(({ exchange }) => exchange.purpose === 'summary');
    const events = tried.filter(({ isRight, selection }) => isRight && !selection.row).map(({ what }) => what);
    assert.deepEqual(events, [`call ${summarizer.number}`, 'context.compacted']);
    const otherRows = tried.filter(
      ({ isRight, selection }) => isRight && selection.row && selection.seq !== summarizer.seq,
    );
    assert.ok(otherRows.length > 0);
    for (const { what } of otherRows) assert.ok(what.includes('<summary>') && !what.includes('step-free'), what);
    assert.match(compactions[0].message, /kept the request/);
    assert.match(hintFor(/^call 1$/), /Look later/);
    assert.match(hintFor(new RegExp(`^call ${summarizer.number + 1}$`)), /^Close/);
    assert.match(hintFor(/^turn.ended$/), /Look earlier/);
  });

  it('accept the result that stayed, and not the largest, for the bill', async () => {
    const { right, hintFor } = await tryAll('bill');
    assert.deepEqual(
      right.map((what) => what.slice(0, 11)),
      ['find_orders', 'A-1000, cus'],
    );
    assert.match(hintFor(/^read_guide$/), /sent in 1 call:.*only half/);
    assert.match(hintFor(/^Catalogue/), /Another row/);
  });

  it('refuse a session without the fault', async () => {
    const demo = await open('review');
    for (const id of ['cache', 'forgotten']) assert.throws(() => judge(demo, id, { seq: 1 }), /does not have/);
  });
});
