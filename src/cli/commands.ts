/** Each entry adds its commands to the program. What a command needs is imported when it runs, so that help is quick. */
import { registerCapture } from './capture.ts';
import { registerChat } from './chat.ts';
import { registerDoctor } from './doctor.ts';
import { registerInspect } from './inspect.ts';
import { registerConnections } from './kernel.ts';
import { registerPlugins } from './kernel.ts';
import { registerReplay } from './replay.ts';
import { registerRun } from './run.ts';
import { registerServe } from './serve.ts';
import { registerSessions } from './sessions.ts';

export const commands = [
  registerCapture,
  registerReplay,
  registerInspect,
  registerSessions,
  registerServe,
  registerRun,
  registerChat,
  registerConnections,
  registerPlugins,
  registerDoctor,
];
