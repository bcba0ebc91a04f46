import type { DevServer, DevServerOptions } from '../../../runtime/langgraph/dev-server.ts';

/** The dev servers that this window runs, one to a folder. */
export class DevServers {
  private readonly running = new Map<string, DevServer>();
  private readonly starting = new Map<string, Promise<DevServer>>();
  private readonly closing = new AbortController();

  get folders(): string[] {
    return [...this.running.keys()];
  }

  get(folder: string): DevServer | undefined {
    return this.running.get(folder);
  }

  /** Asking again while it starts or runs gives the same one. */
  async start(options: DevServerOptions): Promise<DevServer> {
    const { folder } = options;
    const known = this.running.get(folder) ?? this.starting.get(folder);
    if (known) return known;
    const starting = this.launch(options).finally(() => this.starting.delete(folder));
    this.starting.set(folder, starting);
    return starting;
  }

  async stop(folder: string): Promise<void> {
    const server = this.running.get(folder);
    this.running.delete(folder);
    await server?.dispose();
  }

  async dispose(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled(this.starting.values());
    await Promise.all(this.folders.map((folder) => this.stop(folder)));
  }

  private async launch(options: DevServerOptions): Promise<DevServer> {
    const { startDevServer } = await import('../../../runtime/langgraph/dev-server.ts');
    const signal = AbortSignal.any([this.closing.signal, ...(options.signal ? [options.signal] : [])]);
    const server = await startDevServer({ ...options, signal });
    this.running.set(options.folder, server);
    return server;
  }
}
