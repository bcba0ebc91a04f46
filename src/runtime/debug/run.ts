/** One run of a program under the debugger, from its proxy to its stored session. A restart is another run. */
import { randomUUID } from 'node:crypto';
import { MemoryLog } from '../../core/log/memory-log.ts';
import { type PriceOverrides, priceOverridesSchema } from '../../core/log/price-overrides.ts';
import { plural } from '../../core/text/format.ts';
import { recordCapture } from '../capture/recorder.ts';
import { StoreMirror } from '../capture/store-mirror.ts';
import { sumUpLive } from '../capture/summary.ts';
import { titleOf } from '../capture/title.ts';
import { storedPrices } from '../kernel/stored-prices.ts';
import { type CaptureProxy, openCaptureProxy, type ProxyFlags } from '../launch/proxy.ts';
import { openStoreToRead } from '../store/open-store.ts';
import { Debugger, type DebuggerParts } from './debugger.ts';
import type { Place, Program } from './program.ts';

const FOR_FLAGS = 'A launch configuration has "transparent" and "hosts" in place of --transparent and --host.';

export interface Launch extends ProxyFlags {
  command: string[];
  cwd: string;
  /** Over the environment of its place. A null unsets. */
  env: Record<string, string | null>;
  scripted?: boolean | undefined;
}

export interface RunParts extends Omit<DebuggerParts, 'log' | 'prices'> {
  home: string;
  /** The store has the session, which is from its first request on. */
  onStored(sessionId: string): void;
}

export class Run {
  readonly sessionId = randomUUID();
  readonly log: MemoryLog;
  readonly debugger: Debugger;
  readonly #launch: Launch;
  readonly #parts: RunParts;
  readonly #mirror: StoreMirror;
  #place: Place | undefined;
  #proxy: CaptureProxy | undefined;
  #program: Program | undefined;
  #hasExited = false;
  #starting: Promise<unknown> | undefined;
  #ended: Promise<string[]> | undefined;

  constructor(launch: Launch, parts: RunParts) {
    const { home, restart, warn } = parts;
    const title = titleOf(launch.command, launch.cwd) + (restart ? `, from call ${restart.call}` : '');
    this.#launch = launch;
    this.#parts = parts;
    this.log = new MemoryLog(title);
    const marks = launch.scripted ? { scripted: true } : {};
    this.log.append({ kind: 'session.created', at: Date.now(), source: 'capture', origin: title, ...marks });
    this.debugger = new Debugger({ ...parts, log: this.log, prices: () => pricesIn(home) });
    let isStored = false;
    const onReceipt = (failure?: string) => {
      if (failure !== undefined) warn(`The run cannot be stored. ${failure}`);
      else if (!isStored) parts.onStored(this.sessionId);
      isStored ||= failure === undefined;
    };
    this.#mirror = new StoreMirror(this.log, { home, warn, sessionId: this.sessionId, onReceipt });
  }

  /** Resolves once the program runs. The run must be ended also where this fails. */
  start(place: Promise<Place>): Promise<Program> {
    return (this.#starting = this.#start(place));
  }

  stored(): Promise<void> {
    return this.#mirror.flush();
  }

  /** Ends the program and its children, and leaves a whole session. Gives the lines that sum it up. */
  end(): Promise<string[]> {
    return (this.#ended ??= this.#end());
  }

  async #start(place: Promise<Place>): Promise<Program> {
    const { log } = this;
    const { command, cwd } = this.#launch;
    this.#place = await place;
    // It makes the editor's own executable act as Node, and would do the same to a program built on Electron.
    const wanted: Record<string, unknown> = { ...this.#place.env, ELECTRON_RUN_AS_NODE: null, ...this.#launch.env };
    const isSet = (entry: [string, unknown]): entry is [string, string] => typeof entry[1] === 'string';
    const env = Object.fromEntries(Object.entries(wanted).filter(isSet));
    this.#proxy = await openCaptureProxy({ command, cwd, env }, this.#launch, {
      observe: recordCapture(log, () => {}),
      interceptor: this.debugger,
      warn: this.#parts.warn,
      onGap: (message) => log.append({ kind: 'gap', at: Date.now(), message }),
    });
    this.#program = await this.#place.start({ command, cwd, env: { ...env, ...this.#proxy.env } });
    void this.#program.exited.then(() => (this.#hasExited = true));
    return this.#program;
  }

  async #end(): Promise<string[]> {
    await Promise.allSettled([this.#starting]);
    const endedByItself = this.#hasExited;
    await this.#program?.stop();
    this.#place?.dispose();
    await this.debugger.dispose();
    await this.#proxy?.dispose();
    const { sessionId, prices } = await this.#mirror.finish();
    const { restart } = this.#parts;
    const advice = endedByItself ? [...(this.#proxy?.advice() ?? []), FOR_FLAGS] : [];
    const { lines, replayed, unsent } = await sumUpLive(this.log, { prices }, advice);
    return [
      endedByItself && restart?.hasArrived === false && `The program ended before it came to call ${restart.call}.`,
      ...lines,
      replayed > 0 && `Answered from the log, at no cost: ${plural(replayed, 'request')}.`,
      unsent > 0 && `Never sent, at no cost: ${plural(unsent, 'request')}.`,
      sessionId && `Stored as the session ${sessionId}.`,
    ].filter((line) => typeof line === 'string');
  }
}

function pricesIn(home: string): PriceOverrides {
  const store = openStoreToRead(home);
  try {
    return (store && priceOverridesSchema.safeParse(storedPrices(store)).data) ?? {};
  } finally {
    store?.dispose();
  }
}
