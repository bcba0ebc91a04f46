/** `agent-xray dap`. It is a program of its own, which the launcher, the command line and the editor start. */
import { Command } from 'commander';
import { Adapter } from './adapter.ts';

const BAD_USAGE = 2;

new Command('agent-xray dap')
  .description('Stop, change and restart an agent at its model calls, as a debug adapter on stdio.')
  .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'agent-xray:')) })
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : BAD_USAGE))
  .parse();

if (process.stdin.isTTY)
  console.error('agent-xray: This is a debug adapter, for an editor to start. Press Ctrl+C to end it.');

const adapter = new Adapter(process.env);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => adapter.shutdown());
process.stdin.on('end', () => adapter.shutdown());
adapter.start(process.stdin, process.stdout);
