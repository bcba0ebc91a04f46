import type { SessionConfig } from '../../../core/log/config.ts';
import { UserError } from '../../../core/log/user-error.ts';
import type { ConfigPatch } from '../../../core/protocol/actions.ts';
import type { Extension } from '../extension.ts';

/** Whose configuration a quick pick changes: one session's, or what new sessions start with. */
export interface Scope {
  name: string;
  sessionId?: string;
  read(): Promise<SessionConfig>;
  write(config: ConfigPatch): Promise<unknown>;
}

export function defaultsScope({ client }: Extension): Scope {
  return {
    name: 'New Sessions',
    read: async () => (await client.query('defaults.get', {})).config,
    write: (config) => client.act('defaults.set', { config }),
  };
}

/** The shown session. With none, the next prompt starts one, so it is the defaults that count. */
export function shownScope(ext: Extension): Scope {
  const { sessionId } = ext.focus.current;
  if (sessionId === null) return defaultsScope(ext);
  return {
    name: 'This Session',
    sessionId,
    async read() {
      const { config, can } = await ext.client.query('session.status', { sessionId });
      if (config && can.configure) return config;
      throw new UserError(
        'invalid',
        'This session comes from a recording or another program, so it cannot be changed.',
      );
    },
    write: (config) => ext.client.act('session.configure', { sessionId, config }),
  };
}
