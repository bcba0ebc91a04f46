import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { placeTopology } from '../../../src/core/views/graph/layout.ts';
import { byPrompt } from '../../support/agent-scripts.ts';
import { closeRigs, delegate, startRig, write } from '../../support/session-rig.ts';
import { ask, WireLog } from '../../support/wire-log.ts';

const nodesOf = ({ picture }) => picture.boxes.flatMap(({ nodes }) => nodes);
const nodeOf = (view, id) => nodesOf(view).find((node) => node.id === id);
const statesOf = (view) => nodesOf(view).flatMap(({ id, state }) => (state ? `${id} ${state}` : []));

describe('the graph', () => {
  afterEach(closeRigs);

  it('draws each agent with its runs, steps through them, and forgets a rewound turn', async () => {
    const rig = await startRig({
      script: byPrompt({ Go: [[write('/a.md'), delegate('Sub')]], Sub: [[write('/b.md')]] }),
    });
    assert.equal(ask(rig.index(), 'graph.view').picture, 'not-yet');
    await rig.send('Go');
    const index = rig.index();
    const view = ask(index, 'graph.view');
    const { topology } = rig.events('graph.topology').find(({ agent }) => agent === 'main');
    assert.deepEqual(
      nodesOf(view)
        .map(({ id }) => id)
        .toSorted(),
      topology.nodes.toSorted(),
    );
    assert.deepEqual(
      view.picture.boxes
        .filter(({ kind }) => kind === 'hooks')
        .map(({ label }) => label)
        .toSorted(),
      ['after_agent', 'after_model', 'before_agent', 'before_model'],
    );
    assert.deepEqual(
      ['__start__', 'model_request', 'tools', '__end__'].map((id) => nodeOf(view, id).runs),
      [1, 2, 2, 1],
    );
    const conditional = view.picture.edges.filter((edge) => edge.conditional).map(({ to, taken }) => `${to} ${taken}`);
    assert.deepEqual(conditional.toSorted(), ['model_request 0', 'parentNotifierMiddleware.after_agent 1', 'tools 1']);
    assert.deepEqual(
      view.picture.tools.map(({ name }) => name),
      topology.tools.map(({ name }) => name),
    );
    assert.equal(view.picture.tools.find(({ name }) => name === 'write_file').calls, 1);
    assert.deepEqual(statesOf(view), []);

    const visited = [];
    for (let at = view; visited.length < 3; ) {
      const selection = nodeOf(at, 'model_request').next;
      at = ask(index, 'graph.view', { selection });
      visited.push([selection.seq, nodeOf(at, 'model_request').runs, ...statesOf(at)]);
    }
    const [first, second] = index.lanes.get('main').calls.map(({ seq }, at) => [seq, at + 1, 'model_request running']);
    assert.deepEqual(visited, [first, second, first]);

    const inside = ask(index, 'graph.view', { selection: { seq: index.calls[1].seq } });
    assert.equal(inside.picture.agent, 'general-purpose');
    assert.deepEqual(
      inside.agents.filter(({ running }) => running).map(({ name }) => name),
      ['main', 'general-purpose'],
    );
    assert.equal(nodeOf(ask(index, 'graph.view', { agent: 'general-purpose' }), '__end__').runs, 1);

    await rig.settle('turn.rewind', { turn: rig.events('turn.started')[0].turn, text: 'Other' });
    const rewound = ask(rig.index(), 'graph.view');
    assert.deepEqual(
      ['model_request', 'tools'].map((id) => nodeOf(rewound, id).totalRuns),
      [1, 0],
    );
  });

  it('shows a node that waits at a gate, counts it once, and has none active after a stop', async () => {
    const script = byPrompt({ Go: [[write('/a.md')], [write('/b.md')]] });
    const rig = await startRig({ script, config: { policy: { write_file: 'ask' } } });
    await rig.send('Go');
    assert.deepEqual(statesOf(ask(rig.index(), 'graph.view')), ['tools waiting']);
    await rig.decide({ type: 'approve' });
    await rig.settle('turn.cancel');
    const view = ask(rig.index(), 'graph.view');
    assert.deepEqual([statesOf(view), nodeOf(view, 'tools').runs, nodeOf(view, '__end__').runs], [[], 2, 0]);
  });

  it('has no picture for traffic seen only on the wire', () => {
    assert.equal(ask(new WireLog().exchange({}).index(), 'graph.view').picture, 'wire');
  });

  it('places any graph with each node once and no box under another or under an edge', async () => {
    const name = fc.constantFrom(
      '__start__',
      '__end__',
      '__proto__',
      'constructor',
      'tools',
      'a.before_model',
      'b.before_model',
      'c.after_model',
    );
    const edges = fc.array(fc.record({ from: name, to: name, conditional: fc.boolean() }), { maxLength: 14 });
    const property = fc.property(fc.uniqueArray(name), edges, fc.uniqueArray(name), (nodes, links, open) => {
      const placed = placeTopology({ nodes, edges: links, tools: [] }, open);
      const expected = new Set([...nodes, ...links.flatMap(({ from, to }) => [from, to])]);
      assert.deepEqual(placed.boxes.flatMap((box) => box.nodes).toSorted(), [...expected].toSorted());
      for (const [at, a] of placed.boxes.entries()) {
        for (const b of placed.boxes.slice(at + 1)) {
          assert.ok(a.x + a.width <= b.x || b.x + b.width <= a.x || a.y + a.height <= b.y || b.y + b.height <= a.y);
        }
      }
      for (const { points } of placed.edges) {
        for (const [at, end] of points.slice(1).entries()) {
          const [x, y] = [(points[at].x + end.x) / 2, (points[at].y + end.y) / 2];
          const isInside = (box) =>
            x > box.x + 1 && x < box.x + box.width - 1 && y > box.y + 1 && y < box.y + box.height - 1;
          assert.ok(!placed.boxes.some(isInside), 'An edge runs through a box.');
        }
        assert.ok(
          points.length >= 2 && points.every(({ x, y }) => x >= 0 && x <= placed.width && y >= 0 && y <= placed.height),
        );
      }
    });
    await fc.assert(property, { seed: 3, numRuns: 100 });
  });

  it('refuses a graph too large to lay out, with its size', () => {
    const nodes = Array.from({ length: 201 }, (_, at) => `n${at}`);
    assert.throws(() => placeTopology({ nodes, edges: [], tools: [] }, []), /201 nodes/);
  });
});
