import assert from 'node:assert/strict';
import { withStore } from '../../../webview/panels/memory/with-store.ts';
import { byPrompt, read } from '../../support/agent-scripts.ts';
import { closeRigs, startRig, write } from '../../support/session-rig.ts';
import { ask } from '../../support/wire-log.ts';

const script = byPrompt({
  Save: [[write('/notes.md')], [write('/memories/taste.md', 'Short answers.')]],
  Recall: [[read('/memories/taste.md'), read('/memories/none.md')]],
  Other: [],
  Mine: [[write('/memories/mine.md', 'Private.')]],
});
const pathsOf = (view) => [view.memories, view.files].map((list) => list.map(({ path }) => path));
const touchesOf = (view) => view.touches.map(({ kind, by, rewound }) => `${kind} ${by}${rewound ? ' (rewound)' : ''}`);

describe('memory', () => {
  afterEach(closeRigs);

  it('shows what a selected tool call did, as Files does', async () => {
    const rig = await startRig({ script });
    await rig.send('Save');
    const selection = { seq: rig.events('tool.started')[0].seq };
    assert.deepEqual(pathsOf(ask(rig.index(), 'memory.view', { selection })), [[], ['/notes.md']]);
  });

  it('outlives a rewind and a session, while other files do not', async () => {
    const rig = await startRig({ script });
    await rig.send('Save');
    const view = ask(rig.index(), 'memory.view');
    assert.deepEqual(pathsOf(view), [['/memories/taste.md'], ['/notes.md']]);
    assert.deepEqual([view.memories[0].origin, view.memories[0].inPrompt], ['written', false]);
    assert.deepEqual(pathsOf(ask(rig.index(), 'memory.view', { selection: view.files[0].selection })), [
      [],
      ['/notes.md'],
    ]);

    await rig.settle('turn.rewind', { turn: rig.events('turn.started')[0].turn, text: 'Other' });
    const rewound = ask(rig.index(), 'memory.view');
    assert.deepEqual(
      [pathsOf(rewound), touchesOf(rewound)],
      [[['/memories/taste.md'], []], ['wrote the agent (rewound)']],
    );

    const next = await startRig({ script, home: rig.home });
    await next.send('Recall');
    const later = ask(next.index(), 'memory.view');
    assert.deepEqual([later.files, touchesOf(later)], [[], ['found another session', 'read the agent']]);
    const { origin, preview, reads, inPrompt } = later.memories[0];
    assert.deepEqual([origin, preview, reads, inPrompt], ['found', 'Short answers.', 1, true]);

    await next.act('files.edit', { changes: [{ path: '/memories/taste.md', content: null }] });
    const deleted = ask(next.index(), 'memory.view');
    assert.deepEqual([deleted.memories, touchesOf(deleted).at(-1)], [[], 'deleted you']);
  });

  it("shows a replay its recorded memory, and not the user's", async () => {
    const [recorded, own] = [await startRig({ script }), await startRig({ script })];
    await Promise.all([recorded.send('Save'), own.send('Mine')]);
    const replay = await startRig({ home: own.home, replay: { recording: recorded.recording() } });
    await replay.until('turn.ended');
    const view = ask(replay.index(), 'memory.view');
    assert.deepEqual([view.isUsersOwn, pathsOf(view)], [false, [['/memories/taste.md'], ['/notes.md']]]);
  });

  it('gives way to the store where another session has changed or deleted a file since', () => {
    const known = ['/same', '/changed', '/deleted'].map((path) => ({
      path,
      preview: 'é',
      sizeBytes: 2,
      origin: 'written',
    }));
    const store = Object.entries({ '/same': 'é', '/changed': 'ü', '/new': '' }).map(([path, content]) => ({
      path,
      content,
    }));
    const shown = withStore(known, store).map(({ path, origin, preview }) => `${path} ${origin} ${preview}`);
    assert.deepEqual(shown, ['/same written é', '/changed store ü', '/new store ']);
  });
});
