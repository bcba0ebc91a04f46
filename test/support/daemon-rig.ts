/** Real daemons that share one temporary home, with the scripted model as their connection. */
import assert from 'node:assert/strict';
import { type Script, type ScriptedOptions, startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import type { Client } from '../../src/core/protocol/client.ts';
import type { SessionStatus } from '../../src/core/views/status/queries.ts';
import { type DaemonOptions, startDaemon } from '../../src/runtime/daemon/daemon.ts';
// The daemons share one thread. Loading the harness in a turn would stall it while they wait for each other's answers.
import '../../src/runtime/harness/run-turn.ts';
import { eventually } from './eventually.ts';
import { tempDir } from './home.ts';

const closers: (() => Promise<unknown>)[] = [];

/** For `afterEach`. */
export async function closeDaemons(): Promise<void> {
  for (const close of closers.splice(0).toReversed()) await close();
}

export async function joinHome(home: string, by: string, options: Partial<DaemonOptions> = {}) {
  const daemon = await startDaemon({ home, env: {}, fetch, name: 'editor', ...options });
  closers.push(() => daemon.dispose());
  return { daemon, client: daemon.client(by) };
}

export async function startModel(script: Script, options?: ScriptedOptions) {
  const model = await startScriptedModel(script, options);
  closers.push(() => model.close());
  return model;
}

/** A home with a connection and one empty session, and the first daemon on it. */
export async function startHome(script: Script, options: Partial<DaemonOptions> & { key?: string } = {}) {
  const home = tempDir('home');
  const model = await startModel(script, { key: options.key });
  const { daemon, client } = await joinHome(home, 'first', options);
  await client.act('connection.add', {
    name: 'Scripted',
    api: 'openai-responses',
    baseUrl: model.baseUrl,
    model: 'scripted-model',
    offers: ['completions', 'images'],
    credential: { kind: options.key ? 'editor' : 'none' },
  });
  const { sessionId } = await client.act('session.create', {});
  return { home, model, daemon, client, sessionId };
}

export function statusWhen(client: Client, sessionId: string, holds: (status: SessionStatus) => boolean) {
  return eventually(async () => {
    const status = await client.query('session.status', { sessionId });
    assert.ok(holds(status), `the session is ${JSON.stringify({ ...status, config: undefined })}`);
    return status;
  });
}

export function turnEnded(client: Client, sessionId: string, outcome = 'done') {
  return statusWhen(client, sessionId, ({ turn, queue }) => turn?.outcome === outcome && queue.length === 0);
}
