/** Where Python's server streams otherwise than JavaScript's. The samples have the shapes of langgraph-api 0.16.7. */
import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { SUMMARY_WORDING } from '../../../src/agent/prompts.ts';
import { layoutOf } from '../../../src/core/accounting/rows/layouts.ts';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { causeOf } from '../../../src/runtime/langgraph/follow-run.ts';
import { RunRecorder } from '../../../src/sources/langgraph/run-recorder.ts';

/** Records the parts of a stream in a turn, and returns the session's index. */
function indexOf(...parts) {
  const log = Object.assign(new MemoryLog(), { now: () => 0, calls: new Map() });
  const index = new SessionIndex(log.readBlob);
  log.append = (draft) => {
    if ('exchange' in draft) log.calls.set(draft.exchange, { chunks: 0 });
    index.apply({ ...draft, seq: index.events.length + 1 });
  };
  log.append({ kind: 'turn.started', at: 0, turn: 'one', text: 'Go', by: 'test' });
  const recorder = new RunRecorder(log, index.lastTurn, { wording: SUMMARY_WORDING });
  for (const part of parts) {
    if (typeof part === 'function') part(index);
    else recorder.record(...part);
  }
  recorder.close(false);
  return index;
}

describe('a stream from Python’s server', () => {
  it('names a subagent whose task was sent a list of tool calls and no state', () => {
    const call = { id: 'call', name: 'task', args: { subagent_type: 'critic' }, type: 'tool_call' };
    const { events } = indexOf(
      ['tasks', { id: 'outer', name: 'tools', input: [call] }],
      ['tasks|tools:outer', { id: 'inner', name: 'model', input: { messages: [] } }],
    );
    const { name, toolCallId } = events.find(({ kind }) => kind === 'lane.opened');
    assert.deepEqual([name, toolCallId], ['critic', 'call']);
  });

  it('restates a call that was shown while it streamed, once its task turns out to have compacted', () => {
    const messages = ['Apples', 'Pears', 'Plums'].map((content) => ({ type: 'human', id: content, content }));
    const content = 'You are in the middle of a conversation that has been summarized.\n<summary>\nFruit\n</summary>';
    const event = { cutoff_index: 2, summary_message: { type: 'human', content }, file_path: '/history.md' };
    const answer = { type: 'ai', id: 'answer', content: 'Yes' };
    const metadata = { ls_provider: 'openai', langgraph_checkpoint_ns: 'model:task' };
    const laidOut = (index) =>
      layoutOf(index, index.calls[0]).slots.flatMap(({ piece }) => (piece.kind === 'message' ? piece.text : []));
    mock.timers.enable({ apis: ['setTimeout'] });
    try {
      const index = indexOf(
        ['tasks', { id: 'task', name: 'model', input: { messages } }],
        ['messages', [{ ...answer, type: 'AIMessageChunk' }, metadata]],
        (streaming) => {
          mock.timers.tick(1000);
          assert.deepEqual(laidOut(streaming), ['Apples', 'Pears', 'Plums']);
        },
        ['tasks', { id: 'task', name: 'model', result: { messages: [answer], _summarization_event: event } }],
      );
      assert.deepEqual(laidOut(index), [content, 'Plums']);
      const { summary, replacedMessages, keptMessages, archivePath } = index.events.find(
        ({ kind }) => kind === 'context.compacted',
      );
      assert.deepEqual(
        [index.readText(summary), replacedMessages, keptMessages, archivePath],
        ['Fruit', 2, 1, '/history.md'],
      );
    } finally {
      mock.timers.reset();
    }
  });

  it('gives the cause of a failure that the stream withholds, or that means nothing without its type', () => {
    const withheld = { error: 'AuthenticationError', message: 'An internal error occurred' };
    for (const [error, taskErrors, cause] of [
      [withheld, ['', 'AuthenticationError("Incorrect key.")'], 'AuthenticationError("Incorrect key.")'],
      [withheld, [], 'AuthenticationError. The server’s own log says more.'],
      [{ error: 'KeyError', message: "'topic'" }, [], "KeyError: 'topic'"],
      [{ error: 'Error', message: 'No luck.' }, ['Other'], 'No luck.'],
      ['Plain text', [], 'Plain text'],
      [undefined, [], 'timeout'],
    ]) {
      assert.equal(causeOf({ status: 'timeout', error }, taskErrors), cause);
    }
  });
});
