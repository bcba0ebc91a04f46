import assert from 'node:assert/strict';
import type { LogEvent } from '../../../src/core/log/events.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { browserQueries } from '../../../src/core/views/browser/queries.ts';

const LOG = ['turn', 'open', 'ls', 'open', 'ls', 'open', 'turn', 'ls', 'open'];

/** Event N of `LOG` happens at time 10 N. Gives the step shown once `length` events are logged, counting from 1. */
function shown(length: number, seq: number, selectedAfter?: number): number | 'follows' {
  const index = new SessionIndex(() => Buffer.from('{}'));
  LOG.slice(0, length).forEach((name, at) => {
    const place = { seq: at + 1, at: 10 * (at + 1), turn: `turn ${LOG.lastIndexOf('turn', at)}` };
    const tool = {
      tool: name === 'open' ? 'browser_open' : name,
      toolCallId: `call ${at}`,
      args: { hash: '', sizeBytes: 2 },
    };
    const event = name === 'turn' ? { kind: 'turn.started', text: 'Go' } : { kind: 'tool.started', ...tool };
    index.apply({ ...place, ...event } as LogEvent);
  });
  const step = browserQueries['browser.step'].run(index, { seq, selectedAt: selectedAfter && 10 * selectedAfter + 1 });
  if (step?.isChosen) return step.position + 1;
  assert.equal(step?.position, LOG.slice(0, length).filter((name) => name === 'open').length - 1);
  return 'follows';
}

describe('the step that the Browser panel shows', () => {
  it('is an earlier one that the user chose, for the rest of that turn', () => {
    assert.deepEqual(
      [5, 6, 8, 9].map((length) => shown(length, 2, 5)),
      [1, 1, 1, 'follows'],
    );
    assert.equal(shown(9, 2, 8), 1);
  });

  it('moves on with the agent where the user chose the latest step', () => {
    assert.deepEqual([shown(5, 4, 5), shown(6, 4, 5)], [2, 'follows']);
  });

  it('moves on with the agent where the user chose something else', () => {
    assert.deepEqual([shown(5, 3, 5), shown(6, 3, 5)], [1, 'follows']);
    assert.equal(shown(4, 1, 1), 'follows');
  });

  it('stays live for what came after the latest step', () => {
    assert.equal(shown(5, 5, 5), 'follows');
  });

  it('is the one asked for where no time is given', () => {
    assert.deepEqual(
      [2, 3, 4, 9].map((seq) => shown(9, seq)),
      [1, 1, 2, 4],
    );
  });
});
