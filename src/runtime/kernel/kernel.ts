/** What belongs to the user and not to a session. All of it is read from the store, so every daemon agrees. */
import { join } from 'node:path';
import type { Connection, SessionConfig } from '../../core/log/config.ts';
import type { JsonObject } from '../../core/log/events.ts';
import { messageOf } from '../../core/log/user-error.ts';
import type { KernelActions } from '../../core/protocol/actions.ts';
import type { ConnectionView, KernelQueries } from '../../core/protocol/queries.ts';
import type { BrowserSetup } from '../browser/install.ts';
import { type Env, installDir } from '../paths.ts';
import { Memory } from '../store/memory.ts';
import type { Store } from '../store/store.ts';
import { kernelHandlers } from './actions.ts';
import { Connections, ENVIRONMENT_ID } from './connections.ts';
import { Credentials, type SecretLookup } from './credentials.ts';
import { BUILT_IN_CONFIG, Defaults } from './defaults.ts';
import { Plugins } from './plugins/plugins.ts';

export interface KernelOptions {
  store: Store;
  env: Env;
  fetch: typeof fetch;
  secrets?: SecretLookup;
  /** The folder whose `skills/` are built in; `media/` by default. */
  builtInFolder?: string;
}

export interface Kernel {
  actions: KernelActions;
  queries: { [Name in keyof KernelQueries]: () => KernelQueries[Name] | Promise<KernelQueries[Name]> };
  /** What a new session starts with. */
  defaults(): SessionConfig;
  prices(): JsonObject;
  browser(): BrowserSetup;
  /** The default one when no id is given. Undefined if it has been removed, or there is none. */
  connection(id?: string): Connection | undefined;
  /** Whether the user has removed it. The environment's connection is merely absent from some daemons. */
  wasRemoved(connection: Connection): boolean;
  /** For a session whose own connection cannot chat: the default one, or else the first that can. */
  spareConnection(): Connection | undefined;
  /** Undefined where no key is needed. Throws a `UserError` that says why a needed one cannot be had. */
  keyFor(connection: Connection): Promise<string | undefined>;
  /** `OPENALEX_API_KEY`, unless the URL is not OpenAlex's own: a setting must not be able to send the key elsewhere. */
  openAlexKey(url: string): string | undefined;
  /** The files of the built-in and enabled skills, by paths such as `/skills/NAME/SKILL.md`. */
  skills(): Record<string, string>;
  /** The prompt that a slash command stands for; any other text as it is. */
  expandCommand(text: string): string;
}

export function createKernel({ store, env, fetch, secrets, builtInFolder }: KernelOptions): Kernel {
  const connections = new Connections(store, env);
  const credentials = new Credentials(connections, env, secrets);
  const defaults = new Defaults(store);
  const plugins = new Plugins(store, builtInFolder ?? join(installDir(), 'media'));

  function defaultConnection(): Connection | undefined {
    const { connectionId } = defaults.config();
    const all = connections.list();
    return all.find(({ id }) => id === connectionId) ?? all[0];
  }

  function seedConfig(): SessionConfig {
    const { connectionId: _, ...config } = defaults.config();
    // The implicit connection is not pinned: the next daemon may have another environment.
    const connection = connections.hasAny() ? defaultConnection() : undefined;
    return connection ? { connectionId: connection.id, ...config } : config;
  }

  async function toView(connection: Connection): Promise<ConnectionView> {
    const view = { ...connection, isDefault: connection.id === defaultConnection()?.id };
    return credentials.keyFor(connection).then(
      () => view,
      (error: unknown) => ({ ...view, problem: messageOf(error) }),
    );
  }

  return {
    actions: kernelHandlers({ connections, credentials, defaults, plugins, env, fetch }),
    queries: {
      'sessions.list': () => store.sessions.list(),
      'connections.list': () => Promise.all(connections.list().map(toView)),
      'defaults.get': () => ({ config: seedConfig(), prices: defaults.prices() }),
      'plugins.list': () => plugins.list(),
      'commands.list': () => plugins.commands(),
      'browser.settings': () => defaults.browser(),
      'memory.list': () => new Memory(store).files(),
    },
    defaults: seedConfig,
    prices: () => defaults.prices(),
    browser: () => ({ settings: defaults.browser(), env }),
    connection: (id) => (id === undefined ? defaultConnection() : connections.find(id)),
    wasRemoved: ({ id }) => id !== ENVIRONMENT_ID && !connections.find(id),
    spareConnection: () =>
      [defaultConnection(), ...connections.list()].find((each) => each?.offers.includes('completions')),
    keyFor: (connection) => credentials.keyFor(connection),
    openAlexKey: (url) =>
      (url.replace(/\/$/, '') === BUILT_IN_CONFIG.services.openAlexUrl && env.OPENALEX_API_KEY?.trim()) || undefined,
    skills: () => plugins.skills(),
    expandCommand: (text) => plugins.expandCommand(text),
  };
}
