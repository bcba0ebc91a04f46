/** The editor's daemon, in a worker thread, so that no other extension waits for the harness or the store. */
import type { JsonObject } from '../../../core/log/events.ts';
import { MemoryLog } from '../../../core/log/memory-log.ts';
import { answer, serveClient, tell } from '../../../core/protocol/rpc.ts';
import { StoreMirror } from '../../../runtime/capture/store-mirror.ts';
import { type Daemon, startDaemon } from '../../../runtime/daemon/daemon.ts';
import type { Endpoint } from '../../../runtime/langgraph/server-access.ts';
import { kernelHome } from '../../../runtime/paths.ts';
import { parentConnection } from '../../../runtime/thread.ts';
import { recordExchange } from '../../../sources/http/exchange-recorder.ts';
import { WireTap } from '../../../sources/langgraph/wire-tap.ts';
import { type SettingValues, syncSettings } from '../config/settings-changes.ts';
import { receiveExchanges } from './exchanges.ts';
import { fetchThrough } from './fetch.ts';

type ServerAt = Pick<Endpoint, 'url' | 'key'>;

const editor = parentConnection();
const home = kernelHome(process.env);
const fetch = fetchThrough(editor);
const warn = (message: string) => tell(editor, 'warn', { message });
const taps = new Map<string, WireTap>();
const captures = new Map<string, { log: MemoryLog; mirror: StoreMirror }>();
let daemon: Daemon;

function tapOf(folder: string): WireTap {
  const tap = taps.get(folder) ?? new WireTap();
  taps.set(folder, tap);
  return tap;
}

function addCapture(sessionId: string, title: string) {
  const log = new MemoryLog(title);
  const capture = { log, mirror: new StoreMirror(log, { home, warn, sessionId, drains: true }) };
  captures.set(sessionId, capture);
  return capture;
}

/** One that this thread does not know was begun by the thread before it. */
function captureLog(sessionId: string): MemoryLog {
  const known = captures.get(sessionId);
  if (known) return known.log;
  const { log } = addCapture(sessionId, '');
  log.append({ kind: 'gap', at: Date.now(), message: "The X-ray's worker stopped, so a call may be cut or missing." });
  return log;
}

async function reach(server: ServerAt) {
  const { Server } = await import('../../../runtime/langgraph/server.ts');
  return new Server({ ...server, fetch });
}

const tasks = {
  syncSettings: (settings: JsonObject, sent: SettingValues) => syncSettings(daemon.client('editor'), settings, sent),
  checkSkill: async (path: string, text: string) => {
    const { checkSkill, isSkillFile } = await import('../../../agent/check-skill.ts');
    return isSkillFile(path) ? checkSkill(path, text) : null;
  },
  serverAdmits: async (server: ServerAt) => (await reach(server)).admits(),
  serverGraphs: async (server: ServerAt) => (await reach(server)).graphs(),
  serverThreads: async (server: ServerAt, graph: string) => (await reach(server)).threads(graph),

  async openCapture(sessionId: string, title: string): Promise<void> {
    const { log, mirror } = addCapture(sessionId, title);
    log.append({ kind: 'session.created', at: Date.now(), source: 'capture', origin: title });
    await mirror.open();
  },
  noteGap(sessionId: string, message: string): void {
    captures.get(sessionId)?.log.append({ kind: 'gap', at: Date.now(), message });
  },
  /** Gives the reason why some of the traffic was not stored, if any was not. */
  async finishCapture(sessionId: string): Promise<string | null> {
    const finished = await captures.get(sessionId)?.mirror.finish();
    captures.delete(sessionId);
    return finished?.failure ?? null;
  },
};
export type Tasks = typeof tasks;

answer(editor, 'start', async () => {
  daemon = await startDaemon({
    home,
    env: process.env,
    fetch,
    name: 'editor',
    warn,
    secrets: async ({ id, baseUrl }) =>
      (await editor.sendRequest<string | null>('secret', { id, baseUrl })) ?? undefined,
    async devServer(folder) {
      const url = await editor.sendRequest<string | null>('devServerUrl', { folder });
      return url === null ? undefined : { url, tap: tapOf(folder) };
    },
  });
  const client = daemon.client('editor');
  serveClient(editor, client);
  answer(editor, 'readBytes', ({ hash }: { hash: string }) => client.readBlob(hash));
  client.watch((change) => tell(editor, 'change', change));
});
answer(editor, 'stop', () =>
  Promise.all([daemon?.dispose(), ...[...captures.keys()].map((id) => tasks.finishCapture(id))]),
);
answer(editor, 'task', ({ name, args }: { name: keyof Tasks; args: never[] }) =>
  Reflect.apply(tasks[name], tasks, args),
);
editor.onNotification(
  'exchange',
  receiveExchanges((watcher, now) =>
    'folder' in watcher ? tapOf(watcher.folder).observe : recordExchange(captureLog(watcher.sessionId), {}, now),
  ),
);
editor.listen();

// The extension host only logs these too. By default one would end the thread, and with it every running turn.
process.on('unhandledRejection', (error) => console.error(error));
