/**
 * 200 calls through the daemon, observed and stored, against the same harness with `MemorySaver` and nobody watching.
 * Each side and its model have a process of their own. The sides take turns, so that a busy spell slows both alike.
 */
import assert from 'node:assert/strict';
import { execaNode, getEachMessage, sendMessage } from 'execa';
import { BUILT_IN_CONFIG } from '../../src/runtime/kernel/defaults.ts';
import { scrubbedEnv, tempDir } from '../support/home.ts';
import { CALLS_PER_TURN, connect, NEVER_COMPACT, promptOf } from './conversation.ts';
import { startPunctualModel } from './punctual-model.ts';
import { report } from './report.ts';

const CALLS = 200;
const WARM_UP_CALLS = 15;
const MODEL_MS = 50;
const CONFIG = { ...NEVER_COMPACT, parts: { ...BUILT_IN_CONFIG.parts, skills: false } };

async function model() {
  const { baseUrl, requests } = await startPunctualModel(MODEL_MS);
  return { baseUrl: () => baseUrl, sizes: () => requests.map((raw) => raw.length) };
}

async function observed(baseUrl: string) {
  const { startDaemon } = await import('../../src/runtime/daemon/daemon.ts');
  const daemon = await startDaemon({ home: tempDir('home'), env: process.env, fetch, name: 'serve' });
  const client = daemon.client('bench');
  await connect(client, baseUrl);
  let sessionId = '';
  return {
    begin: async () => ({ sessionId } = await client.act('session.create', { config: CONFIG })),
    turn: timed(async (text) => {
      await client.act('turn.send', { sessionId, text });
      await daemon.settled(sessionId);
    }),
  };
}

async function unobserved(baseUrl: string) {
  const { InMemoryStore, MemorySaver } = await import('@langchain/langgraph');
  const { assembleAgent } = await import('../../src/agent/assemble.ts');
  const { createModel } = await import('../../src/agent/model.ts');
  const { askUserTool } = await import('../../src/runtime/harness/gates.ts');
  const { agent } = assembleAgent({
    ...BUILT_IN_CONFIG,
    ...CONFIG,
    model: createModel({ api: 'openai-responses', baseUrl, model: 'scripted-model', fetch }),
    checkpointer: new MemorySaver(),
    store: new InMemoryStore(),
    fetch,
    now: Date.now,
    assets: { put() {}, get: () => undefined },
    skills: {},
    extraTools: [askUserTool(() => assert.fail('Nothing is asked.'))],
  });
  let thread_id = '';
  return {
    begin: () => (thread_id = crypto.randomUUID()),
    turn: timed((content) => agent.invoke({ messages: [{ role: 'user', content }] }, { configurable: { thread_id } })),
  };
}

function timed(send: (text: string) => Promise<unknown>) {
  return async (text: string) => {
    const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
    await send(text);
    const { user, system } = process.cpuUsage(cpuBefore);
    return { wallMs: performance.now() - startedAt, cpuMs: (user + system) / 1000 };
  };
}

/** Starts this file in one of its roles, whose methods are then called by message. */
function start(...args: string[]) {
  const child = execaNode(import.meta.filename, args, { env: scrubbedEnv(), extendEnv: false, stderr: 'inherit' });
  return {
    async call(method: string, argument?: unknown) {
      const [result] = await Promise.all([child.getOneMessage(), child.sendMessage({ method, argument })]);
      return result as never;
    },
    end: () => Promise.all([child.sendMessage({ method: 'end' }), child]),
  };
}

async function serve(role: string, baseUrl: string) {
  const methods = await { model, observed, unobserved }[role](baseUrl);
  for await (const { method, argument } of getEachMessage()) {
    if (method === 'end') process.exit();
    await sendMessage(await methods[method](argument));
  }
}

async function startSide(role: string) {
  const provider = start('model');
  return { provider, agent: start(role, await provider.call('baseUrl')), wallMs: 0, cpuMs: 0 };
}

async function compare() {
  const sides = await Promise.all(['observed', 'unobserved'].map(startSide));
  for (const calls of [WARM_UP_CALLS, CALLS]) {
    for (const side of sides) await Object.assign(side, { wallMs: 0, cpuMs: 0 }).agent.call('begin');
    for (let turn = 0; turn < calls / CALLS_PER_TURN; turn++) {
      for (const side of sides) {
        const { wallMs, cpuMs } = await side.agent.call('turn', promptOf(turn));
        side.wallMs += wallMs;
        side.cpuMs += cpuMs;
      }
    }
  }
  const [sent, sentBare] = await Promise.all(sides.map(({ provider }) => provider.call('sizes')));
  await Promise.all(sides.flatMap(({ agent, provider }) => [agent.end(), provider.end()]));
  assert.equal(sent.length, WARM_UP_CALLS + CALLS);
  assert.deepEqual(sent, sentBare, 'The two sides did not send the same requests.');

  const [ours, bare] = sides;
  const seconds = (key: string) => `${(ours[key] / 1000).toFixed(1)} s against ${(bare[key] / 1000).toFixed(1)} s`;
  const what = `${CALLS} calls observed and stored / unobserved`;
  report(what, ours.wallMs / bare.wallMs, { unit: '×', atMost: 1.1, detail: seconds('wallMs') });
  report('its processor time', ours.cpuMs / bare.cpuMs, { unit: '×', detail: seconds('cpuMs') });
}

const [role, baseUrl] = process.argv.slice(2);
await (role ? serve(role, baseUrl) : compare());
