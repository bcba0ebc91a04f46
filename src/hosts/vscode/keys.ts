import type * as vscode from 'vscode';
import type { Connection } from '../../core/log/config.ts';

type Address = Pick<Connection, 'id' | 'baseUrl'>;

/** API keys in SecretStorage. The URL is part of a key's name, so a connection whose URL was changed finds none. */
export class Keys {
  private readonly secrets: vscode.SecretStorage;

  constructor(secrets: vscode.SecretStorage) {
    this.secrets = secrets;
  }

  async get(connection: Address): Promise<string | undefined> {
    return this.secrets.get(nameOf(connection));
  }

  async set(connection: Address, key: string): Promise<void> {
    await this.secrets.store(nameOf(connection), key);
  }

  async delete(connection: Address): Promise<void> {
    await this.secrets.delete(nameOf(connection));
  }
}

function nameOf({ id, baseUrl }: Address): string {
  return `connection ${id} ${baseUrl}`;
}
