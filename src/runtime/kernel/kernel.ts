/** What belongs to the user and not to a session. All of it is read from the store, so every daemon agrees. */
import { join } from 'node:path';
import type { Connection, SessionConfig } from '../../core/log/config.ts';
import type { JsonObject } from '../../core/log/events.ts';
import { messageOf } from '../../core/log/user-error.ts';
import type { Caller, KernelActions } from '../../core/protocol/actions.ts';
import type { ConnectionView, KernelQueries } from '../../core/protocol/queries.ts';
import type { BrowserSetup } from '../browser/install.ts';
import { type Env, installDir } from '../paths.ts';
import { Memory } from '../store/memory.ts';
import type { Store } from '../store/store.ts';
import { testConnection } from './connection-test.ts';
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

function commit(caller: Caller, effect: () => void): Record<string, never> {
  return caller.commit(() => {
    effect();
    return {};
  });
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

  const actions: KernelActions = {
    'connection.add': (fields, caller) =>
      caller.commit(() => {
        const isFirst = !connections.hasAny();
        const { id } = connections.add(fields);
        if (isFirst) defaults.patch({ connectionId: id });
        return { id };
      }),

    'connection.update': ({ id, ...changes }, caller) => commit(caller, () => connections.update(id, changes)),

    'connection.remove': ({ id }, caller) =>
      commit(caller, () => {
        connections.remove(id);
        defaults.forgetConnection(id);
        credentials.forget(id);
      }),

    'connection.test'({ id }) {
      const connection = connections.get(id);
      return credentials.keyFor(connection).then(
        (key) => testConnection(connection, key, fetch),
        (error: unknown) => ({ ok: false, message: messageOf(error), models: [] }),
      );
    },

    'connection.lend'({ id, baseUrl, key }) {
      credentials.lend(id, baseUrl, key);
      return {};
    },

    'defaults.set': ({ config }, caller) =>
      commit(caller, () => {
        if (config.connectionId !== undefined) connections.get(config.connectionId);
        defaults.patch(config);
      }),

    'prices.set': ({ overrides }, caller) => commit(caller, () => defaults.setPrices(overrides)),

    'browser.configure': ({ settings }, caller) => commit(caller, () => defaults.patchBrowser(settings)),

    async 'plugin.install'({ source }, caller) {
      const { loadPlugin } = await import('./plugins/load-plugin.ts');
      const loaded = await loadPlugin(source.trim(), env);
      return caller.commit(() => {
        plugins.install(loaded);
        return { name: loaded.plugin.name };
      });
    },

    'plugin.enable': ({ name, enabled }, caller) => commit(caller, () => plugins.setEnabled(name, enabled)),

    'plugin.remove': ({ name }, caller) => commit(caller, () => plugins.remove(name)),
  };

  return {
    actions,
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
