/** The commands that run the harness with no editor and no keyboard. */
import type { Command } from 'commander';
import { UserError } from '../../core/log/user-error.ts';
import type { Client } from '../../core/protocol/client.ts';
import { connectionOf } from '../../core/protocol/connections.ts';
import { LEAN_PARTS } from '../../core/text/lean.ts';
import { ENVIRONMENT_ID } from '../../runtime/kernel/connections.ts';
import { tell } from './terminal-text.ts';
import { sessionFor, withDaemon } from './with-daemon.ts';

interface RunOptions {
  session?: string;
  model?: string;
  approve?: boolean;
  lean?: boolean;
}

interface DemoOptions {
  name: string;
  from?: string;
  out?: string;
}

export function registerRun(program: Command): void {
  program
    .command('run')
    .description('run one turn, headless; exits with 1 if it fails and 3 if it waits for a decision')
    .argument('<prompt>')
    .option('--session <id>', 'go on with this session')
    .option('--model <model>', "use this model in place of the connection's")
    .option('--lean', 'switch off every part of the harness but its files, to fit a window of 4k')
    .option('--approve', 'say yes to every pause')
    .action(run);

  program
    .command('demo')
    .description('replay the bundled, scripted demo through the real harness, with no key and no network')
    .option('--out <file>', 'write the replay as a recording')
    .option('--name <name>', 'which of the bundled demos', 'review')
    .option('--from <file>', 'replay this recording in place of a demo')
    .action(demo);
}

function run(text: string, { session, model, approve, lean }: RunOptions): Promise<void> {
  if (text.trim() === '') throw new UserError('invalid', 'The prompt is empty.');
  return withDaemon({ by: 'run', keepsWork: true }, async (client, daemon) => {
    const { watchHeadless } = await import('./terminal/headless.ts');
    const { countTurns } = await import('./terminal/follow-session.ts');
    await requireConnection(client, session === undefined);
    const sessionId = await sessionFor(client, session);
    const from = await countTurns(client, sessionId);
    if (model) await client.act('session.configure', { sessionId, config: { model } });
    if (lean) await client.act('session.configure', { sessionId, config: { parts: LEAN_PARTS } });
    const { promptId, queued } = await client.act('turn.send', { sessionId, text });
    console.error(`Session ${sessionId}${queued ? ': the prompt is queued behind another turn' : ''}`);
    const gates = approve ? 'approve' : 'leave';
    process.exitCode = await watchHeadless(client, daemon, { sessionId, from, promptId, gates });
  });
}

function demo({ name, from: path, out }: DemoOptions): Promise<void> {
  return withDaemon({ by: 'demo', keepsWork: true }, async (client, daemon) => {
    const { watchHeadless } = await import('./terminal/headless.ts');
    const playback = { pace: 'instant', decisions: 'recorded' } as const;
    const { sessionId } = path
      ? await client.act('session.replay', { path, ...playback })
      : await client.act('demo.start', { name, ...playback });
    const { scripted } = await client.query('session.status', { sessionId });
    const answers = scripted ? 'a recording of a scripted model' : 'a recording';
    console.error(`Session ${sessionId}: the real harness, answered from ${answers}.`);
    process.exitCode = await watchHeadless(client, daemon, { sessionId, from: 0, gates: 'recorded' });
    if (out) await client.act('session.export', { sessionId, format: 'recording', path: out });
  });
}

async function requireConnection(client: Client, isNew: boolean): Promise<void> {
  const connections = await client.query('connections.list', {});
  const used = connectionOf(undefined, connections);
  // Somebody who points the variable at a free local server must not pay a stored provider unawares.
  if (isNew && used && used.id !== ENVIRONMENT_ID && process.env.OPENAI_BASE_URL) {
    tell(`OPENAI_BASE_URL is not used, because the default connection is ${used.name}. See: agent-xray connections`);
  }
  if (connections.length > 0) return;
  throw new UserError(
    'invalid',
    'There is no connection to a model. Set OPENAI_API_KEY or OPENAI_BASE_URL, or run: agent-xray connections add',
  );
}
