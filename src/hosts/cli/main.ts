import { Command, CommanderError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { commands } from './commands.ts';
import { tell, terminalLine } from './terminal-text.ts';

const BAD_USAGE = 2;

const program = new Command('agent-xray')
  .description('Run an agent, or watch your own, and take its requests apart.')
  .version(manifest.version)
  .enablePositionalOptions()
  .configureOutput({
    outputError: (text, write) => write(`agent-xray: ${terminalLine(text.replace(/^error: /, '').trim())}\n`),
  })
  .exitOverride();
for (const register of commands) register(program);

// A reader such as `head` may leave before we have finished.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  tell(`Cannot write the output. ${error.message}`);
  process.exit(1);
});

export const finished = program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE;
    return;
  }
  tell(messageOf(error));
  process.exitCode = error instanceof UserError ? BAD_USAGE : 1;
});
