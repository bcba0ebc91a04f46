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
const EDITOR_START_MS = 5000;

async function send(client: Client, sessionId: string, text: string): Promise<void> {
  const { turn } = await client.query('session.status', { sessionId });
  await client.act('turn.send', { sessionId, text });
  await turnEnded(client, sessionId, turn?.id);
}

async function turnEnded(client: Client, sessionId: string, before?: string): Promise<void> {
  const status = () => client.query('session.status', { sessionId });
  let { turn } = await status();
  for (; !turn?.outcome || turn.id === before; { turn } = await status()) await sleep(50);
  assert.equal(turn.outcome, 'done', turn.failure?.message);
}

async function callFromTerminal(client: Client, command: string): Promise<void> {
  await vscode.commands.executeCommand('agentXray.openTerminal');
  vscode.window.terminals.at(-1).sendText(command);
  const { id: sessionId } = (await client.query('sessions.list', {})).find(({ source }) => source === 'capture');
  while ((await client.query('ledger.totals', { sessionId })).calls === 0) await sleep(50);
}

async function show(made: Promise<{ sessionId: string }>): Promise<string> {
  const { sessionId } = await made;
  await vscode.commands.executeCommand('agentXray.openPanel', { sessionId });
  return sessionId;
}

export async function measure({ baseUrl, services, ids, har, caller, results }): Promise<void> {
  const { client } = await vscode.extensions.getExtension<{ client: Client }>('agent-xray.agent-xray').activate();
  const create = () => show(client.act('session.create', { config: { ...NEVER_COMPACT, services } }));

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

  // Starting, and opening a first terminal, the editor loads extensions of its own. Those stalls come without us too.
  await watch('the editor’s own start and first terminal', () => {
    vscode.window.createTerminal().show();
    return sleep(EDITOR_START_MS);
  });
  await vscode.commands.executeCommand('workbench.action.closePanel');
  // Nothing of ours is warmed up, so each figure includes loading the code that it is the first to use.
  let reading: string;
  await watch('starting the daemon and the views', async () => {
    await connect(client, baseUrl);
    await vscode.commands.executeCommand('agentXray.chat.focus');
    reading = await create();
  });
  await watch('the first turn', () => send(client, reading, promptOf(0)));
  await watch('a turn that reads an HTML paper', () => send(client, reading, `Read ${ids.html}`));
  await watch('a turn that reads a PDF', () => send(client, reading, `Read ${ids.pdf}`));
  await watch('starting and playing a replay', async () => {
    await turnEnded(client, await show(client.act('demo.start', { pace: 'instant', decisions: 'recorded' })));
  });
  const long = await create();
  await watch(`${TURNS} turns, ${TURNS * CALLS_PER_TURN} calls`, async () => {
    for (let turn = 0; turn < TURNS; turn++) await send(client, long, promptOf(turn));
  });
  await watch('importing and showing a 50 MB HAR', () => show(client.act('session.import', { path: har })));
  await watch('deleting the long session', () => client.act('session.delete', { sessionId: long }));
  process.env.OPENAI_BASE_URL = baseUrl;
  await watch('an X-ray Terminal and a call of 2 MB', () => callFromTerminal(client, caller));
  writeFileSync(results, JSON.stringify(figures));
}
