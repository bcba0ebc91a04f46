import assert from 'node:assert/strict';
import { asks, result, Wire } from '../../support/conversations.ts';
import { assistant, system, user } from '../../support/wire-sessions.ts';

/** More than are ever compared with one request. `npm run bench -- lanes` has thousands. */
const COUNT = 450;
const BILLED = { input: 10 };

/** Every conversation makes its first call, then every one its second, and so on. A step is a request and its answer. */
function interleave(stepsOf) {
  const wire = new Wire();
  const all = Array.from({ length: COUNT }, (_, id) => stepsOf(id));
  for (const round of all[0].keys()) {
    for (const { [round]: step } of all) wire.chat(step[0], step[1], { ...BILLED, headers: step[2] });
  }
  return wire.index();
}

function talk(opening, answers, prompts = answers.map(() => 'Go on')) {
  const messages = [...opening];
  return answers.map((answer, at) => {
    const sent = [...messages];
    messages.push(assistant(answer), user(prompts[at]));
    return [sent, answer];
  });
}

/** `rounds` has, for each lane of one conversation, the rounds whose calls are in it. */
function assertLanes(index, ...rounds) {
  const found = [...index.lanes.values()].map((lane) => lane.calls.map(({ number }) => number));
  const numbers = (lane) => Array.from({ length: COUNT }, (_, id) => lane.map((round) => round * COUNT + id + 1));
  assert.deepEqual(found, rounds.flatMap(numbers));
}

describe('hundreds of interleaved conversations', () => {
  it('are told apart by their questions', () => {
    assertLanes(
      interleave((id) => talk([user(`Order ${id}`)], ['Noted.', 'Noted.', 'Done.'])),
      [0, 1, 2],
    );
  });

  it('are told apart by their answers', () => {
    assertLanes(
      interleave((id) => talk([user('Hi')], [`Hello ${id}`, 'Yes', 'Done.'])),
      [0, 1, 2],
    );
  });

  it('are told apart when each phrase is shared by half of them', () => {
    const opening = (id) => Array.from({ length: 9 }, (_, bit) => user(`${bit}: ${(id >> bit) & 1}`));
    assertLanes(
      interleave((id) => talk(opening(id), ['Noted.', 'Done.'])),
      [0, 1],
    );
  });

  it('each keep their subagent', () => {
    const index = interleave((id) => {
      const task = `Find all that is known of order ${id}`;
      const asked = asks(['call_0', 'task', { description: task }]);
      return [
        [[user(`Order ${id}`)], asked],
        [[system('You search.'), user(task)], 'Nothing.'],
        [[user(`Order ${id}`), asked, result('call_0', 'Nothing.')], 'Sorry.'],
      ];
    });
    assertLanes(index, [0, 2], [1]);
    const parents = index.calls.slice(COUNT, 2 * COUNT).map(({ lane }) => index.lanes.get(lane).parent?.id);
    assert.deepEqual(
      parents,
      index.calls.slice(0, COUNT).map(({ lane }) => lane),
    );
  });

  it('each go on after a summary', () => {
    const index = interleave((id) => {
      const summary = `The customer asked about order ${id}, and was told that it has shipped.`;
      return [
        ...talk([system('You sell.'), user(`Where is order ${id}?`)], ['Wait.', 'Shipped.']),
        [[user(`Summarize this.\nHuman: Where is order ${id}?\nAI: Wait.`)], summary],
        [[system('You sell.'), user(`So far:\n${summary}`)], 'Anything else?'],
      ];
    });
    const summarizer = index.lanes.get(`call-${2 * COUNT + 1}`);
    assert.deepEqual([summarizer.name, summarizer.calls.length], ['side call: summarizer', COUNT]);
    index.lanes.delete(summarizer.id);
    assertLanes(index, [0, 1, 3]);
  });
});
