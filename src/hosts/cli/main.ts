import { Command, CommanderError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { commands } from './commands.ts';
import { tell, terminalLine } from './terminal-text.ts';

const BAD_USAGE = 2;
const LONG_RUN_MS = 200;

// With memory to spare, V8 lets garbage grow to several times what is alive. It also takes what our caches hold briefly
// to be long-lived, and puts it where it is seldom collected. The flags are set only once a command has run for a
// while, because code that was cached under other flags has to be compiled again. run-cached.mjs sets them back.
setTimeout(() => {
  process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=20 --no-allocation-site-pretenuring');
}, LONG_RUN_MS).unref();

const program = new Command('agent-xray')
  .description('Run an agent, or watch your own, and take its requests apart.')
  .version(manifest.version)
  .enablePositionalOptions()
  .configureOutput({
    outputError: (text, write) => write(`agent-xray: ${terminalLine(text.replace(/^error: /, '').trim())}\n`),
  })
  .exitOverride((error) => {
    if (error.code !== 'commander.executeSubCommandAsync') throw error;
    process.exitCode = error.exitCode;
  });
for (const register of commands) register(program);

// A reader such as `head` may leave before we have finished.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  tell(`Cannot write the output. ${error.message}`);
  process.exit(1);
});
// With nobody left to hear our messages, a capture must still be saved.
process.stderr.on('error', () => {});
// A file that passes its size limit is a failed write, but a library that cleans up on signals would end us for it.
process.on('SIGXFSZ', () => {});

export const finished = program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE;
    return;
  }
  tell(messageOf(error));
  process.exitCode = error instanceof UserError ? BAD_USAGE : 1;
});
