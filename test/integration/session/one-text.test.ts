import assert from 'node:assert/strict';
import { inEveryApi } from '../../support/dialects.ts';

describe('a conversation that is sent as one growing text', () => {
  inEveryApi('is one lane, though the model always says the same', (program) => {
    const answer = 'I will look at the next pontoon, and then report.';
    let text = 'Find my boat.';
    for (const step of [1, 2, 3, 4, 5]) {
      program.once({ system: 'You look after a marina.' }, `${text}\nThought:`, answer);
      text += `\nThought: ${answer}\nObservation: pontoon ${step} is empty.`;
    }
    assert.deepEqual([...new Set(program.wire.index().calls.map(({ lane }) => lane))], ['main']);
  });
});
