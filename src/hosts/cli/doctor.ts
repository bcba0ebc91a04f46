import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { messageOf } from '../../core/log/user-error.ts';
import type { Client } from '../../core/protocol/client.ts';
import { plural } from '../../core/text/format.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { terminalLine } from './terminal-text.ts';
import { withDaemon } from './with-daemon.ts';

type Verdict = 'ok' | 'note' | 'FAIL';

export function registerDoctor(program: Command): void {
  program
    .command('doctor')
    .description('check the set-up, asking each connection for its models; exits with 1 if something is broken')
    .action(async () => {
      const home = kernelHome(process.env);
      report('ok', `Node ${process.versions.node} with SQLite ${process.versions.sqlite}`);
      await withDaemon({ by: 'doctor' }, async (client) => {
        await checkStore(client, home);
        await checkDaemons(home);
        await checkConnections(client);
        await checkPlugins(client);
        await checkBrowser(client);
      }).catch((error: unknown) => report('FAIL', messageOf(error)));
    });
}

function report(verdict: Verdict, text: string): void {
  console.log(`${verdict.padEnd(4)}  ${terminalLine(text)}`);
  if (verdict === 'FAIL') process.exitCode = 1;
}

async function checkStore(client: Client, home: string): Promise<void> {
  const sessions = await client.query('sessions.list', {});
  if (sessions[0]) await client.query('session.status', { sessionId: sessions[0].id });
  report('ok', `The store in ${home} opens, with ${plural(sessions.length, 'session')}`);
  const isShared = process.platform !== 'win32' && (statSync(home).mode & 0o077) !== 0;
  if (isShared) report('note', `Other users can list ${home}. Close it with: chmod 700`);
}

async function checkDaemons(home: string): Promise<void> {
  const { readListings } = await import('../../runtime/daemon/directory.ts');
  const { dial } = await import('../../runtime/daemon/socket.ts');
  const others = readListings(home).filter(({ pid }) => pid !== process.pid);
  for (const listing of others) {
    const name = `The ${listing.role} daemon in process ${listing.pid}`;
    try {
      (await dial(listing, 'doctor')).dispose();
      report('ok', `${name} answers`);
    } catch (error) {
      report('note', `${name} cannot be reached. ${messageOf(error)}`);
    }
  }
  if (others.some(({ role }) => role === 'serve')) return;
  report('note', 'No `agent-xray serve` is running, so a turn stops with the window or terminal that runs it');
}

async function checkConnections(client: Client): Promise<void> {
  const connections = await client.query('connections.list', {});
  if (connections.length === 0) {
    report(
      'note',
      'No connection yet. The demo, inspect and capture need none; add one with: agent-xray connections add',
    );
  }
  for (const { id, name, credential } of connections) {
    if (credential.kind === 'editor') {
      report('note', `${name}: its key is in the editor, so test it there`);
      continue;
    }
    const { ok, message } = await client.act('connection.test', { id });
    report(ok ? 'ok' : 'FAIL', `${name}: ${message}`);
  }
}

async function checkBrowser(client: Client): Promise<void> {
  const { verdict, lines } = await client.act('browser.status', {});
  report(({ works: 'ok', missing: 'note', broken: 'FAIL' } as const)[verdict], `Browser: ${lines.join(' ')}`);
}

async function checkPlugins(client: Client): Promise<void> {
  for (const { name, problems, commands, skills } of await client.query('plugins.list', {})) {
    if (problems.length > 0) report('note', `Plugin ${name}: ${problems.join(' ')}`);
    else report('ok', `Plugin ${name}: ${plural(commands.length, 'command')}, ${plural(skills.length, 'skill')}`);
  }
}
