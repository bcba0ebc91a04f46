import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { UserError } from '../../../src/core/log/user-error.ts';
import { actions, sessionActions } from '../../../src/core/protocol/actions.ts';
import { sessionQueries } from '../../../src/core/views/queries.ts';
import { parseParams } from '../../../src/runtime/daemon/validation.ts';
import { closeDaemons, startHome, turnEnded } from '../../support/daemon-rig.ts';

const value = fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.nat(40), fc.constantFrom('b0', 'main', '/a.md', '../..', ''));

/** An entry's name, with any values under some of its own parameters. */
function requestsTo(table) {
  const withParams = ([name, { params }]) => {
    const fields = Object.fromEntries(Object.keys(params.shape).map((field) => [field, value]));
    return fc.tuple(fc.constant(name), fc.record(fields, { requiredKeys: [] }));
  };
  return fc.oneof(...Object.entries(table).map(withParams));
}

async function resultOrNamedError(ask) {
  try {
    await ask();
  } catch (error) {
    assert.ok(error instanceof UserError, error.stack);
    assert.doesNotMatch(error.message, /^$|\n/);
  }
}

describe('actions and queries with any parameters', () => {
  afterEach(closeDaemons);

  it('are parsed, or refused in one line', async () => {
    const parses = ([name, params]) => resultOrNamedError(() => parseParams(name, actions[name].params, params));
    await fc.assert(fc.property(requestsTo(actions), parses), { seed: 1, numRuns: 2000 });
  });

  it('are refused when nested without end', () => {
    const deep = JSON.parse(`${'['.repeat(100_000)}${']'.repeat(100_000)}`);
    const params = { sessionId: 'a', gateId: 'b', decision: { type: 'edit', args: { deep } } };
    assert.throws(() => parseParams('gate.decide', actions['gate.decide'].params, params), /nested too deeply/);
  });

  it('give a result or a named error from a running daemon', async () => {
    const { client, sessionId } = await startHome(() => 'An answer.');
    await client.act('turn.send', { sessionId, text: 'hello' });
    await turnEnded(client, sessionId);
    const asks =
      (method) =>
      ([name, params]) =>
        resultOrNamedError(() => client[method](name, { ...params, sessionId }));
    await fc.assert(fc.property(requestsTo(sessionQueries), asks('query')), { seed: 2, numRuns: 1000 });
    await fc.assert(fc.property(requestsTo(sessionActions), asks('act')), { seed: 3, numRuns: 300 });
  });
});
