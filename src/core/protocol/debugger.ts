/** What the debug adapter takes and tells beyond the Debug Adapter Protocol. See docs/reference/debugger.md. */
import type { Side } from '../log/events.ts';

export const DEBUG_TYPE = 'agent-xray';

export interface LaunchArguments {
  /** The program and its arguments. */
  command: string[];
  cwd?: string | undefined;
  /** Over the environment that the program would have had. A null unsets. */
  env?: Record<string, string | null> | undefined;
  upstreams?: Record<string, string> | undefined;
  transparent?: boolean | undefined;
  /** With `transparent`, more hosts to read. */
  hosts?: string[] | undefined;
  /** With `auto`, only where no breakpoint is set that the adapter can read. */
  stopOnEntry?: boolean | 'auto' | undefined;
  /** Marks the run as that of a scripted model, for which nobody paid. */
  scripted?: boolean | undefined;
  /** A stored session's id or a file, which answers the calls before `call`. The run stops there. */
  restartFrom?: { session: string; call: number } | undefined;
}

/** The adapter's own events. Each is sent once the store holds what it speaks of. */
export interface DebugEvents {
  /** A run has begun. A restart begins another within the same debug session. */
  'agentXray.run': { sessionId: string; restartOf?: { session: string; call: number } };
  /** It follows `stopped`. `seq` is the event that began the call. */
  'agentXray.paused': { sessionId: string; call: number; seq: number; side: Side };
  /** A request's or an answer's document was saved. Without a `problem`, its edit was taken. */
  'agentXray.document': { path: string; problem?: string };
}

/** The adapter's own requests. */
export interface DebugRequests {
  /** Keeps the edits of the thread's paused request for the rest of the run. It fails where there are none. */
  'agentXray.keepEdits': { threadId: number };
  /** Opens the way to an answer by hand: gives the path of the answer's document, also for a request that is not sent. */
  'agentXray.answerDocument': { threadId: number };
}

/** The adapter's reminder at a restart. */
export const TOOLS_RUN_AGAIN =
  'Your agent’s tools do run again. The earlier calls are answered from the log, at no cost.';
