/** The sessions that `listen` writes to. Nothing says when a program ends, so a run is over once it has been quiet. */
import { randomUUID } from 'node:crypto';
import type { LogEvent, LogWriter } from '../../core/log/events.ts';
import { MemoryLog } from '../../core/log/memory-log.ts';
import { closeStoreThread, StoreMirror, storeThread } from '../capture/store-mirror.ts';
import type { Thread } from '../thread.ts';

export interface RunLimits {
  quietMs: number;
  /** A server that is never quiet goes on in a new session, so that each stays quick to open. */
  callsEach: number;
  /** Past this many, the one that has been quiet for longest ends early. */
  open: number;
  /** With more events than this waiting for the store, it is behind. */
  backlog: number;
}

const LIMITS: RunLimits = { quietMs: 5 * 60_000, callsEach: 3000, open: 100, backlog: 30_000 };

export interface RunsOptions {
  home: string;
  warn: (message: string) => void;
  onStart: (session: { id: string; title: string }) => void;
  limits?: Partial<RunLimits>;
}

interface Run {
  key: string;
  log: MemoryLog;
  mirror: StoreMirror;
  calls: number;
  openCalls: number;
  quiet: NodeJS.Timeout;
}

export class Runs {
  readonly #options: RunsOptions;
  readonly #limits: RunLimits;
  readonly #thread: Thread;
  /** Those that take new calls, the most recently used last. */
  readonly #current = new Map<string, Run>();
  readonly #unfinished = new Set<Run>();
  readonly #finishing = new Map<Run, Promise<void>>();
  /** Oldest first, each with the last event that every log held then. */
  readonly #waiting: { lasts: [MemoryLog, LogEvent | undefined][]; work: () => void }[] = [];
  #isAllStored = true;

  constructor(options: RunsOptions) {
    this.#options = options;
    this.#limits = { ...LIMITS, ...options.limits };
    this.#thread = storeThread(options);
  }

  get isBehind(): boolean {
    return this.#logs().reduce((sum, log) => sum + log.events.length, 0) > this.#limits.backlog;
  }

  /** Calls `work` once all that has been written is in the store, which may be never. */
  whenStored(work: () => void): void {
    this.#waiting.push({ lasts: this.#logs().map((log) => [log, log.events.at(-1)]), work });
    this.#callWaiting();
  }

  /** Gives the log for one call of the program that `key` stands for. Its session stays open until `end`. */
  beginCall(key: string, title: string, at = Date.now()): { log: LogWriter; end(this: void): void } {
    const run = this.#current.get(key) ?? this.#start(key, title, at);
    run.calls += 1;
    run.openCalls += 1;
    this.#current.delete(key);
    if (run.calls < this.#limits.callsEach) this.#current.set(key, run);
    const [oldest] = this.#current.values();
    if (oldest && this.#current.size > this.#limits.open) this.#retire(oldest);
    return {
      log: run.log,
      end: () => {
        run.openCalls -= 1;
        if (this.#current.get(key) === run) run.quiet.refresh();
        else this.#retire(run);
      },
    };
  }

  /** Resolves to whether all was stored. */
  async dispose(): Promise<boolean> {
    for (const run of this.#unfinished) this.#finish(run);
    await Promise.all(this.#finishing.values());
    await closeStoreThread(this.#thread);
    return this.#isAllStored;
  }

  #logs(): MemoryLog[] {
    return [...this.#unfinished, ...this.#finishing.keys()].map(({ log }) => log);
  }

  #callWaiting(): void {
    const isStored = ([log, last]: [MemoryLog, LogEvent | undefined]) => !last || !log.events.includes(last);
    while (this.#waiting[0]?.lasts.every(isStored)) this.#waiting.shift()?.work();
  }

  #start(key: string, title: string, at: number): Run {
    const { home, warn, onStart } = this.#options;
    const log = new MemoryLog(title);
    log.append({ kind: 'session.created', at, source: 'capture', origin: title });
    const sessionId = randomUUID();
    const onReceipt = (failure?: string) => {
      if (failure) warn(`Calls cannot be stored just now. They are kept in memory and tried again. ${failure}`);
      else this.#callWaiting();
    };
    const mirror = new StoreMirror(log, { home, warn, sessionId, drains: true, thread: this.#thread, onReceipt });
    const quiet = setTimeout(() => run.openCalls === 0 && this.#retire(run), this.#limits.quietMs);
    const run: Run = { key, log, mirror, calls: 0, openCalls: 0, quiet };
    this.#unfinished.add(run);
    onStart({ id: sessionId, title });
    return run;
  }

  #retire(run: Run): void {
    if (this.#current.get(run.key) === run) this.#current.delete(run.key);
    if (run.openCalls === 0) this.#finish(run);
  }

  #finish(run: Run): void {
    if (!this.#unfinished.delete(run)) return;
    clearTimeout(run.quiet);
    const finishing = run.mirror.finish().then(({ failure }) => {
      this.#finishing.delete(run);
      if (failure === undefined) return;
      this.#isAllStored = false;
      // These would wait for ever, and hold up all that come later.
      this.#waiting.splice(0, this.#waiting.findLastIndex(({ lasts }) => lasts.some(([log]) => log === run.log)) + 1);
      this.#options.warn(`The session "${run.log.title}" was not fully stored. ${failure}`);
    });
    this.#finishing.set(run, finishing);
  }
}
