import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { cacheBreakOf } from '../../../src/core/accounting/cache/cache-break.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { encodeHar } from '../../../src/export/har.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { URLS } from '../../support/bodies.ts';
import { asks, result, schema, Wire } from '../../support/conversations.ts';
import { tempDir } from '../../support/home.ts';
import { call, closeRigs, delegate, startRig, write } from '../../support/session-rig.ts';
import { assistant, system, user, words } from '../../support/wire-sessions.ts';

/** The numbers of each lane's calls. */
const lanesOf = (index) => [...index.lanes.values()].map((lane) => lane.calls.map(({ number }) => number));
const check = (wire, lanes) => assert.deepEqual(lanesOf(wire.index()), lanes);
const [A, B, C, D] = ['Name a tree', 'Name a fish', 'And another', 'One more'].map(user);

describe('conversations from the wire alone', () => {
  it('keeps interleaved conversations apart, though their answers are the same', () => {
    const noted = assistant('Noted.');
    check(new Wire().chat([A]).chat([B]).chat([A, noted, C]).chat([B, noted, C]), [
      [1, 3],
      [2, 4],
    ]);
  });

  it('tells twins with one opening apart by their answers, one after the other', () => {
    const wire = new Wire().chat([A], 'Oak').chat([A], 'Elm');
    check(wire.chat([A, assistant('Oak'), C]).chat([A, assistant('Elm'), C]), [
      [1, 3],
      [2, 4],
    ]);
  });

  it('tells twins apart that are in flight together', () => {
    const wire = new Wire();
    const [first, second] = [wire.beginChat([A]), wire.beginChat([A])];
    second('Elm');
    first('Oak');
    check(wire.chat([A, assistant('Elm'), C]).chat([A, assistant('Oak'), C]), [
      [1, 4],
      [2, 3],
    ]);
  });

  it('parts twins whose clocks made them look like one', () => {
    const at = (time) => system(`It is ${time}.`);
    const wire = new Wire().chat([at('10:01'), A], 'Oak').chat([at('10:02'), A], 'Elm');
    wire.chat([at('10:03'), A, assistant('Elm'), C]).chat([at('10:04'), A, assistant('Oak'), C]);
    assert.deepEqual(
      wire
        .index()
        .calls.slice(2)
        .map(({ previous }) => previous.number),
      [2, 1],
    );
    check(wire, [[1, 2, 3], [4]]);
  });

  it('does not join runs by the examples that each opens with', () => {
    const examples = [user('Good film'), assistant('positive')];
    check(new Wire().chat([...examples, A], 'positive').chat([...examples, B], 'positive'), [[1], [2]]);
  });

  it('keeps a retry in its conversation', () => {
    check(new Wire().chat([A], '', { status: 429 }).chat([A], '', { status: 500 }).chat([A]), [[1, 2, 3]]);
  });

  for (const [name, later] of Object.entries({ grows: [A, assistant('Noted.'), C], 'does not grow': [A] })) {
    it(`sees one conversation and one cache break where a clock changes and it ${name}`, () => {
      const at = (time) => system(`It is ${time}.${words(2000)}`);
      const index = new Wire()
        .chat([at('09:59'), A])
        .chat([at('10:00'), ...later])
        .index();
      assert.deepEqual(lanesOf(index), [[1, 2]]);
      assert.deepEqual(
        index.calls.map((made) => cacheBreakOf(index, made)?.cause),
        [undefined, 'changed'],
      );
    });
  }

  it('follows an edit or a loss of the only earlier message', () => {
    check(new Wire().chat([A], 'Oak').chat([user('Name a shrub'), assistant('Oak'), C]), [[1, 2]]);
    check(new Wire().chat([A], 'Oak').chat([assistant('Oak'), C]), [[1, 2]]);
  });

  it('follows an edit of the last prompt', () => {
    const oak = assistant('Oak');
    check(new Wire().chat([A], 'Oak').chat([A, oak, C], 'Elm').chat([A, oak, D]), [[1, 2, 3]]);
  });

  it('follows a sliding window', () => {
    const wire = new Wire();
    const messages = [];
    for (let turn = 0; turn < 6; turn++) {
      messages.push(user(`Question ${turn}`));
      wire.chat(messages.slice(-3), `Answer ${turn}`);
      messages.push(assistant(`Answer ${turn}`));
    }
    check(wire, [[1, 2, 3, 4, 5, 6]]);
  });

  const SUMMARY = 'The user asked for trees, and was told of the oak and of the elm.';
  const trees = () =>
    new Wire().chat([system('Be brief.'), A], 'Oak').chat([system('Be brief.'), A, assistant('Oak'), C], 'Elm');

  it('follows a summary that the conversation wrote of itself', () => {
    const history = [system('Be brief.'), A, assistant('Oak'), C, assistant('Elm'), user('Sum up.')];
    check(
      trees()
        .chat(history, SUMMARY)
        .chat([system('Be brief.'), user(`So far: ${SUMMARY}`)]),
      [[1, 2, 3, 4]],
    );
  });

  it('follows a summary that another call wrote from a transcript', () => {
    const wire = trees().chat([user('Sum up:\nName a tree\nOak\nAnd another\nElm')], SUMMARY);
    check(wire.chat([system('Be brief.'), user(`So far: ${SUMMARY}`), D]), [[1, 2, 4], [3]]);
  });

  it('does not take the next stage of a pipeline for a summary', () => {
    const wire = trees().chat([user('Write a sentence.')], SUMMARY);
    check(wire.chat([system('Be brief.'), user(`Translate: ${SUMMARY}`)]), [[1, 2], [3], [4]]);
  });

  it('follows previous_response_id and a stored conversation', () => {
    const wire = new Wire();
    const send = (id, fields) =>
      wire.begin(
        { model: 'gpt-4o', input: 'Go on', ...fields },
        { url: URLS.responses },
      )({ id, output: [], usage: { input_tokens: 9, output_tokens: 1 } });
    send('r1');
    send('r2', { conversation: 'conv_1' });
    send('r3', { previous_response_id: 'r1' });
    send('r4', { conversation: 'conv_1' });
    send('r5', { previous_response_id: 'unknown' });
    send('r6', { conversation: 'conv_2' });
    check(wire, [[1, 3], [2, 4], [5], [6]]);
  });

  it('gives parallel subagents their own lanes under the tool calls that began them', () => {
    const tasks = asks(
      ['t1', 'task', { description: 'Read paper 1', subagent_type: 'reader' }],
      ['t2', 'task', { description: 'Read paper 10', subagent_type: 'reader' }],
      ['t3', 'task', { description: 'Read paper 1', subagent_type: 'critic' }],
    );
    const wire = new Wire().chat([A], tasks);
    const read = asks(['call_0', 'read']);
    wire
      .chat([user('Read paper 10')], read)
      .chat([user('Read paper 1')], read)
      .chat([user('Read paper 1')], 'Bad');
    wire
      .chat([user('Read paper 10'), read, result('call_0', 'Ten')])
      .chat([user('Read paper 1'), read, result('call_0', 'One')]);
    const index = wire.chat([A, tasks, result('t2', 'b'), result('t1', 'a'), result('t3', 'c')]).index();
    assert.deepEqual(lanesOf(index), [[1, 7], [2, 5], [3, 6], [4]]);
    assert.deepEqual(
      [...index.lanes.values()].map(({ name, tool }) => `${name} ${tool?.id}`),
      ['main undefined', 'reader t2', 'reader t1', 'critic t3'],
    );
    assert.deepEqual(
      index.tools.map((tool) => index.resultOf(tool)),
      ['a', 'b', 'c', 'Ten', 'One'],
    );
  });

  it('does not take a run for a subagent because a tool call quotes its question', () => {
    const wire = new Wire().chat([user('Weather in San Francisco')], asks(['w', 'weather', { city: 'San Francisco' }]));
    const index = wire
      .chat([user('Weather in San Francisco')])
      .chat([user('Is San Francisco far from here, by train?')])
      .index();
    assert.deepEqual(
      [...index.lanes.values()].map(({ depth }) => depth),
      [0, 0, 0],
    );
  });

  it('finds results that each follow their own call', () => {
    const wire = new Wire().chat([A], asks(['a', 'ls'], ['b', 'pwd']));
    const index = wire.chat([A, asks(['a', 'ls']), result('a', 'x'), asks(['b', 'pwd']), result('b', '/')]).index();
    assert.deepEqual(
      index.tools.map((tool) => index.resultOf(tool)),
      ['x', '/'],
    );
  });

  it('finds a result that the client followed with a call of its own', () => {
    const own = [asks(['b', 'load']), result('b', 'loaded')];
    const index = new Wire()
      .chat([A], asks(['a', 'ls']))
      .chat([A, asks(['a', 'ls']), result('a', 'x'), ...own])
      .index();
    assert.equal(index.resultOf(index.tools[0]), 'x');
  });

  it('goes by the session and agent headers', () => {
    const from = (session, agent, parent) => ({
      tools: [schema('read')],
      headers: {
        'x-claude-code-session-id': session,
        ...(agent && { 'x-claude-code-agent-id': agent }),
        ...(parent && { 'x-claude-code-parent-agent-id': parent }),
      },
    });
    const noted = assistant('Noted.');
    const wire = new Wire().chat([A], 'Noted.', from('s1')).chat([A], 'Noted.', from('s2'));
    wire.chat([B], 'Noted.', from('s1', 'a1')).chat([B], 'Noted.', from('s1', 'a2', 'a1'));
    wire.chat([D], 'Noted.', from('s1', 'a1')).chat([A, noted, C], 'Noted.', from('s1'));
    check(wire, [[1, 6], [2], [3, 5], [4]]);
    assert.deepEqual(
      [...wire.index().lanes.values()].map(({ parent }) => parent?.id),
      [undefined, undefined, 'main', 'call-3'],
    );
  });

  it("names a lane after Codex's kind of subagent", () => {
    const wire = new Wire().chat([A], 'Oak', { tools: [schema('shell')] });
    const index = wire.chat([A, assistant('Oak'), C], 'Fine', { headers: { 'x-openai-subagent': 'review' } }).index();
    assert.deepEqual(
      [...index.lanes.values()].map(({ name, depth }) => [name, depth]),
      [
        ['main', 0],
        ['review', 1],
      ],
    );
  });

  it('explains the cache breaks of one-shot calls that share a prompt, among others that do not', () => {
    const wire = new Wire();
    for (let item = 0; item < 4; item++) {
      wire.chat([
        system(`At 10:0${item}.${words(1500)}`),
        user(`${item}${words(4000, ['oak', 'elm', 'ash', 'fir'][item])}`),
      ]);
      wire.chat([system('Name this.'), user(`Item ${item}`)]);
    }
    const index = wire.index();
    assert.equal(index.lanes.size, 8);
    const breaks = index.calls.map((made) => cacheBreakOf(index, made));
    assert.deepEqual(
      breaks.map((miss) => miss?.cause),
      [undefined, undefined, 'changed', undefined, 'changed', undefined, 'changed', undefined],
    );
    assert.match(breaks[2].reason, /timestamp/);
  });

  it('rebuilds any interleaving of conversations that share a prompt and an opening', async () => {
    const property = fc.property(
      fc.array(fc.nat(3), { maxLength: 24 }),
      fc.integer({ min: 2, max: 30 }),
      (order, window) => {
        const wire = new Wire();
        const histories = new Map();
        for (const [step, speaker] of order.entries()) {
          const messages = [...(histories.get(speaker) ?? []), A];
          wire.chat([system('Be brief.'), ...messages.slice(-window)], `Answer ${step}`, { input: 50 });
          histories.set(speaker, [...messages, assistant(`Answer ${step}`)]);
        }
        const expected = Map.groupBy(order.keys(), (step) => order[step]).values();
        if (order.length > 0)
          check(
            wire,
            [...expected].map((steps) => steps.map((step) => step + 1)),
          );
      },
    );
    await fc.assert(property, { seed: 5, numRuns: 60 });
  });
});

describe('a run of our own harness, exported as HAR', () => {
  afterEach(closeRigs);

  const shapeOf = (index) => ({
    lanes: [...index.lanes.values()]
      .map(({ name, parent, tool, calls }) => [
        calls.map((made) => [made.number, made.previous?.number]),
        name,
        parent?.name,
        tool?.id,
      ])
      .sort((a, b) => a[0][0][0] - b[0][0][0]),
    results: Object.fromEntries(index.tools.map((tool) => [tool.id, index.resultOf(tool)])),
  });

  for (const api of ['openai-responses', 'openai-chat', 'anthropic-messages']) {
    it(`has the lanes and tool results of its log, over ${api}`, async () => {
      const main = [
        { toolCalls: [write('/a.md', words(300), 'w1'), call('ls', {}, 'l1')] },
        { toolCalls: [delegate('Read the first note', 't1'), delegate('Read the second note', 't2')] },
        { text: 'Both are read.' },
        { text: 'The user wanted notes, and two subagents have read them.' },
        { toolCalls: [call('read_file', { file_path: '/a.md' }, 'r3')] },
        { text: 'Done.' },
      ];
      const script = (view) => {
        const task = /Read the (first|second) note/.exec(view.prompt)?.[1];
        if (!task || view.prompt.length > 40) return main.shift();
        return view.results.length > 0
          ? { text: `Read: ${task}` }
          : { toolCalls: [call('read_file', { file_path: '/a.md' }, `r-${task}`)] };
      };
      const rig = await startRig({ script, connection: { api }, config: { policy: { write_file: 'allow' } } });
      await rig.send('Take notes');
      await rig.settle('session.compact');
      await rig.send('Once more');
      assert.deepEqual(rig.outcomes(), ['done', 'done']);

      const file = join(tempDir(), 'run.har');
      writeFileSync(file, encodeHar(rig.index()));
      assert.equal(rig.index().lanes.size, 3);
      assert.equal(rig.events('context.compacted').length, 1);
      assert.deepEqual(shapeOf(SessionIndex.of(await importFile(file))), shapeOf(rig.index()));
    });
  }
});
