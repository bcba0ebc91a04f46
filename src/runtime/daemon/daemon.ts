/** Wires one process's daemon: the store, the kernel, the sessions that it owns, its socket and its clients. */
import { randomBytes, randomUUID } from 'node:crypto';
import type { LogEvent } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import { PROTOCOL_VERSION } from '../../core/protocol/actions.ts';
import type { Client } from '../../core/protocol/client.ts';
import { logQueries } from '../../core/protocol/logs.ts';
import type { Controls } from '../../core/views/chat/views.ts';
import type { SessionStatus } from '../../core/views/status/queries.ts';
import { trialQueryParams } from '../../core/views/trials/shapes.ts';
import { openSession } from '../harness/session.ts';
import { createKernel, type Kernel } from '../kernel/kernel.ts';
import type { ServerAccess } from '../langgraph/server-access.ts';
import { openServerSession } from '../langgraph/server-session.ts';
import { Logs } from '../logs/logs.ts';
import { LiveExport } from '../otlp/live-export.ts';
import { openStore } from '../store/open-store.ts';
import { explain } from '../store/sqlite.ts';
import type { Owner, Store } from '../store/store.ts';
import { queryThread, type Thread } from '../thread.ts';
import { Trials } from '../trials/trials.ts';
import { Sidecar } from '../tutor/sidecar.ts';
import { ChangeFeed } from './change-feed.ts';
import { addListing, type Role, removeListing } from './directory.ts';
import { createDispatch, type Dispatch } from './dispatch.ts';
import { KeyLender } from './key-lender.ts';
import { lifecycleActions } from './lifecycle.ts';
import { OwnedSessions } from './owned-sessions.ts';
import { Peers } from './peers.ts';
import { type Listener, listen } from './socket.ts';
import { Takeover } from './takeover.ts';
import { isEarly, parseParams } from './validation.ts';

export interface DaemonOptions extends ServerAccess {
  home: string;
  /** `serve` takes new turns from the others, since it outlives them. */
  name: Role;
  /** Runs its turns itself, in its own environment, unless it lacks their key. */
  keepsWork?: boolean;
  /** Hears of a fault that no action is waiting for, such as a collector that is down. */
  warn?: (message: string) => void;
}

export async function startDaemon(options: DaemonOptions): Promise<Daemon> {
  const daemon = new Daemon(options);
  try {
    await daemon.listen();
    return daemon;
  } catch (error) {
    await daemon.dispose();
    throw explain(error, options.home);
  }
}

export class Daemon {
  private readonly options: DaemonOptions;
  private readonly owner: Owner = { id: randomBytes(6).toString('hex'), pid: process.pid };
  private readonly store: Store;
  private readonly kernel: Kernel;
  private readonly feed: ChangeFeed;
  private readonly queries: Thread;
  private readonly logs: Logs;
  private readonly spans: LiveExport;
  private readonly peers: Peers;
  private readonly owned: OwnedSessions;
  private readonly takeover: Takeover;
  private readonly lender?: KeyLender;
  private readonly sidecar: Sidecar;
  private readonly trials: Trials;
  private readonly dispatch: Dispatch;
  private listener?: Listener;
  private stopping?: Promise<void>;

  constructor(options: DaemonOptions) {
    const { home, env, fetch, secrets } = options;
    const { owner } = this;
    const store = openStore(home);
    const kernel = createKernel({ store, env, fetch, secrets });

    this.options = options;
    this.store = store;
    this.kernel = kernel;
    this.feed = new ChangeFeed(store);
    this.queries = queryThread(home, (connection) => {
      connection.onNotification('log.changed', (change: { sessionId: string; seq: number }) =>
        this.feed.announce({ topic: 'session', ...change }),
      );
    });
    this.logs = new Logs({
      home,
      env,
      open: (path) => this.queries.ask('log.open', { path }),
      onChange: () => this.feed.announce({ topic: 'logs' }),
    });
    this.spans = new LiveExport({ home, env, store, prices: () => kernel.prices(), warn: options.warn });
    this.peers = new Peers(home, owner.id);
    this.owned = new OwnedSessions(store, owner, (sessionId) => {
      const onAppend = (event: LogEvent) => this.appended(sessionId, event);
      const parts = { sessionId, store, ownerId: owner.id, kernel, fetch, onAppend, warn: options.warn };
      return store.sessions.get(sessionId)?.source === 'server'
        ? openServerSession(parts, options)
        : openSession(parts);
    });
    this.takeover = new Takeover(store, (sessionId) => this.takeIfUnfinished(sessionId));
    this.lender = secrets && new KeyLender(this.peers, kernel, secrets);
    const beside = {
      store,
      kernel,
      fetch,
      project: this.project.bind(this),
      onChange: () => this.feed.revise('sidecar'),
    };
    this.sidecar = new Sidecar(beside);
    this.trials = new Trials(beside);
    this.dispatch = createDispatch({
      kernel,
      owner,
      store,
      feed: this.feed,
      owned: this.owned,
      peers: this.peers,
      handlers: {
        ...kernel.actions,
        ...this.sidecar.actions,
        ...this.trials.actions,
        ...this.logs.actions,
        ...lifecycleActions({ home, store, kernel, owner, owned: this.owned, access: options }),
      },
      betterHost: (sessionId) => this.betterHost(sessionId),
      beforeForward: async (peer) => (peer.role === 'serve' ? this.lender?.lend(peer) : undefined),
    });
  }

  get address(): string | undefined {
    return this.owner.address;
  }

  /** `by` is how the log names this client beside what it asked for or decided. */
  client(by: string): Client {
    return {
      act: async (name, params, actionId = randomUUID()) => {
        this.checkRunning();
        if (typeof actionId !== 'string' || actionId === '' || actionId.length > 200) {
          throw new UserError('invalid', 'An action id is a string of 1 to 200 characters.');
        }
        return (await this.dispatch({ name, params, actionId, by }, { forwarded: false })) as never;
      },
      query: async (name, params) => (await this.query(name, params)) as never,
      subscribe: (sessionId, afterSeq, onEvents) => {
        if (typeof sessionId !== 'string' || !Number.isSafeInteger(afterSeq) || afterSeq < 0) {
          throw new UserError('invalid', "A subscription takes a session's id and a sequence number from 0 up.");
        }
        void this.takeover.watch(sessionId);
        return this.feed.subscribe(sessionId, afterSeq, onEvents);
      },
      watch: (onChange) => this.feed.watch(onChange),
      readBlob: async (hash) => this.store.blobs.get(String(hash)),
    };
  }

  /** Whether stopping now would cut a turn of this session. */
  runs(sessionId: string): boolean {
    return this.owned.get(sessionId)?.busy ?? false;
  }

  /** Resolves when this daemon has no work left for the session. */
  async settled(sessionId: string): Promise<void> {
    await this.owned.get(sessionId)?.idle();
  }

  async listen(): Promise<void> {
    const { home, name: role } = this.options;
    const { id, pid } = this.owner;
    const other = role === 'serve' ? await this.peers.reach('serve') : undefined;
    if (other) throw new UserError('busy', `A daemon already serves ${home}, as process ${other.pid}.`);
    this.listener = await listen(home, id, {
      client: (by) => this.client(by),
      accept: async (request) => {
        this.checkRunning();
        return this.dispatch(request, { forwarded: true });
      },
    });
    const { address, token } = this.listener;
    this.owner.address = address;
    addListing(home, { id, pid, role, address, token, version: PROTOCOL_VERSION });
  }

  dispose(): Promise<void> {
    this.stopping ??= this.stop();
    return this.stopping;
  }

  private async stop(): Promise<void> {
    removeListing(this.options.home, this.owner.id);
    this.takeover.dispose();
    this.lender?.dispose();
    await Promise.all([this.owned.dispose(), this.sidecar.dispose(), this.trials.dispose(), this.logs.dispose()]);
    this.listener?.dispose();
    this.feed.dispose();
    await Promise.all([this.peers.dispose(), this.queries.dispose(), this.spans.dispose()]);
    this.store.dispose();
  }

  private appended(sessionId: string, event: LogEvent): void {
    if (event.kind === 'memory.changed') this.feed.revise('kernel');
    else this.feed.changed();
    this.spans.appended(sessionId, event.seq);
  }

  private checkRunning(): void {
    if (this.stopping) throw new UserError('unavailable', 'The daemon is stopping.');
  }

  private async query(name: string, params: unknown): Promise<unknown> {
    this.checkRunning();
    if (Object.hasOwn(this.kernel.queries, name)) return this.kernel.queries[name as keyof Kernel['queries']]();
    if (Object.hasOwn(logQueries, name)) {
      const own = name as keyof typeof logQueries;
      return this.logs.queries[own](parseParams(name, logQueries[own].params, params) as never);
    }
    const { sessionId } = (params ?? {}) as { sessionId?: unknown };
    if (typeof sessionId !== 'string') {
      throw new UserError('invalid', `"${name}" is not a query about the kernel, and no sessionId was given.`);
    }
    const { queries } = this.sidecar;
    if (Object.hasOwn(queries, name)) return queries[name as keyof typeof queries](sessionId);
    if (Object.hasOwn(trialQueryParams, name)) {
      const own = name as keyof typeof trialQueryParams;
      return this.trials.queries[own](sessionId, parseParams(name, trialQueryParams[own], params) as never);
    }
    if (!isEarly(params)) await this.takeover.watch(sessionId);
    return this.project(name, sessionId, params);
  }

  private async project<Result>(name: string, sessionId: string, params: unknown): Promise<Result> {
    const request = { name, sessionId, params, prices: this.kernel.prices() };
    return JSON.parse(await this.queries.ask<string>('query', request)) as Result;
  }

  private async takeIfUnfinished(sessionId: string): Promise<void> {
    const { state, queue } = await this.project<SessionStatus>('session.status', sessionId, {});
    if (this.options.name !== 'editor' && this.needsEditor(sessionId)) return;
    const { isCompacting } = await this.project<Controls>('transcript.controls', sessionId, {});
    if (state === 'running' || isCompacting || queue.length > 0) this.owned.take(sessionId);
  }

  /** Only an editor has a server's stored key, or runs its dev server. */
  private needsEditor(sessionId: string): boolean {
    const [created] = this.store.log.read(sessionId, 0, 1);
    const server = created?.kind === 'session.created' ? created.server : undefined;
    return server?.folder !== undefined || server?.credential.kind === 'editor';
  }

  private async betterHost(sessionId: string) {
    const { name: role, keepsWork } = this.options;
    if (this.needsEditor(sessionId)) return role === 'editor' ? undefined : this.peers.reach('editor');
    if (role === 'serve' || this.store.sessions.get(sessionId)?.source === 'server') return undefined;
    const serve = await this.peers.reach('serve');
    if (role === 'editor') return serve;

    const { config } = await this.project<SessionStatus>('session.status', sessionId, {});
    const connections = await this.kernel.queries['connections.list']();
    const connection = connections.find((each) =>
      config?.connectionId ? each.id === config.connectionId : each.isDefault,
    );
    if (connection && !connection.problem) return keepsWork ? undefined : serve;
    return serve ?? (connection?.credential.kind === 'editor' ? this.peers.reach('editor') : undefined);
  }
}
