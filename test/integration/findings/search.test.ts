import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { finderOf } from '../../../src/core/answers/why/phrase.ts';
import { URLS } from '../../support/bodies.ts';
import { ask, asks, result, Wire } from '../../support/conversations.ts';
import { call, closeRigs, delegate, startRig, write } from '../../support/session-rig.ts';
import { assistant, system, user, words } from '../../support/wire-sessions.ts';

const trace = (source, phrase = 'blue heron') => ask(source.index(), 'search.phrase', { phrase });
const storyOf = (view) => view.steps.map(({ type, call: number }) => `${type} ${number}`);
const SECRET = user('The password is Blue\nHeron.');

describe('matching a phrase', () => {
  it('reads through line numbers and JSON escapes, and takes no character as a pattern', () => {
    assert.ok(finderOf('blue heron')('    1\tthe blue\n    2\theron'));
    assert.ok(finderOf('café "au" lait')(String.raw`{"a":"caf\u00e9\n\"au\" lait"}`));
    assert.equal(finderOf('a.c')('abc'), undefined);
  });

  it('leaves colour codes out of an excerpt, also one that its edge would cut', () => {
    const { before, after } = finderOf('heron')(`\u001b[38;5;12m${'a'.repeat(66)} heron\\u001b[0m flies`);
    assert.deepEqual([before, after], [`${'a'.repeat(66)} `, ' flies']);
  });

  it('finds any text in itself and in its JSON', async () => {
    const texts = fc.string({ unit: 'grapheme', minLength: 1 }).filter((text) => text.trim() !== '');
    const property = fc.property(texts, (text) => [text, JSON.stringify(text)].every((held) => finderOf(text)(held)));
    await fc.assert(property, { seed: 5, numRuns: 200 });
  });
});

describe('where did it go, from the wire alone', () => {
  const twoTurns = () => new Wire().chat([SECRET], 'Kept').chat([SECRET, assistant('Kept'), user('Next')], 'Fine');

  it('shows the calls that carry it, and knows no files', () => {
    const view = trace(twoTurns());
    assert.deepEqual([view.carried, view.inContext, view.files, storyOf(view)], [2, true, null, ['entered 1']]);
    assert.equal(view.steps[0].excerpt.match, 'Blue Heron');
    assert.deepEqual(trace(twoTurns(), 'grey heron').strips, []);
  });

  it('names a truncation', () => {
    const view = trace(twoTurns().chat([user('Next'), assistant('Fine'), user('More')]));
    assert.deepEqual([view.inContext, storyOf(view)], [false, ['entered 1', 'truncation 3']]);
    assert.deepEqual(
      view.strips[0].cells.map(({ state }) => state),
      ['carried', 'carried', 'absent'],
    );
    assert.equal(view.steps[1].lastSeen.call, 2);
  });

  it('names a summary in any wording', () => {
    const summary = 'The user gave a password, which was kept, and then went on.';
    const wire = twoTurns().chat([system('Sum up.'), user(`${SECRET.content}\nKept\nNext`)], summary);
    assert.equal(storyOf(trace(wire.chat([user(`Earlier: ${summary}`), user('More')]))).at(-1), 'summary 4');
  });

  it('names an eviction', () => {
    const read = [user('Read'), asks(['a', 'read'])];
    const wire = new Wire().chat([read[0]], read[1]).chat([...read, result('a', `${words(50)} blue heron`)], 'Seen');
    wire.chat([...read, result('a', '[cleared]'), assistant('Seen'), user('More')]);
    assert.deepEqual(storyOf(trace(wire)), ['entered 2', 'eviction 3']);
  });

  it('names a change of the system prompt', () => {
    const wire = new Wire().chat([system('Say blue heron.'), user('Go')], 'Ok');
    assert.deepEqual(storyOf(trace(wire.chat([system('Be brief.'), user('Go'), assistant('Ok'), user('More')]))), [
      'entered 1',
      'edit 2',
    ]);
  });

  it("calls a subagent's small request a boundary, and never a compaction", () => {
    const opening = user(`${SECRET.content}${words(3000)}`);
    const task = asks(['t', 'task', { description: 'Count the birds' }]);
    const wire = new Wire().chat([opening], task).chat([user('Count the birds')], 'Nine');
    const view = trace(wire.chat([opening, task, result('t', 'Nine')]));
    assert.deepEqual([view.inContext, storyOf(view)], [true, ['entered 1', 'boundary 2']]);
    assert.ok(ask(wire.index(), 'context.chart').bars.every(({ compaction }) => !compaction));
  });

  it('looks behind previous_response_id, and does not call a stored conversation a loss', () => {
    const run = (first, second) => {
      const wire = new Wire();
      const answer = { id: 'r1', output: [], usage: { input_tokens: 20, output_tokens: 1 } };
      wire.begin({ input: SECRET.content, ...first }, { url: URLS.responses })(answer);
      wire.begin({ input: 'More', ...second }, { url: URLS.responses })({ ...answer, id: 'r2' });
      return trace(wire);
    };
    assert.equal(run({}, { previous_response_id: 'r1' }).carried, 2);
    assert.deepEqual(storyOf(run({ conversation: 'c' }, { conversation: 'c' })), ['entered 1', 'unseen 2']);
  });
});

describe('where did it go, in our own agent', () => {
  afterEach(closeRigs);
  const config = { policy: { write_file: 'allow' } };

  it('finds the summary that removed it, and the archive that still holds it', async () => {
    const rig = await startRig({
      script: [{ text: 'Kept.' }, { text: 'Fine.' }, { text: 'A password was given.' }, { text: 'Done.' }],
    });
    await rig.send(SECRET.content);
    await rig.send('Next');
    await rig.settle('session.compact');
    await rig.send('More');
    const view = trace(rig);
    assert.deepEqual([view.inContext, storyOf(view)], [false, ['entered 1', 'summary 4']]);
    assert.match(view.files[0].path, /^\/conversation_history\//);
  });

  it('knows what a compaction removed and kept before any call has followed it', async () => {
    const rig = await startRig({
      script: [{ text: 'An old oak.', toolCalls: [call('ls', {})] }, 'Kept.', 'A late lark.', 'A password was given.'],
      config: { instructions: 'Mind the stoat.' },
    });
    await rig.send(SECRET.content);
    await rig.send('Next, a late lark');
    await rig.settle('session.compact');
    const view = trace(rig);
    assert.deepEqual([view.inContext, view.steps.map(({ type }) => type)], [false, ['entered', 'summary']]);
    assert.equal(view.steps[1].lastSeen.call, 3);
    assert.equal(trace(rig, 'old oak').inContext, false);
    for (const kept of ['late lark', 'password', 'was given', 'the stoat']) {
      const { inContext, steps } = trace(rig, kept);
      assert.ok(inContext && steps.every(({ type }) => type !== 'summary'), kept);
    }
  });

  it('finds that it stayed in a subagent, and in the file that this wrote', async () => {
    const script = [
      { toolCalls: [delegate('Take a note')] },
      { toolCalls: [write('/note.md', 'A blue heron')] },
      { toolCalls: [call('ls', {})] },
      { text: 'Noted.' },
      { text: 'Done.' },
    ];
    const rig = await startRig({ script, config });
    await rig.send('Go');
    const view = trace(rig);
    assert.deepEqual([view.inContext, storyOf(view)], [false, ['written 2', 'boundary 5']]);
    assert.deepEqual(
      view.files.map(({ path }) => path),
      ['/note.md'],
    );
  });

  it('finds the file to which a large result was evicted before any call carried it', async () => {
    const report = `${words(20_000)}\n${'line\n'.repeat(20)}blue heron\n${'line\n'.repeat(20)}`;
    const rig = await startRig({ script: [{ toolCalls: [delegate('Write at length')] }, { text: report }, 'Done.'] });
    await rig.send('Go');
    const view = trace(rig);
    assert.deepEqual([view.carried, view.inContext], [0, false]);
    assert.deepEqual([view.verdict, view.lostAt, view.cause], ['lost', 3, 'eviction']);
    assert.match(view.files[0].path, /^\/large_tool_results\//);
  });

  it('blames no rewind for what a summary removed on the current branch', async () => {
    const rig = await startRig({ script: ['Kept.', 'Fine.', 'Sure.', 'A password was given.', 'Done.'] });
    await rig.send(SECRET.content);
    await rig.send('Next');
    const first = rig.index().branches.current;
    await rig.settle('turn.rewind', { turn: rig.events('turn.started')[1].turn, text: 'Something else' });
    await rig.settle('branch.select', { branch: first });
    await rig.settle('session.compact');
    await rig.send('More');
    assert.deepEqual(storyOf(trace(rig)), ['entered 1', 'summary 5']);
  });

  it('finds the rewind that left it behind', async () => {
    const rig = await startRig({ script: [{ text: 'Kept.' }, { text: 'Fine.' }] });
    await rig.send(SECRET.content);
    await rig.settle('turn.rewind', { turn: rig.events('turn.started')[0].turn, text: 'Something else' });
    const view = trace(rig);
    assert.deepEqual([view.inContext, view.files, storyOf(view)], [false, [], ['rewind 2']]);
    assert.deepEqual(
      view.strips[0].cells.map(({ abandoned }) => abandoned),
      [true, false],
    );
  });
});
