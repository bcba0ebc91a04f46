import type { Daemon } from '../daemon/daemon.ts';
import type { Role } from '../daemon/directory.ts';
import { kernelHome } from '../kernel/home.ts';
import type { Client } from '../protocol/client.ts';
import { tell } from './terminal-text.ts';

export interface DaemonUse {
  role?: Role;
  /** How the log names this client. */
  by?: string;
  keepsWork?: boolean;
}

/** Runs a command with a daemon of its own, which passes on whatever belongs to another. */
export async function withDaemon<Result>(
  { role = 'terminal', by = 'terminal', keepsWork }: DaemonUse,
  use: (client: Client, daemon: Daemon) => Promise<Result>,
): Promise<Result> {
  const { startDaemon } = await import('../daemon/daemon.ts');
  const { openNetwork } = await import('./network.ts');
  const network = openNetwork(process.env, tell);
  const daemon = await startDaemon({
    home: kernelHome(process.env),
    env: process.env,
    fetch: network.fetch,
    name: role,
    keepsWork,
    warn: tell,
  });
  try {
    return await use(daemon.client(by), daemon);
  } finally {
    await daemon.dispose();
    await network.dispose();
  }
}
