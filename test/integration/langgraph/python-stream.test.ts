/** Where Python's server streams otherwise than JavaScript's. The samples have the shapes of langgraph-api 0.16.7. */
import assert from 'node:assert/strict';
import { causeOf } from '../../../src/runtime/langgraph/follow-run.ts';
import { RunLog } from '../../../src/runtime/langgraph/run-log.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { startEntry } from '../../../src/runtime/turns/turn-entries.ts';
import { RunRecorder } from '../../../src/sources/langgraph/run-recorder.ts';
import { tempDir } from '../../support/home.ts';

describe('a stream from Python’s server', () => {
  it('names a subagent whose task was sent a list of tool calls and no state', () => {
    const [store, sessionId] = [openStore(tempDir('home')), 'session'];
    try {
      store.sessions.create({ id: sessionId, title: '', source: 'server', scripted: false, createdAt: 0 });
      store.leases.acquire(sessionId, { id: 'test', pid: process.pid, name: 'test' });
      const server = { url: 'http://graphs.example', assistantId: 'research' };
      store.log.append(sessionId, 'test', [{ kind: 'session.created', at: 0, source: 'server', server }]);
      const log = new RunLog({ sessionId, store, ownerId: 'test', now: () => 0 });
      log.write(() => [startEntry(log, undefined, { text: 'Delegate', by: 'test' })]);
      const recorder = new RunRecorder(log, log.state.lastTurn, {});
      const call = { id: 'call', name: 'task', args: { subagent_type: 'critic' }, type: 'tool_call' };
      recorder.record('tasks', { id: 'outer', name: 'tools', input: [call] });
      recorder.record('tasks|tools:outer', { id: 'inner', name: 'model', input: { messages: [] } });
      recorder.close(false);
      const { name, toolCallId } = store.log.read(sessionId, 0, 100).find(({ kind }) => kind === 'lane.opened');
      assert.deepEqual([name, toolCallId], ['critic', 'call']);
    } finally {
      store.dispose();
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
