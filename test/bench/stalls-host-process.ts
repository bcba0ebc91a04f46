/** Runs inside the extension host for `stalls.bench.ts`, with the chat and the X-ray panel showing the session. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Client } from '../../src/core/protocol/client.ts';
import { CALLS_PER_TURN, connect, NEVER_COMPACT, promptOf } from './conversation.ts';

const TURNS = 20;
/** The views ask their questions a moment after a change. */
const SETTLE_MS = 500;

async function send(client: Client, sessionId: string, text: string): Promise<void> {
  const status = () => client.query('session.status', { sessionId });
  const before = (await status()).turn?.id;
  await client.act('turn.send', { sessionId, text });
  let { turn } = await status();
  for (; !turn?.outcome || turn.id === before; { turn } = await status()) await sleep(50);
  assert.equal(turn.outcome, 'done', turn.failure?.message);
}

async function show(made: Promise<{ sessionId: string }>): Promise<string> {
  const { sessionId } = await made;
  await vscode.commands.executeCommand('agentXray.openPanel', { sessionId });
  return sessionId;
}

export async function measure({ baseUrl, services, ids, har, results }): Promise<void> {
  const { client } = await vscode.extensions.getExtension<{ client: Client }>('agent-xray.agent-xray').activate();
  await connect(client, baseUrl);
  await vscode.commands.executeCommand('agentXray.chat.focus');
  const create = () => show(client.act('session.create', { config: { ...NEVER_COMPACT, services } }));

  // The first use of each part loads its code, which is not counted.
  const warmUp = await create();
  for (const text of [promptOf(0), `Read ${ids.html[0]}`, `Read ${ids.pdf[0]}`]) await send(client, warmUp, text);

  const figures = [];
  async function watch(what: string, work: () => Promise<unknown>): Promise<void> {
    const delays = monitorEventLoopDelay({ resolution: 1 });
    delays.enable();
    await sleep(10);
    await work();
    await sleep(SETTLE_MS);
    delays.disable();
    figures.push({ what, longestMs: delays.max / 1e6, p99Ms: delays.percentile(99) / 1e6 });
  }

  const [long, reading] = [await create(), await create()];
  await watch('a turn that reads an HTML paper', () => send(client, reading, `Read ${ids.html[1]}`));
  await watch('a turn that reads a PDF', () => send(client, reading, `Read ${ids.pdf[1]}`));
  await show(Promise.resolve({ sessionId: long }));
  await watch(`${TURNS} turns, ${TURNS * CALLS_PER_TURN} calls`, async () => {
    for (let turn = 0; turn < TURNS; turn++) await send(client, long, promptOf(turn));
  });
  await watch('importing and showing a 50 MB HAR', () => show(client.act('session.import', { path: har })));
  await watch('deleting the long session', () => client.act('session.delete', { sessionId: long }));
  writeFileSync(results, JSON.stringify(figures));
}
