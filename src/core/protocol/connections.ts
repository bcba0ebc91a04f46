import type { Connection, SessionConfig } from '../log/config.ts';
import type { ConnectionView } from './queries.ts';

/** The connection that the next turn will use. A session whose own was removed has none. */
export function connectionOf(
  config: Pick<SessionConfig, 'connectionId'> | undefined,
  connections: ConnectionView[],
): ConnectionView | undefined {
  const chosen = config?.connectionId;
  return connections.find(({ id, isDefault }) => (chosen === undefined ? isDefault : id === chosen));
}

export function describeKey(credential: Connection['credential']): string {
  if (credential.kind === 'env') return `key from ${credential.variable}`;
  return credential.kind === 'editor' ? 'key kept in the editor' : 'no key';
}
