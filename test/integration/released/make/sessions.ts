/** Has a release fill a store with each kind of session that it can make. */
import { join } from 'node:path';
import { startScriptedModel } from '../../../../fixtures/scripted-model/index.ts';
import { statusWhen, turnEnded } from '../../../support/daemon-rig.ts';
import { eventually } from '../../../support/eventually.ts';
import { graphScript } from '../../../support/graph-project.ts';
import { scrubbedEnv, tempDir } from '../../../support/home.ts';
import { fetchThrough, MODEL_ORIGIN, PRICES, SERVER_ORIGIN } from '../releases.ts';
import { captureArgs } from '../command-runs.ts';
import { writePlugin } from '../daemon-uses.ts';

const LEAN = { plan: false, subagents: false, skills: false, research: false, images: false, questions: false };

const call = (name: string, args: object) => ({ name, args });
const STEPS = {
  'Ask me': [
    [call('read_file', { file_path: '/skills/write-a-skill/SKILL.md' }), call('ask_user', { question: 'Which port?' })],
    [call('generate_image', { prompt: 'A lighthouse' })],
  ],
  'When is high water?': [[call('tide', {})]],
};

function script(view) {
  if (view.prompt === 'Refuse') return { status: 401, error: 'Incorrect key.' };
  const toolCalls = STEPS[view.prompt]?.[view.step];
  if (toolCalls) return { toolCalls, reasoning: 'A tool will tell.' };
  if (view.tools.length === 0) return 'Tides turn twice a day.';
  const reply = graphScript(view);
  return typeof reply === 'string' ? 'That is done.' : reply;
}

/** Gives the id of each session by its name. */
export async function makeSessions(release, home: string): Promise<Record<string, string>> {
  const model = await startScriptedModel(script);
  const folder = tempDir('project');
  release.installGraphProject(folder, model.baseUrl);
  const dev = await release.startDevServer({ folder, env: scrubbedEnv() });
  const fetch = fetchThrough({ [MODEL_ORIGIN]: model.origin, [SERVER_ORIGIN]: dev.url });
  const env = { AGENT_XRAY_BROWSER_CLI: 'no-agent-browser' };
  const daemon = await release.startDaemon({ home, env, fetch, name: 'editor', devServer: () => dev });
  try {
    const client = daemon.client('user');
    const own = await harnessSessions(client);
    const servers = await serverSessions(client);

    await release.runCli(captureArgs(model), { home });
    const capture = (await client.query('sessions.list', {})).find(({ source }) => source === 'capture').id;
    const [har, recording] = ['traffic.har', 'short.xray'].map((name) => join(tempDir('out'), name));
    await client.act('session.export', { sessionId: capture, format: 'har', path: har });
    await client.act('session.export', { sessionId: own.short, format: 'recording', path: recording });
    const imported = await client.act('session.import', { path: har });
    const replay = await client.act('session.replay', { path: recording, pace: 'instant', decisions: 'recorded' });
    await turnEnded(client, replay.sessionId);
    return { ...own, ...servers, capture, import: imported.sessionId, replay: replay.sessionId };
  } finally {
    await daemon.dispose();
    await Promise.all([dev.dispose(), model.close()]);
  }
}

function driver(client, sessionId: string) {
  const act = (name, params = {}) => client.act(name, { sessionId, ...params });
  const waiting = async () => (await statusWhen(client, sessionId, ({ gates }) => gates.length > 0)).gates[0];
  return {
    sessionId,
    act,
    waiting,
    ended: (outcome?) => turnEnded(client, sessionId, outcome),
    ask: (text, outcome?) => act('turn.send', { text }).then(() => turnEnded(client, sessionId, outcome)),
    decide: async (decision) => act('gate.decide', { gateId: (await waiting()).gateId, decision }),
  };
}

async function harnessSessions(client) {
  await client.act('prices.set', { overrides: PRICES });
  const empty = await client.act('session.create', { title: 'Empty' });
  await client.act('defaults.set', { config: { instructions: 'Be brief.' } });
  await client.act('browser.configure', { settings: { timeoutMs: 30_000 } });
  await client.act('plugin.install', { source: writePlugin() });
  await client.act('plugin.enable', { name: 'tides', enabled: true });

  async function start(api, config) {
    const baseUrl = api === 'anthropic-messages' ? MODEL_ORIGIN : `${MODEL_ORIGIN}/v1`;
    const fields = { model: 'scripted-model', offers: ['completions', 'images'], credential: { kind: 'none' } };
    const { id } = await client.act('connection.add', { name: api, api, baseUrl, ...fields });
    const { sessionId } = await client.act('session.create', { config: { connectionId: id, ...config } });
    return driver(client, sessionId);
  }

  const chat = await start('openai-responses', {});
  await chat.ask('Work on the tides');
  const { turn } = await chat.ask('Refuse', 'failed');
  await chat.act('turn.rewind', { turn: turn.id, text: 'Ask me' });
  await chat.decide({ type: 'answer', text: 'Dover' });
  await chat.decide({ type: 'edit', args: { prompt: 'A red lighthouse' } });
  await chat.ended();
  await chat.act('files.edit', { changes: [{ path: '/tides.md', content: 'High water is at noon.', baseHash: null }] });
  await chat.act('session.compact');
  await statusWhen(client, chat.sessionId, ({ state }) => state === 'idle');
  await chat.ask('/tide Dover');
  await chat.act('tutor.ask', { question: 'What did it cost?' });
  await eventually(async () => {
    const [{ state }] = await client.query('sidecar.answers', { sessionId: chat.sessionId });
    if (state !== 'done') throw new Error(`The tutor is ${state}.`);
  });

  const paused = await start('anthropic-messages', { parts: LEAN, policy: { write_file: 'ask' } });
  await paused.act('turn.send', { text: 'Write /tides.md' });
  await paused.waiting();

  const short = await start('openai-chat', { parts: LEAN });
  await short.ask('Write /notes.md');
  return { chat: chat.sessionId, paused: paused.sessionId, short: short.sessionId, empty: empty.sessionId };
}

async function serverSessions(client) {
  const attach = async (params) =>
    driver(client, (await client.act('server.attach', { url: SERVER_ORIGIN, ...params })).sessionId);

  // Attached by its URL, so its calls are rebuilt from the graph's streams.
  const server = await attach({ graph: 'research' });
  await server.ask('Work on the tides');
  await server.act('turn.send', { text: 'Revise /draft.md' });
  await server.decide({ type: 'approve' });
  await server.ended();
  await server.ask('Refuse', 'failed');

  // The editor's own dev server, whose calls are seen on the wire.
  const workspace = await attach({ graph: 'motto', folder: '/project' });
  await workspace.act('turn.send', { text: 'A motto' });
  await workspace.decide({ type: 'answer', text: 'yes' });
  await workspace.ended();
  await workspace.act('turn.send', { text: 'Another' });
  await workspace.waiting();
  return { server: server.sessionId, workspace: workspace.sessionId };
}
