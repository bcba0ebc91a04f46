import assert from 'node:assert/strict';
import { abilitiesOf } from '../../../src/core/session/abilities.ts';
import { ask, WireLog } from '../../support/wire-log.ts';

const listed = (can) => Object.keys(can).filter((name) => can[name]);

describe('what a session can do', () => {
  const expected = {
    live: ['grow', 'run', 'prompt', 'configure'],
    server: ['grow', 'run', 'prompt'],
    replay: ['grow', 'run'],
    capture: ['grow'],
    import: [],
  };
  for (const [source, abilities] of Object.entries(expected)) {
    it(`is in the status of one that is ${source}`, () => {
      assert.deepEqual(listed(ask(new WireLog(source).index(), 'session.status').can), abilities);
    });
  }

  it('is nothing for a source that this release does not know', () => {
    for (const source of ['later', 'constructor'])
      assert.deepEqual(abilitiesOf({ source }), abilitiesOf({ source: 'import' }));
  });
});
