/** The terminal client's own commands. A plugin's command is sent as a prompt. */
import type { GaugeView } from '../../../core/accounting/rows/views.ts';
import { UserError } from '../../../core/log/user-error.ts';
import type { Client } from '../../../core/protocol/client.ts';
import { connectionOf } from '../../../core/protocol/connections.ts';
import { setLean, setModel, setRule } from '../../../core/protocol/setting-commands.ts';
import { reachable } from '../../../core/protocol/typed-line.ts';
import { formatCount, formatDuration, formatShare } from '../../../core/text/format.ts';
import { whoDid } from '../../../core/text/who.ts';
import type { JobRow } from '../../../core/views/jobs/queries.ts';

const LAST_JOBS = 60;
const GAUGE_CELLS = 20;

export interface ChatContext {
  client: Client;
  sessionId: string;
  compact(): Promise<void>;
  decline(reason: string): Promise<void>;
  quit(): void;
}

interface SlashCommand {
  /** Absent where it takes no argument. */
  usage?: string;
  summary: string;
  /** Returns the text to show, if there is any. */
  run(chat: ChatContext, argument: string): Promise<string | void>;
}

function acting(summary: string, name: 'turn.cancel' | 'turn.resume'): SlashCommand {
  return { summary, run: ({ client, sessionId }) => client.act(name, { sessionId }).then(() => undefined) };
}

export const slashCommands: Record<string, SlashCommand> = {
  help: {
    summary: 'list the commands',
    async run({ client }) {
      const line = (command: string, summary: string) => `/${command.padEnd(30)} ${summary}`;
      const plugins = reachable(await client.query('commands.list', {}), slashCommands);
      return [
        ...Object.entries(slashCommands).map(([name, { usage = '', summary }]) => line(`${name} ${usage}`, summary)),
        ...plugins.map(({ name, description }) => line(name, description)),
        'Ctrl-C stops the turn, Ctrl-D leaves, and the up arrow recalls.',
      ].join('\n');
    },
  },
  jobs: {
    summary: 'show the latest completions and tool calls, and who allowed each',
    async run({ client, sessionId }) {
      const { total } = await client.query('jobs.rows', { sessionId, limit: 1 });
      const offset = Math.max(0, total - LAST_JOBS);
      const { rows } = await client.query('jobs.rows', { sessionId, offset, limit: LAST_JOBS });
      return rows.map(jobLine).join('\n') || 'No jobs yet.';
    },
  },
  plan: {
    summary: "show the agent's plan",
    async run({ client, sessionId }) {
      const { todos } = await client.query('plan.current', { sessionId });
      const marks: Record<string, string> = { completed: '[x]', in_progress: '[>]' };
      return todos.map(({ status, content }) => `${marks[status] ?? '[ ]'} ${content}`).join('\n') || 'No plan yet.';
    },
  },
  context: {
    summary: "show how full the model's window is, and with what",
    async run({ client, sessionId }) {
      const gauge = await client.query('context.gauge', { sessionId });
      return gauge ? gaugeText(gauge) : 'No request yet.';
    },
  },
  cancel: acting('stop the turn or the compaction', 'turn.cancel'),
  retry: acting('go on with a failed, stopped or cut turn', 'turn.resume'),
  compact: { summary: 'replace the older messages with a summary', run: (chat) => chat.compact() },
  decline: {
    usage: '[REASON]',
    summary: "leave the agent's question unanswered, and let it go on",
    run: (chat, reason) => chat.decline(reason),
  },
  unqueue: {
    summary: 'take back the last queued prompt',
    async run({ client, sessionId }) {
      const last = (await client.query('session.status', { sessionId })).queue.at(-1);
      if (!last) return 'Nothing is queued.';
      await client.act('turn.withdraw', { sessionId, promptId: last.promptId });
      return `Taken back: ${last.text}`;
    },
  },
  policy: {
    usage: '[TOOL allow|ask|deny]',
    summary: "show or change this session's policy",
    async run({ client, sessionId }, argument) {
      if (argument) await setRule({ client, sessionId }, argument);
      const { config } = await client.query('session.status', { sessionId });
      return Object.entries(config?.policy ?? {})
        .map(([name, each]) => `${each.padEnd(5)} ${name === '*' ? 'every other tool' : name}`)
        .join('\n');
    },
  },
  model: { usage: 'MODEL', summary: 'use another model from the next turn', run: setModel },
  connection: {
    usage: '[NAME]',
    summary: 'list the connections, or use another from the next turn',
    async run({ client, sessionId }, name) {
      const connections = await client.query('connections.list', {});
      if (name) {
        const chosen = connections.find((each) => each.id === name || each.name === name);
        if (!chosen) throw new UserError('not-found', `There is no connection "${name}". /connection lists them.`);
        await client.act('session.configure', { sessionId, config: { connectionId: chosen.id } });
        return `The next turn uses ${chosen.name}.`;
      }
      const own = connectionOf((await client.query('session.status', { sessionId })).config, connections);
      const lines = connections.map((each) => `${each === own ? '*' : ' '} ${each.name} at ${each.baseUrl}`);
      return lines.join('\n') || 'There is none yet. Add one with: agent-xray connections add';
    },
  },
  lean: { usage: '[off]', summary: 'switch every part off for a small window, or all on again', run: setLean },
  browser: {
    usage: 'status|close',
    summary: "check the agent's browser, or close it",
    async run({ client, sessionId }, argument) {
      if (argument === 'close') {
        return (await client.act('browser.close', { sessionId })).wasOpen ? 'Closed.' : 'No browser was open.';
      }
      if (argument && argument !== 'status') throw new UserError('invalid', 'Write /browser status or /browser close.');
      const { lines, shellCommand } = await client.act('browser.status', { sessionId });
      return [...lines, ...(shellCommand ? ['Reach it from a shell with:', shellCommand] : [])].join('\n');
    },
  },
  rename: {
    usage: 'TITLE',
    summary: 'rename the session',
    run: ({ client, sessionId }, title) => client.act('session.rename', { sessionId, title }).then(() => 'Renamed.'),
  },
  quit: { summary: 'leave', run: async (chat) => chat.quit() },
};

function jobLine(row: JobRow): string {
  if (row.type === 'group') return `${row.label} ${row.text}`.slice(0, 100);
  const { authorization, outcome, durationMs } = row;
  const allowed = authorization && whoDid(authorization.state, authorization.by, 'terminal');
  const facts = [allowed, outcome, durationMs !== undefined && formatDuration(durationMs)].filter(Boolean);
  return `${'  '.repeat(row.depth + 1)}${row.label} ${row.text.slice(0, 40)} (${facts.join(', ')})`;
}

function gaugeText({ tokens, cached, window, estimated, model, bands }: GaugeView): string {
  const filled = window ? Math.min(GAUGE_CELLS, Math.ceil((GAUGE_CELLS * tokens) / window)) : 0;
  const bar = window ? `${'█'.repeat(filled)}${'░'.repeat(GAUGE_CELLS - filled)} ` : '';
  const size = `${formatCount(tokens)}${window ? ` of ${formatCount(window)}` : ''} tokens`;
  const parts = bands.map((each) => `${formatCount(each.tokens).padStart(9)}  ${each.band}`);
  return [
    `${bar}${size} on ${model}, ${estimated ? 'estimated' : `${formatShare(cached / tokens)} cached`}`,
    ...parts,
  ].join('\n');
}
