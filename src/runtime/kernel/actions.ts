import { messageOf } from '../../core/log/user-error.ts';
import type { Caller, KernelActions } from '../../core/protocol/actions.ts';
import type { Env } from '../paths.ts';
import { testConnection } from './connection-test.ts';
import type { Connections } from './connections.ts';
import type { Credentials } from './credentials.ts';
import type { Defaults } from './defaults.ts';
import type { Plugins } from './plugins/plugins.ts';

interface KernelParts {
  connections: Connections;
  credentials: Credentials;
  defaults: Defaults;
  plugins: Plugins;
  env: Env;
  fetch: typeof fetch;
}

function commit(caller: Caller, effect: () => void): Record<string, never> {
  return caller.commit(() => {
    effect();
    return {};
  });
}

export function kernelHandlers({
  connections,
  credentials,
  defaults,
  plugins,
  env,
  fetch,
}: KernelParts): KernelActions {
  return {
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
}
