/** All that the extension host's main thread holds of the daemon, which runs in `daemon-thread.ts`. */
import { SHARE_ENV } from 'node:worker_threads';
import type { MessageConnection } from 'vscode-jsonrpc';
import type { LogEvent } from '../../../core/log/events.ts';
import type { Observe } from '../../../core/log/exchange.ts';
import { UserError } from '../../../core/log/user-error.ts';
import type { Change, Client, Subscription } from '../../../core/protocol/client.ts';
import type { SecretLookup } from '../../../runtime/kernel/credentials.ts';
import type { Thread } from '../../../runtime/thread.ts';
import type { Tasks } from './daemon-thread.ts';
import { sendExchanges, type Watcher } from './exchanges.ts';

/** After this many deaths, the thread waits for the next action or query, so that a fault cannot keep it in a loop. */
const UNASKED_RESTARTS = 3;

/** What only the main thread can give the daemon. */
export interface EditorParts {
  secrets: SecretLookup;
  devServerUrl(folder: string): string | undefined;
  warn(message: string): void;
  onDeath(error: Error): void;
}

interface Subscriber {
  sessionId: string;
  afterSeq: number;
  onEvents(events: LogEvent[]): void | Promise<void>;
}

/** The daemon starts when it is first asked something, and again after a failed start or a death. */
export class DaemonClient implements Client {
  private readonly parts: EditorParts;
  private readonly watchers = new Set<(change: Change) => void>();
  private readonly subscribers = new Map<number, Subscriber>();
  private readonly startHooks: (() => unknown)[] = [];
  /** The latest change to each session. Told again after a death, they make the views find the turn that was cut. */
  private readonly changes = new Map<string, Change>();
  private thread?: Thread;
  private running?: Promise<Thread>;
  private hooksDone?: Promise<unknown>;
  private lastId = 0;
  private deaths = 0;
  private disposed = false;

  constructor(parts: EditorParts) {
    this.parts = parts;
  }

  readonly act: Client['act'] = (name, params, actionId) => this.ask('act', { name, params, actionId });
  readonly query: Client['query'] = (name, params) => this.ask('query', { name, params });
  readonly readBlob: Client['readBlob'] = (hash) => this.ask('readBytes', { hash });

  readonly subscribe: Client['subscribe'] = (sessionId, afterSeq, onEvents) => {
    const id = ++this.lastId;
    let wanted = true;
    this.ready()
      .then((thread) => {
        if (!wanted) return undefined;
        this.subscribers.set(id, { sessionId, afterSeq, onEvents });
        return thread.ask('subscribe', { id, sessionId, afterSeq });
      })
      // A subscription has no way to fail; the next action or query reports the cause.
      .catch(() => {});
    return {
      dispose: () => {
        wanted = false;
        if (this.subscribers.delete(id)) this.thread?.tell('unsubscribe', { id });
      },
    };
  };

  /** Watching does not start the daemon, since nothing changes until something else has. */
  watch(onChange: (change: Change) => void): Subscription {
    this.watchers.add(onChange);
    return { dispose: () => this.watchers.delete(onChange) };
  }

  /** Runs work of the editor's own that is too heavy for this thread. It does not wait for the start hooks. */
  async task<Name extends keyof Tasks>(name: Name, ...args: Parameters<Tasks[Name]>) {
    return (await this.started()).ask<Awaited<ReturnType<Tasks[Name]>>>('task', { name, args });
  }

  /** For a proxy on this thread, whose traffic is recorded on the daemon's once its session is `opened`. */
  observer(watcher: Watcher, opened: Promise<unknown> = Promise.resolve()): Observe {
    return sendExchanges(watcher, (step) => void opened.then(() => this.thread?.tell('exchange', step)));
  }

  /** `hook` is awaited before the first action or query gets through, so it may wait only for tasks. */
  onStart(hook: () => unknown): void {
    this.startHooks.push(hook);
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    this.watchers.clear();
    await this.running?.catch(() => {});
    await this.thread?.dispose('stop');
  }

  private async ask<Result>(method: string, params: object): Promise<Result> {
    return (await this.ready()).ask<Result>(method, params);
  }

  private async ready(): Promise<Thread> {
    await this.started();
    await (this.hooksDone ??= Promise.all(this.startHooks.map(async (hook) => hook())));
    return this.started();
  }

  private async started(): Promise<Thread> {
    if (this.disposed) throw new UserError('unavailable', 'Agent X-ray is shutting down.');
    const running = (this.running ??= this.start());
    return running.catch((error: unknown) => {
      // After a death, the next start is already under way.
      if (this.running === running) this.running = undefined;
      throw error;
    });
  }

  private async start(): Promise<Thread> {
    // JSON-RPC loads now, and not at activation.
    const { Thread } = await import('../../../runtime/thread.ts');
    const { serveFetch } = await import('./fetch.ts');
    const thread = (this.thread ??= new Thread('hosts/vscode/daemon/daemon-thread.ts', {
      // Other extensions may set variables at any time.
      env: SHARE_ENV,
      serve: (connection) => {
        serveFetch(connection);
        this.serve(connection);
      },
      onDeath: (error) => this.restart(error),
    }));
    await thread.ask('start', {});
    for (const [id, { sessionId, afterSeq }] of this.subscribers) {
      thread.ask('subscribe', { id, sessionId, afterSeq }).catch(() => {});
    }
    return thread;
  }

  private serve(connection: MessageConnection): void {
    const { parts } = this;
    connection.onRequest(
      'secret',
      async (address: Parameters<SecretLookup>[0]) => (await parts.secrets(address)) ?? null,
    );
    connection.onRequest('devServerUrl', ({ folder }: { folder: string }) => parts.devServerUrl(folder) ?? null);
    connection.onNotification('warn', ({ message }: { message: string }) => parts.warn(message));
    connection.onNotification('change', (change: Change) => this.announce(change));
    connection.onRequest('events', async ({ id, events }: { id: number; events: LogEvent[] }) => {
      const subscriber = this.subscribers.get(id);
      if (!subscriber) return;
      subscriber.afterSeq = events.at(-1)?.seq ?? subscriber.afterSeq;
      try {
        await subscriber.onEvents(events);
      } catch (error) {
        this.subscribers.delete(id);
        throw error;
      }
    });
  }

  private announce(change: Change): void {
    if (change.topic === 'session') this.changes.set(change.sessionId, change);
    for (const watcher of this.watchers) watcher(change);
  }

  private restart(error: Error): void {
    this.running = undefined;
    this.parts.onDeath(error);
    if (++this.deaths > UNASKED_RESTARTS) return;
    const missed: Change[] = [{ topic: 'sessions' }, { topic: 'kernel' }, ...this.changes.values()];
    // A start that fails is reported by the next action or query.
    this.started().then(
      () => missed.forEach((change) => this.announce(change)),
      () => {},
    );
  }
}
