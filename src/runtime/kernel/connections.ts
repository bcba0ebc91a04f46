import { randomUUID } from 'node:crypto';
import type { Connection } from '../../core/log/config.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { Env } from '../paths.ts';
import { KERNEL_SCOPE, type Store } from '../store/store.ts';
import { normalizeBaseUrl } from './base-url.ts';

export const ENVIRONMENT_ID = 'environment';
const DEFAULT_MODEL = 'gpt-5.6-terra';

/** The user's connections, oldest first. A connection's URL never changes, so a key cannot follow it elsewhere. */
export class Connections {
  readonly #store: Store;
  readonly #env: Env;

  constructor(store: Store, env: Env) {
    this.#store = store;
    this.#env = env;
  }

  /** With none set up, the one that OpenAI's own variables describe. */
  list(): Connection[] {
    const stored = this.#stored();
    const implicit = stored.length === 0 ? environmentConnection(this.#env) : undefined;
    return implicit ? [implicit] : stored;
  }

  hasAny(): boolean {
    return this.#stored().length > 0;
  }

  find(id: string): Connection | undefined {
    return id === ENVIRONMENT_ID ? environmentConnection(this.#env) : this.#stored().find((stored) => stored.id === id);
  }

  get(id: string): Connection {
    const connection = this.find(id);
    if (!connection) throw new UserError('not-found', `There is no connection ${id}. It may have been removed.`);
    return connection;
  }

  add(fields: Omit<Connection, 'id'>): Connection {
    const connection = { id: randomUUID(), ...fields, baseUrl: normalizeBaseUrl(fields.baseUrl) };
    this.#save([...this.#stored(), connection]);
    return connection;
  }

  update(id: string, changes: Partial<Pick<Connection, 'name' | 'model' | 'offers' | 'credential'>>): void {
    const earlier = this.#editable(id);
    const { name = earlier.name, model = earlier.model, offers = earlier.offers } = changes;
    const changed = { ...earlier, name, model, offers, credential: changes.credential ?? earlier.credential };
    this.#save(this.#stored().map((stored) => (stored.id === id ? changed : stored)));
  }

  remove(id: string): void {
    this.#editable(id);
    this.#save(this.#stored().filter((stored) => stored.id !== id));
  }

  #editable(id: string): Connection {
    if (id !== ENVIRONMENT_ID) return this.get(id);
    throw new UserError(
      'invalid',
      'This connection comes from OPENAI_API_KEY and OPENAI_BASE_URL. Change those, or add a connection of your own.',
    );
  }

  #stored(): Connection[] {
    return (this.#store.values.get(KERNEL_SCOPE, 'connections') ?? []) as unknown as Connection[];
  }

  #save(connections: Connection[]): void {
    this.#store.values.set(
      KERNEL_SCOPE,
      'connections',
      connections.map(({ settings: _, ...connection }) => connection),
    );
  }
}

/** The connection that OpenAI's own variables describe, if any is set. */
export function environmentConnection(env: Env): Connection | undefined {
  const hasKey = Boolean(env.OPENAI_API_KEY?.trim());
  const baseUrl = env.OPENAI_BASE_URL?.trim();
  if (!hasKey && !baseUrl) return undefined;
  return {
    id: ENVIRONMENT_ID,
    name: baseUrl ? 'OPENAI_BASE_URL' : 'OpenAI (OPENAI_API_KEY)',
    api: baseUrl ? 'openai-chat' : 'openai-responses',
    baseUrl: baseUrl ? normalizeBaseUrl(baseUrl, 'OPENAI_BASE_URL') : 'https://api.openai.com/v1',
    model: env.OPENAI_MODEL?.trim() || DEFAULT_MODEL,
    offers: baseUrl ? ['completions'] : ['completions', 'images'],
    credential: hasKey ? { kind: 'env', variable: 'OPENAI_API_KEY' } : { kind: 'none' },
  };
}
