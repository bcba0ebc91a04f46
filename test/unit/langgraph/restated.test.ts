import assert from 'node:assert/strict';
import { divergenceOf } from '../../../src/core/answers/compare/divergence.ts';
import { sideOf } from '../../../src/core/answers/compare/side.ts';
import { ask, frame, WireLog } from '../../support/wire-log.ts';

describe('a rebuilt call whose request is restated when it ends', () => {
  const log = new WireLog('server');
  const given = (content) => log.blob(JSON.stringify({ model: 'm', messages: [{ type: 'human', content }] }));
  const place = { exchange: 'x', lane: 'main' };
  log.add({ kind: 'model.called', ...place, given: given('Deliver to gate 47B') });
  log.add({ kind: 'model.streamed', ...place, chunks: [{ afterMs: 1, text: frame({ chunk: { content: 'Yes' } }) }] });
  const streaming = () => log.index();
  const end = { kind: 'model.ended', ...place, outcome: 'complete', given: given('A summary'), seq: 4, at: log.at };

  const questions = {
    Context: (index) => ask(index, 'context.call', { seq: 2 }),
    'the chart': (index) => ask(index, 'context.chart'),
    Search: (index) => ask(index, 'search.phrase', { phrase: '47B' }),
    Compare: (index) => divergenceOf(sideOf(index), sideOf(streaming()), false).shared,
  };
  for (const [name, question] of Object.entries(questions)) {
    it(`reads the same in ${name}, whether or not that was open while it streamed`, () => {
      const [watched, unwatched] = [streaming(), streaming()];
      const before = question(watched);
      for (const index of [watched, unwatched]) index.apply(end);
      assert.deepEqual(question(watched), question(unwatched));
      assert.notDeepEqual(question(watched), before);
    });
  }
});
