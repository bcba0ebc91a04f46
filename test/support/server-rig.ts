/** The real LangGraph dev server with a scripted model, and a new home and daemon for each test. */
import assert from 'node:assert/strict';
import { Client } from '@langchain/langgraph-sdk';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { totalsOf } from '../../src/core/accounting/bill/cost.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { filesAt } from '../../src/core/views/files/files.ts';
import { textOfVersion } from '../../src/core/views/files/versions.ts';
import { agentChecks } from '../../src/runtime/agent-checks.ts';
import { startDevServer } from '../../src/runtime/langgraph/dev-server.ts';
import { WireTap } from '../../src/sources/langgraph/wire-tap.ts';
import { openStore } from '../../src/runtime/store/open-store.ts';
import { closeDaemons, joinHome, statusWhen, turnEnded } from './daemon-rig.ts';
import { graphScript, installGraphProject } from './graph-project.ts';
import { scrubbedEnv, tempDir } from './home.ts';

/** The answer to "Slowly". It stops after its first word until `held` is resolved. */
export const SLOW = 'One two three four five six seven eight nine ten.';

export const fileText = (index, path) => textOfVersion(index, filesAt(index).get(path));

export class ServerRig {
  model;
  dev;
  folder;
  sdk;
  home;
  daemon;
  client;
  tap = new WireTap();
  /** Closed after the test that sets it. */
  relay;
  held;
  /** How many of the model's requests came before those that the test counts. */
  since;

  async startClient(options = {}) {
    const devServer = async (asked) => (asked === this.folder && this.dev ? { ...this.dev, tap: this.tap } : undefined);
    Object.assign(this, await joinHome(this.home, 'test', { devServer, ...options }));
  }

  async attach(graph, params = {}) {
    const { sessionId } = await this.client.act('server.attach', { url: this.dev.url, graph, ...params });
    return this.open(sessionId);
  }

  open(sessionId) {
    return sessionOf(this, sessionId);
  }

  billed() {
    return this.model.requests.slice(this.since).filter(({ usage }) => usage);
  }

  assertBillMatches(index) {
    const sum = (key) => this.billed().reduce((total, { usage }) => total + usage[key], 0);
    const { calls, input, output, cacheRead } = totalsOf(index, index.calls);
    assert.deepEqual(
      [calls, input, output, cacheRead],
      [this.billed().length, sum('input'), sum('output'), sum('cacheRead')],
    );
  }
}

/** Call it in a `describe`, to which it adds its hooks. */
export function useServerRig(install = installGraphProject): ServerRig {
  const rig = new ServerRig();
  before(async () => {
    rig.model = await startScriptedModel((view) => {
      if (view.prompt === 'Refuse') return { status: 401, error: 'Incorrect key.' };
      return view.prompt === 'Slowly' ? { text: SLOW, hold: rig.held.promise } : graphScript(view);
    });
    rig.folder = tempDir('project');
    install(rig.folder, rig.model.baseUrl);
    rig.dev = await startDevServer({ folder: rig.folder, observe: rig.tap.observe, env: scrubbedEnv(tempDir('home')) });
    rig.sdk = new Client({ apiUrl: rig.dev.url, apiKey: null });
  });
  beforeEach(async () => {
    [rig.home, rig.held, rig.since] = [tempDir('home'), Promise.withResolvers(), rig.model.requests.length];
    await rig.startClient();
  });
  afterEach(async () => {
    rig.held.resolve();
    await closeDaemons();
    await rig.relay?.close();
    rig.relay = undefined;
  });
  after(() => Promise.all([rig.dev?.dispose(), rig.model?.close()]));
  return rig;
}

function sessionOf(rig: ServerRig, sessionId: string) {
  const act = (name, more = {}) => rig.client.act(name, { sessionId, ...more });
  const session = {
    sessionId,
    act,
    ended: (outcome?) => turnEnded(rig.client, sessionId, outcome),
    async ask(text, outcome?) {
      await act('turn.send', { text });
      return session.ended(outcome);
    },
    async gates(count = 1) {
      await statusWhen(rig.client, sessionId, ({ gates }) => gates.length === count);
      await rig.daemon.settled(sessionId);
      return (await rig.client.query('session.status', { sessionId })).gates;
    },
    decide: ({ gateId }, decision) => act('gate.decide', { gateId, decision }),
    entries: async () =>
      (await rig.client.query('transcript.page', { sessionId })).turns.flatMap(({ entries }) => entries),
    said: async () => (await session.entries()).flatMap(({ kind, text }) => (kind !== 'tool' && text) || []),
    index() {
      const store = openStore(rig.home);
      const events = store.log.read(sessionId, 0, 100_000);
      const blobs = new Map(
        [...JSON.stringify(events).matchAll(/"hash":"(\w+)"/g)].map(([, hash]) => [hash, store.blobs.get(hash)]),
      );
      store.dispose();
      assert.deepEqual(
        events.filter(({ kind }) => kind === 'gap'),
        [],
      );
      return SessionIndex.of({ events, readBlob: (hash) => blobs.get(hash) }, {}, agentChecks);
    },
    thread: () => session.index().events.findLast(({ kind }) => kind === 'thread.opened').thread,
  };
  return session;
}
