import { isDeepStrictEqual } from 'node:util';
import type { Connection } from '../../core/log/config.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { Env } from '../paths.ts';
import { normalizeBaseUrl } from './base-url.ts';
import type { Connections } from './connections.ts';

/** The editor's SecretStorage. It should file a key under both the id and the URL. */
export type SecretLookup = (connection: Pick<Connection, 'id' | 'baseUrl'>) => Promise<string | undefined>;

/** Finds keys. None is ever written down, and each is given out only for the URL that it was given for. */
export class Credentials {
  readonly #connections: Connections;
  readonly #env: Env;
  readonly #secrets: SecretLookup | undefined;
  readonly #lent = new Map<string, Pick<Connection, 'baseUrl' | 'credential'> & { key: string }>();

  constructor(connections: Connections, env: Env, secrets?: SecretLookup) {
    this.#connections = connections;
    this.#env = env;
    this.#secrets = secrets;
  }

  lend(id: string, baseUrl: string, key: string): void {
    const connection = this.#connections.get(id);
    if (normalizeBaseUrl(baseUrl) !== connection.baseUrl) {
      throw new UserError('conflict', `That key is for another URL than that of the connection "${connection.name}".`);
    }
    this.#lent.set(id, { baseUrl: connection.baseUrl, credential: connection.credential, key });
  }

  forget(id: string): void {
    this.#lent.delete(id);
  }

  /** Undefined for a connection that needs no key; a `UserError` for one whose key cannot be had. */
  async keyFor(asked: Connection): Promise<string | undefined> {
    // `asked` may come from a log, and a log may come from anyone: only what the user set up is believed.
    const connection = this.#connections.find(asked.id);
    if (connection?.baseUrl !== asked.baseUrl) {
      if (asked.credential.kind === 'none') return undefined;
      throw new UserError('not-found', `The connection "${asked.name}" is no longer set up. Choose another.`);
    }
    const { credential, name } = connection;
    if (credential.kind === 'none') return undefined;
    const own = credential.kind === 'env' ? this.#env[credential.variable] : await this.#secrets?.(connection);
    const lent = this.#lent.get(connection.id);
    // Another daemon may have changed the connection since the loan.
    const isCurrent = lent?.baseUrl === connection.baseUrl && isDeepStrictEqual(lent.credential, credential);
    const key = own?.trim() || (isCurrent ? lent.key.trim() : '');
    if (!key) throw new UserError('unavailable', this.#whyMissing(connection));
    // `fetch` would refuse it with an error that quotes it.
    if (/[^\x20-\x7e]/.test(key)) {
      throw new UserError(
        'invalid',
        `The key for "${name}" has a line break or another odd character. Enter it again.`,
      );
    }
    return key;
  }

  #whyMissing({ id, name, credential }: Connection): string {
    if (credential.kind === 'env')
      return `The key for "${name}" is missing: set ${credential.variable} and start again.`;
    if (this.#secrets) return `The editor has no key for "${name}". Give it one in Manage Connections.`;
    return `The key for "${name}" is kept in the editor. Open the editor, or name a variable with: agent-xray connections update ${id} --key-env VARIABLE`;
  }
}
