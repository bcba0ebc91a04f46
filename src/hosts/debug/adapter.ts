/** Answers the requests of the Debug Adapter Protocol. */
import { DebugSession, Event, Response } from '@vscode/debugadapter';
import type { DebugProtocol as Dap } from '@vscode/debugprotocol';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { DebugRequests } from '../../core/protocol/debugger.ts';
import { plainText } from '../../core/text/plain-text.ts';
import { type Place, withoutTerminal } from '../../runtime/debug/program.ts';
import { Restart } from '../../runtime/debug/restart.ts';
import type { Launch } from '../../runtime/debug/run.ts';
import { inTerminal } from '../../runtime/debug/terminal.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { Breakpoints, FILTERS } from './breakpoints.ts';
import { Debuggee } from './debuggee.ts';
import { readEarlierRun, readLaunch } from './launch.ts';
import type { PausedCall } from './paused-call.ts';

const TERMINAL_REPLY_MS = 60_000;
const NO_LINES = 'This debugger stops at model calls. Add a function breakpoint, such as: call 2';

const CAPABILITIES: Dap.Capabilities = {
  supportsConfigurationDoneRequest: true,
  supportsFunctionBreakpoints: true,
  supportsSetVariable: true,
  supportsRestartFrame: true,
  supportsTerminateRequest: true,
  supportsDelayedStackTraceLoading: true,
  supportsSingleThreadExecutionRequests: true,
  exceptionBreakpointFilters: FILTERS.map((filter) => ({ ...filter, default: false })),
};

/** Gives the response's body. What it hands to `then` is done once that has been sent, as events must follow it. */
type Handler = (args: never, then: (step: () => unknown) => void) => unknown;

export class Adapter extends DebugSession {
  readonly #env: NodeJS.ProcessEnv;
  readonly #breakpoints = new Breakpoints();
  readonly #configured = Promise.withResolvers<void>();
  #isConfigured = false;
  #client: Partial<Dap.InitializeRequestArguments> = {};
  #launched: Debuggee | undefined;

  constructor(env: NodeJS.ProcessEnv) {
    super();
    this.#env = env;
  }

  readonly #handlers: Record<string, Handler> = {
    initialize: (args: Dap.InitializeRequestArguments, then) => {
      this.#client = args;
      then(() => this.sendEvent(new Event('initialized')));
      return CAPABILITIES;
    },
    launch: (args: unknown, then) => this.#launch(args, then),
    configurationDone: (_, then) => {
      this.#isConfigured = true;
      then(() => this.#configured.resolve());
    },
    setFunctionBreakpoints: (args: Dap.SetFunctionBreakpointsArguments) => ({
      breakpoints: this.#breakpoints.setFunctions(args.breakpoints ?? []),
    }),
    setExceptionBreakpoints: (args: Dap.SetExceptionBreakpointsArguments) => ({
      breakpoints: this.#breakpoints.setFilters(args.filters ?? []),
    }),
    setBreakpoints: ({ breakpoints = [] }: Dap.SetBreakpointsArguments) => ({
      breakpoints: breakpoints.map(() => ({ verified: false, reason: 'failed', message: NO_LINES })),
    }),

    threads: () => ({ threads: this.#launched?.threads.list() ?? [] }),
    stackTrace: (args: Dap.StackTraceArguments) =>
      this.#debuggee.threads.stack(args, this.#client.linesStartAt1 === false ? 0 : 1),
    source: (args: Dap.SourceArguments) => this.#debuggee.threads.source(args),
    scopes: ({ frameId }: Dap.ScopesArguments) => ({ scopes: this.#debuggee.threads.scopes(frameId) }),
    variables: (args: Dap.VariablesArguments) => ({
      variables: this.#debuggee.threads.variables(args.variablesReference),
    }),
    setVariable: (args: Dap.SetVariableArguments, then) => {
      const { value, variablesReference } = this.#debuggee.threads.set(args);
      then(() => this.#emit('invalidated', { areas: ['variables'] }));
      return { value, variablesReference };
    },
    evaluate: () => {
      throw new UserError('invalid', 'This debugger has no expressions. Set a variable, or edit the call’s document.');
    },

    continue: ({ threadId }: Dap.ContinueArguments, then) => {
      then(this.#debuggee.resume(threadId));
      return { allThreadsContinued: false };
    },
    next: ({ threadId }: Dap.NextArguments, then) => then(this.#debuggee.resume(threadId, 'next')),
    stepIn: ({ threadId }: Dap.StepInArguments, then) => then(this.#debuggee.resume(threadId, 'next')),
    stepOut: ({ threadId }: Dap.StepOutArguments, then) => then(this.#debuggee.resume(threadId, 'request')),
    pause: () => this.#debuggee.pause(),
    restartFrame: ({ frameId }: Dap.RestartFrameArguments, then) => then(this.#debuggee.restart(frameId)),
    terminate: (_, then) => then(() => (this.#launched ? this.#launched.stop() : this.#emit('terminated'))),
    disconnect: async (_, then) => {
      await this.#launched?.stop();
      then(() => this.shutdown());
    },

    'agentXray.keepEdits': ({ threadId }: DebugRequests['agentXray.keepEdits'], then) => {
      const paused = this.#pausedIn(threadId);
      paused.takeSaved();
      const { draft } = paused;
      if (draft.lock) throw new UserError('invalid', draft.lock);
      if (!draft.isChanged) throw new UserError('invalid', 'Change the request first. It has no edit to keep.');
      draft.isKept = true;
      then(() => this.#emit('invalidated', { areas: ['variables'] }));
    },
    'agentXray.answerDocument': ({ threadId }: DebugRequests['agentXray.answerDocument']) => ({
      path: this.#pausedIn(threadId).document('answer'),
    }),
  };

  override shutdown(): void {
    // What was written to the client has left by the time that an empty write is done.
    void Promise.resolve(this.#launched?.stop()).finally(() => process.stdout.write('', () => process.exit()));
  }

  protected override dispatchRequest(request: Dap.Request): void {
    const response: Dap.Response = new Response(request);
    const steps: (() => unknown)[] = [];
    const respond = (body: unknown) => {
      this.sendResponse(Object.assign(response, { body }));
      for (const step of steps) void step();
    };
    const fail = (error: unknown) => {
      this.sendErrorResponse(response, { id: 1, format: plainText(messageOf(error)), showUser: true });
      if (request.command === 'launch') for (const step of steps) void step();
    };
    try {
      const { command } = request;
      const handle = Object.hasOwn(this.#handlers, command) ? this.#handlers[command] : undefined;
      if (!handle) throw new UserError('invalid', `This debugger does not take the request "${command}".`);
      // Only what has to wait does, so that two requests in one read are done in order.
      const body = handle((request.arguments ?? {}) as never, (step) => steps.push(step));
      if (body instanceof Promise) body.then(respond, fail);
      else respond(body);
    } catch (error) {
      fail(error);
    }
  }

  get #debuggee(): Debuggee {
    if (!this.#launched) throw new UserError('unavailable', 'No program has been launched.');
    return this.#launched;
  }

  #pausedIn(threadId: number): PausedCall {
    const { threads } = this.#debuggee;
    const paused = threads.shownIn(threadId) ?? threads.paused[0];
    if (!paused) throw new UserError('unavailable', 'No call is paused.');
    return paused;
  }

  /** The program starts at once, and its first call waits until the client has set its breakpoints. */
  async #launch(args: unknown, then: (step: () => unknown) => void): Promise<void> {
    if (this.#launched) throw new UserError('conflict', 'A program has already been launched.');
    const { launch, stopOnEntry, restartFrom, noDebug } = readLaunch(args);
    const home = kernelHome(this.#env);
    const restart =
      restartFrom && new Restart(await readEarlierRun(restartFrom.session, launch.cwd, home), restartFrom.call);
    const debuggee = new Debuggee(
      {
        home,
        configured: noDebug ? Promise.resolve() : this.#configured.promise,
        breakpoints: () => (noDebug ? [] : this.#isConfigured ? this.#breakpoints.all : undefined),
        place: (what, signal) => this.#place(what, signal),
        emit: (name, body) => this.#emit(name, body),
        say: (message, category) =>
          this.#emit('output', { category: category ?? 'console', output: `${plainText(message)}\n` }),
      },
      launch,
    );
    this.#launched = debuggee;
    await debuggee.start({ stopOnEntry: !noDebug && stopOnEntry, restart }).catch((error: unknown) => {
      then(() => debuggee.stop());
      throw error;
    });
  }

  async #place({ cwd }: Launch, signal: AbortSignal): Promise<Place> {
    if (!this.#client.supportsRunInTerminalRequest)
      return withoutTerminal(this.#env, (category, output) => this.#emit('output', { category, output }));
    // On a desktop, the editor's Node is the editor itself.
    const env = process.versions.electron ? { ELECTRON_RUN_AS_NODE: '1' } : undefined;
    const run = (args: string[]) =>
      new Promise<void>((resolve, reject) => {
        this.runInTerminalRequest({ kind: 'integrated', title: 'Agent', cwd, args, env }, TERMINAL_REPLY_MS, (reply) =>
          reply.success
            ? resolve()
            : reject(new UserError('unavailable', `The editor gave no terminal: ${reply.message}`)),
        );
      });
    return inTerminal(run, signal);
  }

  #emit(name: string, body?: object): void {
    if (name !== 'invalidated' || this.#client.supportsInvalidatedEvent) this.sendEvent(new Event(name, body));
  }
}
