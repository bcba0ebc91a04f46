import { type Command, InvalidArgumentError } from 'commander';
import { PROVIDERS } from '../../sources/proxy/providers.ts';
import { addUpstream } from './capture.ts';
import type { ListenOptions } from './listen-run.ts';

export function registerListen(program: Command): void {
  program
    .command('listen')
    .description('record model calls and OpenTelemetry spans at URLs that outlive a restart')
    .option('--port <n>', 'listen on this port from now on; 0 picks a new one', parsePort)
    .option(
      '--upstream <name=url>',
      `forward ${PROVIDERS.join(', ')} calls to this base URL from now on; may be repeated`,
      addUpstream,
    )
    .option('--bind <address>', 'listen on this IP address, such as 0.0.0.0 for containers', '127.0.0.1')
    .option('--name <title>', 'the title of the sessions')
    .option('--wait', 'if Agent X-ray is already listening, take over when that stops')
    .action(async (options: ListenOptions) => {
      const { listen } = await import('./listen-run.ts');
      process.exitCode = await listen(options);
    });
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}
