/** The commands that manage connections and plugins where there is no editor to do it. */
import { type Command, Option } from 'commander';
import type { Connection } from '../../core/log/config.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { ActionInput, ActionName, ActionResult } from '../../core/protocol/actions.ts';
import { describeKey } from '../../core/protocol/connections.ts';
import type { ConnectionView, PluginView } from '../../core/protocol/queries.ts';
import { terminalJson, terminalLine } from './terminal-text.ts';
import { withDaemon } from './with-daemon.ts';

interface AddOptions {
  api: Connection['api'];
  url?: string;
  model: string;
  keyEnv?: string;
  images?: boolean;
}

interface UpdateOptions {
  name?: string;
  model?: string;
  keyEnv?: string;
  /** False with `--no-key`. */
  key: boolean;
}

const OPENAI = { url: 'https://api.openai.com/v1', keyEnv: 'OPENAI_API_KEY' };
const PROVIDERS = {
  'openai-responses': OPENAI,
  'openai-chat': OPENAI,
  'anthropic-messages': { url: 'https://api.anthropic.com', keyEnv: 'ANTHROPIC_API_KEY' },
};

function act<N extends ActionName>(name: N, params: ActionInput<N>): Promise<ActionResult<N>> {
  return withDaemon({}, (client) => client.act(name, params));
}

/** For a command that prints nothing. */
async function change<N extends ActionName>(name: N, params: ActionInput<N>): Promise<void> {
  await act(name, params);
}

function printList<Item>(items: Item[], json: boolean | undefined, toLines: (item: Item) => string[]): void {
  if (json) console.log(terminalJson(items, 2));
  else if (items.length === 0) console.error('There are none yet.');
  else console.log(items.flatMap(toLines).join('\n'));
}

export function registerConnections(program: Command): void {
  const connections = program
    .command('connections')
    .description('list, add, change, test and remove connections to models');
  connections
    .command('list', { isDefault: true })
    .description('list them')
    .option('--json', 'print a JSON list')
    .action(async ({ json }: { json?: boolean }) =>
      printList(await withDaemon({}, (client) => client.query('connections.list', {})), json, connectionLines),
    );
  connections
    .command('add')
    .description('add one, and print its id')
    .argument('<name>')
    .addOption(
      new Option('--api <api>', 'the API that its server speaks')
        .choices(Object.keys(PROVIDERS))
        .default('openai-responses'),
    )
    .option('--url <url>', "the base URL, if it is not the provider's own")
    .requiredOption('--model <model>', 'the model that new sessions use')
    .option('--key-env <variable>', "the variable that holds the key; with no --url, the provider's usual one")
    .option('--images', 'it also generates images')
    .action(async (name: string, { api, url, model, keyEnv, images }: AddOptions) => {
      // The usual key is for the provider's own address only.
      const variable = keyEnv ?? (url === undefined ? PROVIDERS[api].keyEnv : undefined);
      const { id } = await act('connection.add', {
        name,
        api,
        baseUrl: url ?? PROVIDERS[api].url,
        model,
        offers: images ? ['completions', 'images'] : ['completions'],
        credential: variable ? { kind: 'env', variable } : { kind: 'none' },
      });
      console.log(id);
    });
  connections
    .command('update <id>')
    .description('change its name, its model or where its key is')
    .option('--name <name>', 'its new name')
    .option('--model <model>', 'the model that its sessions use, unless they have chosen one')
    .option('--key-env <variable>', 'the variable that holds the key')
    .addOption(new Option('--no-key', 'send no key').conflicts('keyEnv'))
    .action(async (id: string, { name, model, keyEnv, key }: UpdateOptions) => {
      if (key && (name ?? model ?? keyEnv) === undefined) {
        throw new UserError('invalid', 'Say what to change: --name, --model, --key-env or --no-key.');
      }
      const variable = keyEnv === undefined ? undefined : ({ kind: 'env', variable: keyEnv } as const);
      await change('connection.update', { id, name, model, credential: key ? variable : { kind: 'none' } });
    });
  connections
    .command('test <id>')
    .description('ask its server for its models; exits with 1 if that fails')
    .action(async (id: string) => {
      const { ok, message } = await act('connection.test', { id });
      console.log(terminalLine(message));
      if (!ok) process.exitCode = 1;
    });
  connections
    .command('default <id>')
    .description('use it for new sessions')
    .action((connectionId: string) => change('defaults.set', { config: { connectionId } }));
  connections
    .command('remove <id>')
    .description('remove it')
    .action((id: string) => change('connection.remove', { id }));
}

export function registerPlugins(program: Command): void {
  const plugins = program.command('plugins').description('list, install, enable, disable and remove plugins');
  plugins
    .command('list', { isDefault: true })
    .description('list them, with what each contributes')
    .option('--json', 'print a JSON list')
    .action(async ({ json }: { json?: boolean }) =>
      printList(await withDaemon({}, (client) => client.query('plugins.list', {})), json, pluginLines),
    );
  plugins
    .command('install <folder-or-git-url>')
    .description('copy one in, disabled')
    .action(async (source: string) => {
      const { name } = await act('plugin.install', { source });
      console.error(`Installed, and disabled until you run: agent-xray plugins enable ${name}`);
    });
  for (const verb of ['enable', 'disable']) {
    plugins
      .command(`${verb} <name>`)
      .description(`${verb} it`)
      .action((name: string) => change('plugin.enable', { name, enabled: verb === 'enable' }));
  }
  plugins
    .command('remove <name>')
    .description('remove it')
    .action((name: string) => change('plugin.remove', { name }));
}

function connectionLines(connection: ConnectionView): string[] {
  const { id, name, api, baseUrl, model, offers, isDefault, problem, credential } = connection;
  const details = [
    `${model} over ${api} at ${baseUrl}`,
    `offers ${offers.join(' and ')}`,
    describeKey(credential),
    ...(problem ? [problem] : []),
  ];
  return [`${id}  ${terminalLine(name)}${isDefault ? ' (default)' : ''}`, ...indented(details)];
}

function pluginLines({ name, description, builtIn, enabled, commands, skills, problems }: PluginView): string[] {
  const state = builtIn ? 'built in' : enabled ? 'enabled' : 'disabled';
  const details = [
    ...commands.map((command) => `/${command.name}: ${command.description}`),
    ...skills.map((skill) => `skill ${skill.name}`),
    ...problems,
  ];
  return [terminalLine(`${name} (${state}): ${description}`), ...indented(details)];
}

function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${terminalLine(line)}`);
}
