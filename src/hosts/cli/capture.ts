import { type Command, InvalidArgumentError } from 'commander';
import { PROVIDERS } from '../../sources/proxy/providers.ts';
import type { CaptureOptions } from './capture-run.ts';

export function registerCapture(program: Command): void {
  program
    .command('capture')
    .description('run a program behind the capture proxy, and record its model calls')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the program and its arguments')
    .option(
      '--upstream <name=url>',
      `forward ${PROVIDERS.join(', ')} calls to this base URL; may be repeated`,
      addUpstream,
    )
    .option('--transparent', 'leave the program its own endpoints, and read them through a proxy and a throwaway CA')
    .option('--host <host[:port]>', 'with --transparent, read this host too; may be repeated', addValue)
    .option('--name <title>', "the session's title, instead of the command's name", parseTitle)
    .option('--out <file>', 'also write a recording')
    .passThroughOptions()
    .action(async (command: string[], options: CaptureOptions) => {
      const { capture } = await import('./capture-run.ts');
      process.exitCode = await capture(command, options);
    });
}

export function addValue(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function parseTitle(title: string): string {
  if (title.trim() === '') throw new InvalidArgumentError('A title cannot be empty.');
  return title.trim();
}

export function addUpstream(value: string, earlier: CaptureOptions['upstream']): CaptureOptions['upstream'] {
  const provider = PROVIDERS.find((name) => value.startsWith(`${name}=`));
  if (!provider) throw new InvalidArgumentError(`Write NAME=URL, where NAME is one of ${PROVIDERS.join(', ')}.`);
  return { ...earlier, [provider]: value.slice(provider.length + 1) };
}
