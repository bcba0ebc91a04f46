import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { MessageConnection } from 'vscode-jsonrpc';
import { messageOf, UserError } from '../core/log/user-error.ts';
import { ask } from '../core/protocol/rpc.ts';
import { installDir } from './install-dir.ts';
import { threadConnection } from './thread-connection.ts';

/** A worker that outgrows this ends by itself, rather than taking the editor's host with it. */
const HEAP_LIMIT_MB = 3072;

/** A worker thread that starts when it is first needed, and again after it has died. */
export class Background {
  private readonly home: string;
  private thread?: { worker: Worker; connection: MessageConnection; fault?: unknown };
  private disposed = false;

  constructor(home: string) {
    this.home = home;
  }

  async ask<Result>(
    method: 'query' | 'import' | 'export' | 'otlp.send' | 'otlp.hurry',
    params: object,
  ): Promise<Result> {
    if (this.disposed) throw new UserError('unavailable', 'The daemon has stopped.');
    const thread = (this.thread ??= this.start());
    try {
      return await ask<Result>(thread.connection, method, params);
    } catch (error) {
      if (thread.fault === undefined) throw error;
      throw new Error(`The X-ray's worker stopped: ${messageOf(thread.fault)}`, { cause: error });
    }
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await this.thread?.worker.terminate();
  }

  private start() {
    const fromSource = import.meta.filename.endsWith('.ts');
    const file = fromSource
      ? join(import.meta.dirname, 'daemon', 'worker.ts')
      : join(installDir(), 'dist', 'worker.cjs');
    const worker = new Worker(file, {
      workerData: { home: this.home },
      resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB },
    });
    const thread: NonNullable<Background['thread']> = { worker, connection: threadConnection(worker) };
    worker.on('error', (error) => (thread.fault = error));
    worker.on('exit', () => {
      this.thread = undefined;
      thread.connection.dispose();
    });
    thread.connection.listen();
    return thread;
  }
}
