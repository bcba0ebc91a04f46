import type * as vscode from 'vscode';
import type { Connection } from '../../core/log/config.ts';

type Address = Pick<Connection, 'id' | 'baseUrl'>;
export type Keys = ReturnType<typeof keysIn>;

/** API keys in SecretStorage. The URL is part of a key's name, so a connection whose URL was changed finds none. */
export function keysIn(secrets: vscode.SecretStorage) {
  const nameOf = ({ id, baseUrl }: Address) => `connection ${id} ${baseUrl}`;
  return {
    get: async (connection: Address) => secrets.get(nameOf(connection)),
    set: async (connection: Address, key: string) => secrets.store(nameOf(connection), key),
    delete: async (connection: Address) => secrets.delete(nameOf(connection)),
  };
}
