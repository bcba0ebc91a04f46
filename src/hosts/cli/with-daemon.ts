import type { Client } from '../../core/protocol/client.ts';
import { isLogId } from '../../core/text/coding-agents.ts';
import type { Daemon } from '../../runtime/daemon/daemon.ts';
import type { Role } from '../../runtime/daemon/directory.ts';
import { findById } from '../../runtime/names.ts';
import { kernelHome } from '../../runtime/paths.ts';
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
  const { startDaemon } = await import('../../runtime/daemon/daemon.ts');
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

/** The session that `--session` names by its id or the start of it, or else a new one. */
export async function sessionFor(client: Client, prefix: string | undefined): Promise<string> {
  if (prefix === undefined) return (await client.act('session.create', {})).sessionId;
  // The daemon says why a log takes no prompt.
  return isLogId(prefix) ? prefix : findById(prefix, await client.query('sessions.list', {}), 'session').id;
}
