/**
 * What a client does with a kept store. A release did each of these and what it saw was kept; the tests do them again with
 * today's code. So add steps freely, but change none: the earlier releases cannot be asked again.
 */
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { sendJson, serveOnLoopback } from '../../../fixtures/loopback.ts';
import { type RequestView, startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { statusWhen, turnEnded } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';
import { fieldsOf, sha256, shortened } from './compare.ts';
import { fetchThrough, MODEL_ORIGIN, type Release } from './releases.ts';

/** The exercises are captures, which the harness cannot replay. */
const REPLAYED = /^demo\/[^/]+$|^recordings\/chat/;

const read = (file_path: string) => ({ name: 'read_file', args: { file_path } });

function script({ prompt, step }: RequestView) {
  if (prompt === 'Write again' && step === 0) {
    return { toolCalls: [{ name: 'write_file', args: { file_path: '/again.md', content: 'Again.' } }] };
  }
  const reads = ['/notes.md', '/tides.md', '/memories/taste.md'].map(read);
  return prompt === 'Go on' && step === 0 ? { toolCalls: reads } : 'Done.';
}

/** Goes on with the harness's sessions, and gives the conversation that the model was last sent in each. */
async function goOn({ client, sessions, model }) {
  const lastSent = () => model.requests.at(-1).view.messages.map(({ role, text }) => `${role}: ${text}`);
  const [{ gateId }] = (await client.query('session.status', { sessionId: sessions.paused })).gates;
  await client.act('gate.decide', { sessionId: sessions.paused, gateId, decision: { type: 'approve' } });
  await turnEnded(client, sessions.paused);
  const sent = { approved: lastSent() };
  for (const name of ['paused', 'chat', 'short']) {
    await client.act('turn.send', { sessionId: sessions[name], text: 'Go on' });
    await turnEnded(client, sessions[name]);
    sent[name] = lastSent();
  }
  return sent;
}

/** Takes every action once, and gives the fields of each result or the code of its refusal. */
async function takeActions({ client, sessions, release, model, collector }) {
  const recording = release.recording('recordings/short.xray');
  const outcomes = {};
  async function act(name, params) {
    const refused = (error) => ({ refused: error.code ?? error.message });
    const result = await client.act(name, params).catch(refused);
    outcomes[name] = result.refused ?? Object.fromEntries([['done', true], ...fieldsOf(result).map((f) => [f, true])]);
    return result;
  }

  const [baseUrl, offers] = [model.baseUrl, ['completions']];
  const connection = { name: 'New', api: 'openai-chat', baseUrl, model: 'm', offers, credential: { kind: 'editor' } };
  const { id } = await act('connection.add', connection);
  await act('connection.lend', { id, baseUrl, key: 'scripted-key' });
  await act('connection.test', { id });
  await act('connection.update', { id, name: 'Newer', model: 'scripted-model', offers });
  await act('connection.remove', { id });
  await act('defaults.set', { config: { instructions: 'Be kind.', limits: { usdPerTurn: 1 } } });
  await act('prices.set', { overrides: { other: { input: 1, output: 2 } } });
  await act('browser.configure', { settings: { allowedDomains: ['example.com'], executable: 'no-agent-browser' } });
  await act('plugin.enable', { name: 'tides', enabled: false });
  await act('plugin.remove', { name: 'tides' });
  await act('plugin.install', { source: writePlugin() });

  const sessionId = sessions.short;
  const waiting = () => statusWhen(client, sessionId, ({ gates }) => gates.length > 0);
  const decide = async (decision) =>
    act('gate.decide', { sessionId, gateId: (await waiting()).gates[0].gateId, decision });
  const [first] = (await client.query('transcript.page', { sessionId })).turns;
  const { branch: original } = await client.query('session.status', { sessionId });
  await act('session.rename', { sessionId, title: 'Renamed' });
  await act('session.suggestTitle', { sessionId });
  await act('session.configure', { sessionId, config: { policy: { write_file: 'ask' } } });
  await act('files.edit', { sessionId, changes: [{ path: '/new.md', content: 'New.', baseHash: null }] });
  await act('assets.edit', { sessionId, path: '/new.bin', mimeType: 'application/octet-stream', base64: 'AAEC' });
  await act('turn.send', { sessionId, text: 'Write again' });
  await waiting();
  const { promptId } = await client.act('turn.send', { sessionId, text: 'Never mind' });
  await act('turn.withdraw', { sessionId, promptId });
  await act('turn.cancel', { sessionId });
  await turnEnded(client, sessionId, 'cancelled');
  await act('turn.resume', { sessionId });
  await decide({ type: 'approve' });
  await turnEnded(client, sessionId);
  await act('session.compact', { sessionId });
  await statusWhen(client, sessionId, ({ state }) => state === 'idle');
  await act('turn.rewind', { sessionId, turn: first.id, text: 'Write again' });
  await decide({ type: 'reject', reason: 'Not now.' });
  await turnEnded(client, sessionId);
  await act('branch.select', { sessionId, branch: original });

  await act('tutor.ask', { sessionId, question: 'What did it cost?', selection: { seq: 1 }, useModel: false });
  await act('tutor.stop', { sessionId });
  await act('browser.status', { sessionId });
  await act('browser.watch', { sessionId });
  await act('browser.input', { sessionId, inputs: [{ type: 'text', text: 'tides' }] });
  await act('browser.control', { sessionId, control: { type: 'back' } });
  await act('browser.close', { sessionId });

  await act('otlp.configure', { endpoint: collector.origin, includeContent: true });
  await act('otlp.send', { sessionId: sessions.capture, includeContent: false });
  await client.act('otlp.configure', {});
  await act('session.export', { sessionId, format: 'recording', path: join(tempDir('out'), 'short.xray') });
  await act('session.import', { path: recording });
  await act('session.create', { title: 'New', config: { parts: { plan: false } } });
  await act('session.delete', { sessionId: sessions.import });
  // The model is no LangGraph server, and there is no such demo: other tests start the real ones, which take long.
  await act('server.attach', { url: model.origin, graph: 'agent', thread: 'first', credential: { kind: 'none' } });
  await act('demo.start', { name: 'none', pace: 'instant', decisions: 'recorded' });
  const replay = await act('session.replay', { path: recording, pace: 'instant', decisions: 'recorded' });
  await turnEnded(client, replay.sessionId);
  return outcomes;
}

/** Speaks to the daemon of `home` as docs/reference/clients.md says, with none of our code. */
async function useSocket({ home, sessions }) {
  const file = readdirSync(join(home, 'daemons')).find((name) => name.endsWith('.json'));
  const { address, token, role, version } = JSON.parse(readFileSync(join(home, 'daemons', file), 'utf8'));
  const socket = connect(address);
  const rpc = createMessageConnection(socket, socket);
  const [batches, changes, sessionId] = [[], [], sessions.capture];
  rpc.onRequest('events', (batch) => void batches.push(batch));
  rpc.onNotification('change', (change) => changes.push(change));
  rpc.listen();
  const until = (find) => eventually(() => find() ?? Promise.reject(new Error('The daemon did not send it.')));
  const refusal = ({ code, data }) => ({ code, data });
  try {
    const seen = { role, version, hello: await rpc.sendRequest('hello', { token, version: 1, name: 'client' }) };
    await rpc.sendRequest('subscribe', { id: 1, sessionId, afterSeq: 1 });
    const { id, events } = await until(() => batches[0]);
    seen.events = { id, first: events[0] };
    seen.readBlob = sha256(await rpc.sendRequest('readBlob', { hash: events[0].body.hash }));
    await rpc.sendNotification('unsubscribe', { id: 1 });
    await rpc.sendRequest('watch', { id: 2 });
    const create = () => rpc.sendRequest('act', { name: 'session.create', params: {}, actionId: 'once' });
    seen.actsOnce = (await create()).sessionId === (await create()).sessionId;
    seen.change = await until(() => changes.find(({ change }) => change.topic === 'sessions'));
    seen.query = await rpc.sendRequest('query', { name: 'plan.current', params: { sessionId, early: true } });
    seen.invalid = await rpc.sendRequest('act', { name: 'turn.send', params: {} }).catch(refusal);
    seen.notFound = await rpc
      .sendRequest('query', { name: 'plan.current', params: { sessionId: 'no' } })
      .catch(refusal);
    return seen;
  } finally {
    rpc.dispose();
    socket.destroy();
  }
}

/** Gives the folder of a small plugin. */
export function writePlugin(): string {
  const folder = join(tempDir('plugins'), 'plugin');
  mkdirSync(join(folder, 'commands'), { recursive: true });
  writeFileSync(join(folder, 'plugin.json'), '{ "name": "tides", "version": "1.0.0", "description": "Tides." }');
  writeFileSync(join(folder, 'commands', 'tide.md'), 'Give the tide at $ARGUMENTS.');
  return folder;
}

/** Reads a session's every event and blob, and gives their numbers and one hash of them all. */
export async function digestLog(client, sessionId: string) {
  const { lastSeq } = (await client.query('sessions.list', {})).find(({ id }) => id === sessionId);
  const [events, whole] = [[], Promise.withResolvers()];
  const subscription = client.subscribe(sessionId, 0, (batch) => {
    if (events.push(...batch) >= lastSeq) whole.resolve();
  });
  await whole.promise.finally(() => subscription.dispose());
  const text = JSON.stringify(events);
  const hashes = new Set(text.match(/(?<="hash":")\w+(?=","sizeBytes")/g));
  const blobs = await Promise.all([...hashes].map(async (hash) => sha256(await client.readBlob(hash))));
  return { events: events.length, blobs: blobs.length, hash: sha256(text + blobs.join()) };
}

/** Replays the demos and a chat, and gives how each turn ended and what was billed. */
async function replay({ client, daemon, release }) {
  const replayed = {};
  for (const file of Object.keys(release.read('contents.json').recordings).filter((each) => REPLAYED.test(each))) {
    const { sessionId } = await client.act('session.replay', {
      path: release.recording(file),
      pace: 'instant',
      decisions: 'recorded',
    });
    await daemon.settled(sessionId);
    const { turns } = await client.query('transcript.page', { sessionId });
    replayed[file] = turns.map(({ state, failure, totals: { calls, input, output } }) => ({
      state,
      failure: failure?.message ?? null,
      calls,
      input,
      output,
    }));
  }
  return replayed;
}

export const DAEMON_USES = {
  'goes on with its sessions, from the conversation that it left': goOn,
  'replays its recordings': replay,
  'takes every action': takeActions,
  'serves every method of the socket': useSocket,
};

/** `startDaemon` is the release's or today's. It gets a copy of the store. */
export async function useDaemon(startDaemon, release: Release, title: string) {
  const model = await startScriptedModel(script);
  const collector = await serveOnLoopback((request, response) =>
    buffer(request).then(() => sendJson(response, 200, {})),
  );
  const [home, fetch] = [release.home(), fetchThrough({ [MODEL_ORIGIN]: model.origin })];
  const daemon = await startDaemon({
    home,
    env: { AGENT_XRAY_BROWSER_CLI: 'no-agent-browser' },
    fetch,
    name: 'editor',
  });
  try {
    const { sessions } = release.read('contents.json');
    return shortened(
      await DAEMON_USES[title]({ client: daemon.client('user'), daemon, home, release, sessions, model, collector }),
    );
  } finally {
    await daemon.dispose();
    await Promise.all([model.close(), collector.close()]);
  }
}
