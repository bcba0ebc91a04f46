/** Each entry adds its commands to the program. What a command needs is imported when it runs, so that help is quick. */
import { registerCapture } from './capture.ts';
import { registerChat } from './chat.ts';
import { registerCheck } from './check.ts';
import { registerDoctor } from './doctor.ts';
import { registerInspect } from './inspect.ts';
import { registerConnections, registerPlugins } from './kernel.ts';
import { registerListen } from './listen.ts';
import { registerOtherHosts } from './other-hosts.ts';
import { registerQuestions } from './questions.ts';
import { registerReplay } from './replay.ts';
import { registerRun } from './run.ts';
import { registerServe } from './serve.ts';
import { registerSessions } from './sessions.ts';
import { registerSpend } from './spend.ts';

export const commands = [
  registerRun,
  registerChat,
  registerInspect,
  registerQuestions,
  registerCheck,
  registerSpend,
  registerCapture,
  registerListen,
  registerReplay,
  registerSessions,
  registerServe,
  registerOtherHosts,
  registerConnections,
  registerPlugins,
  registerDoctor,
];
