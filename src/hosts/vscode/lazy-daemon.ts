import { UserError } from '../../core/log/user-error.ts';
import type { Change, Client, Subscription } from '../../core/protocol/client.ts';
import type { DaemonOptions } from '../../runtime/daemon/daemon.ts';
import { kernelHome } from '../../runtime/paths.ts';

/** What only an editor can give its daemon. */
type EditorParts = Pick<DaemonOptions, 'secrets' | 'devServer' | 'warn'>;

interface Running {
  client: Client;
  dispose(): Promise<void>;
}

/** A client whose daemon starts when it is first asked something. A start that fails is tried again the next time. */
export class LazyDaemon implements Client {
  private readonly parts: EditorParts;
  private readonly watchers = new Set<(change: Change) => void>();
  private readonly startHooks: ((client: Client) => unknown)[] = [];
  private running?: Promise<Running>;
  private disposed = false;

  constructor(parts: EditorParts) {
    this.parts = parts;
  }

  readonly act: Client['act'] = async (name, params, actionId) => (await this.client()).act(name, params, actionId);
  readonly query: Client['query'] = async (name, params) => (await this.client()).query(name, params);
  readonly readBlob: Client['readBlob'] = async (hash) => (await this.client()).readBlob(hash);

  readonly subscribe: Client['subscribe'] = (sessionId, afterSeq, onEvents) => {
    let wanted = true;
    let subscription: Subscription | undefined;
    this.client()
      .then((client) => {
        if (wanted) subscription = client.subscribe(sessionId, afterSeq, onEvents);
      })
      // A subscription has no way to fail; the next action or query reports the cause.
      .catch(() => {});
    return {
      dispose() {
        wanted = false;
        subscription?.dispose();
      },
    };
  };

  /** Watching does not start the daemon, since nothing changes until something else has. */
  watch(onChange: (change: Change) => void): Subscription {
    this.watchers.add(onChange);
    return { dispose: () => this.watchers.delete(onChange) };
  }

  /** `hook` is awaited before the first action or query gets through, so it must use the client that it is given. */
  onStart(hook: (client: Client) => unknown): void {
    this.startHooks.push(hook);
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    this.watchers.clear();
    const running = await this.running?.catch(() => undefined);
    await running?.dispose();
  }

  private async client(): Promise<Client> {
    if (this.disposed) throw new UserError('unavailable', 'Agent X-ray is shutting down.');
    this.running ??= this.start().catch((error: unknown) => {
      this.running = undefined;
      throw error;
    });
    return (await this.running).client;
  }

  private async start(): Promise<Running> {
    if (!process.getBuiltinModule?.('node:sqlite')) {
      throw new UserError(
        'unavailable',
        `This editor's Node (${process.version}) has no node:sqlite, which Agent X-ray keeps its sessions in. Update the editor.`,
      );
    }
    const { startDaemon } = await import('../../runtime/daemon/daemon.ts');
    const daemon = await startDaemon({
      home: kernelHome(process.env),
      env: process.env,
      // Looked up on each call, because the editor replaces it to apply proxy settings.
      fetch: (input, init) => fetch(input, init),
      name: 'editor',
      ...this.parts,
    });
    const client = daemon.client('editor');
    client.watch((change) => {
      for (const watcher of this.watchers) watcher(change);
    });
    for (const hook of this.startHooks) await hook(client);
    return { client, dispose: () => daemon.dispose() };
  }
}
