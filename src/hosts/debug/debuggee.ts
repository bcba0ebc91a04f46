/** The program of one debug session, through all of its restarts, and what the client is told of it. */
import type { DebugProtocol } from '@vscode/debugprotocol';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { type DebugEvents, type LaunchArguments, TOOLS_RUN_AGAIN } from '../../core/protocol/debugger.ts';
import type { Breakpoint, Pause } from '../../runtime/debug/debugger.ts';
import { KeptEdits } from '../../runtime/debug/kept-edits.ts';
import type { Place } from '../../runtime/debug/program.ts';
import { Restart } from '../../runtime/debug/restart.ts';
import { type Launch, Run } from '../../runtime/debug/run.ts';
import { isFilter } from './breakpoints.ts';
import { PausedCall } from './paused-call.ts';
import { Threads } from './threads.ts';

type Events = DebugEvents & {
  stopped: DebugProtocol.StoppedEvent['body'];
  continued: DebugProtocol.ContinuedEvent['body'];
  invalidated: DebugProtocol.InvalidatedEvent['body'];
  exited: DebugProtocol.ExitedEvent['body'];
  terminated: undefined;
};

export interface Client {
  home: string;
  breakpoints(): Breakpoint[] | undefined;
  configured: Promise<void>;
  place(launch: Launch, signal: AbortSignal): Promise<Place>;
  emit<Name extends keyof Events>(name: Name, body: Events[Name]): void;
  /** An editor shows what is `important` as a notification. */
  say(message: string, category?: 'important'): void;
}

interface Start extends Pick<LaunchArguments, 'stopOnEntry'> {
  restart?: Restart;
  kept?: KeptEdits;
}

interface Current {
  run: Run;
  threads: Threads;
  left: AbortController;
  exited?: Promise<number>;
}

export class Debuggee {
  readonly #client: Client;
  readonly #launch: Launch;
  readonly #said = new Set<string>();
  #current: Current | undefined;
  #stopped: Promise<void> | undefined;

  constructor(client: Client, launch: Launch) {
    this.#client = client;
    this.#launch = launch;
  }

  get threads(): Threads {
    return this.#running.threads;
  }

  get #running(): Current {
    if (!this.#current) throw new UserError('unavailable', 'The program is not running.');
    return this.#current;
  }

  async start({ stopOnEntry, restart, kept }: Start) {
    if (this.#stopped) return;
    const client = this.#client;
    const restartOf = restart && { session: restart.earlier.session, call: restart.call };
    const run: Run = new Run(this.#launch, {
      home: client.home,
      configured: client.configured,
      breakpoints: () => client.breakpoints(),
      restart,
      kept: kept ?? (restart && KeptEdits.inLog(restart.index, restart.call)),
      warn: (message) => this.#sayOnce(message),
      onPause: (pause) => this.#hold(current, pause),
      onHangUp: (message) => current.left.signal.aborted || this.#sayOnce(message),
      onStored: (sessionId) => client.emit('agentXray.run', { sessionId, restartOf }),
    });
    const current: Current = { run, threads: new Threads(() => run.debugger.index()), left: new AbortController() };
    this.#current = current;
    if (stopOnEntry === true && !restart) run.debugger.stopAtNextRequest('entry');
    if (stopOnEntry === 'auto' && !restart)
      void client.configured.then(() => client.breakpoints()?.length === 0 && run.debugger.stopAtNextRequest('entry'));
    if (restart) this.#sayOnce(TOOLS_RUN_AGAIN, 'important');
    current.exited = (await run.start(client.place(this.#launch, current.left.signal))).exited;
    void current.exited.then(() => (current.left.signal.aborted ? undefined : this.stop()));
  }

  /** Gives what does the restart, once the client has had its response. A failure in that ends the session. */
  restart(call: number): () => Promise<void> {
    const current = this.#running;
    const { run, threads, left } = current;
    if (left.signal.aborted) throw new UserError('busy', 'The program is already ending.');
    threads.frame(call);
    left.abort();
    return async () => {
      this.#client.emit('continued', { threadId: 1, allThreadsContinued: true });
      try {
        await this.#end(current);
        const restart = new Restart({ session: run.sessionId, log: run.log }, call);
        await this.start({ restart, kept: run.debugger.kept.before(call) });
      } catch (error) {
        if (!this.#stopped) this.#client.say(`The program was not restarted. ${messageOf(error)}`, 'important');
        await this.stop();
      }
    };
  }

  pause(): void {
    this.#running.run.debugger.stopAtNextRequest('pause');
  }

  /** Throws where a document's edit is not valid. Gives what lets the call go, once the client has had its response. */
  resume(threadId: number, until?: 'next' | 'request'): () => void {
    const current = this.#running;
    const { threads } = current;
    const paused = threads.shownIn(threadId);
    paused?.takeSaved();
    return () => {
      if (!paused) return;
      threads.remove(paused);
      paused.pause.resume(until);
      const next = threads.shownIn(threadId);
      if (next) this.#announce(current, next);
    };
  }

  /** Ends the program and its children, and resolves once the session is stored. */
  stop(): Promise<void> {
    return (this.#stopped ??= this.#stop());
  }

  async #stop(): Promise<void> {
    const current = this.#current;
    if (current) await this.#end(current).catch((error: unknown) => this.#client.say(messageOf(error)));
    if (current?.exited) this.#client.emit('exited', { exitCode: await current.exited });
    this.#client.emit('terminated', undefined);
  }

  async #end({ run, threads, left }: Current): Promise<void> {
    left.abort();
    for (const paused of threads.paused.slice()) threads.remove(paused);
    // A stop during a restart ends the same run, which is summed up once.
    for (const line of (await run.end()).splice(0)) this.#client.say(line);
  }

  #hold(current: Current, pause: Pause): void {
    const { threads, left } = current;
    if (left.signal.aborted) return;
    const paused = new PausedCall(pause, (path, problem) => {
      this.#client.emit('agentXray.document', { path, problem });
      if (problem) this.#client.say(`The edit was not taken. ${problem}`);
      else this.#client.emit('invalidated', { areas: ['variables'] });
    });
    threads.add(paused);
    if (threads.shownIn(threads.idOf(paused)) === paused) this.#announce(current, paused);
  }

  #announce({ run, threads }: Current, paused: PausedCall): void {
    const { cause, reason, breakpoints = [], draft } = paused.pause;
    const byBreakpoint = breakpoints.every(isFilter) ? 'exception' : 'function breakpoint';
    const place = reason.startsWith('Call ') ? '' : ` at the ${draft.side} of call ${draft.call.number}`;
    this.#client.say(`Paused${place}. ${reason.replace(/\.?$/, '.')}`);
    this.#client.emit('stopped', {
      reason: cause === 'breakpoint' ? byBreakpoint : cause,
      description: reason,
      text: reason,
      threadId: threads.idOf(paused),
      allThreadsStopped: false,
      ...(breakpoints.length > 0 && { hitBreakpointIds: breakpoints.map(({ id }) => id) }),
    });
    const { call, side } = draft;
    const where = { sessionId: run.sessionId, call: call.number, seq: call.seq, side };
    void run.stored().then(() => threads.paused.includes(paused) && this.#client.emit('agentXray.paused', where));
  }

  #sayOnce(message: string, category?: 'important'): void {
    if (!this.#said.has(message)) this.#client.say(message, category);
    this.#said.add(message);
  }
}
