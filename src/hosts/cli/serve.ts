import type { Command } from 'commander';
import { withDaemon } from './with-daemon.ts';

export function registerServe(program: Command): void {
  program
    .command('serve')
    .description('run the daemon with no editor, so that work goes on when windows close')
    .action(() =>
      withDaemon({ role: 'serve', by: 'serve' }, async (_client, daemon) => {
        const stopped = new Promise((resolve) => {
          for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, resolve);
        });
        console.error(`Serving at ${daemon.address}. New turns from editors and terminals run here. Ctrl-C stops it.`);
        await stopped;
        console.error('Stopping. A turn that is cut can be resumed from any client.');
      }),
    );
}
