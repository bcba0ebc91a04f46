/** Long-term memory as the store keeps it: LangGraph's items, read and written here without loading LangGraph. */
import type { JsonObject } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import { KERNEL_SCOPE, type Store } from './store.ts';

export type MemoryItem = { namespace: string[]; key: string; value: JsonObject; createdAt: number; updatedAt: number };

const KEY_PREFIX = 'memory/';
/** The harness mounts the store here, and strips this from the keys that it passes on. */
const MOUNT = '/memories';
const DEFAULT_NAMESPACE = ['memories'];

function documentKey(namespace: string[], key: string): string {
  return KEY_PREFIX + JSON.stringify([namespace, key]);
}

export function memoryPath(key: string): string {
  return key.startsWith('/') ? MOUNT + key : `${MOUNT}/${key}`;
}

/** A file's text, which the harness keeps whole or as lines. */
export function memoryText({ content }: JsonObject): string {
  if (Array.isArray(content)) return content.filter((line) => typeof line === 'string').join('\n');
  return typeof content === 'string' ? content : '';
}

export class Memory {
  readonly #store: Store;
  readonly #scope: string;

  /** With a session's id as `scope`, the memory is that session's alone and is deleted with it. */
  constructor(store: Store, scope = KERNEL_SCOPE) {
    this.#store = store;
    this.#scope = scope;
  }

  items(): MemoryItem[] {
    return this.#store.values.list(this.#scope, KEY_PREFIX).map(({ value }) => value as MemoryItem);
  }

  get(namespace: string[], key: string): MemoryItem | undefined {
    return this.#store.values.get(this.#scope, documentKey(namespace, key)) as MemoryItem | undefined;
  }

  /** A null value deletes. */
  put(namespace: string[], key: string, value: JsonObject | null): void {
    if (value === null) return this.#store.values.delete(this.#scope, documentKey(namespace, key));
    this.#store.transaction(() => {
      const now = Date.now();
      const item = { namespace, key, value, createdAt: this.get(namespace, key)?.createdAt ?? now, updatedAt: now };
      this.#store.values.set(this.#scope, documentKey(namespace, key), item);
    });
  }

  /** By their paths as the agent sees them, under `/memories/`. */
  files(): { path: string; content: string; updatedAt: number }[] {
    return this.items().map(({ key, value, updatedAt }) => ({
      path: memoryPath(key),
      content: memoryText(value),
      updatedAt,
    }));
  }

  /** A null content deletes. */
  writeFile(path: string, content: string | null): void {
    const key = path.slice(MOUNT.length);
    const isInside = path.startsWith(`${MOUNT}/`) && !/\/\.{0,2}(\/|$)/.test(key);
    if (!isInside) throw new UserError('invalid', `${path} is not the path of a file under ${MOUNT}/.`);
    this.#store.transaction(() => {
      const earlier = this.items().find((item) => item.key === key);
      const now = new Date().toISOString();
      const file = content === null ? null : { created_at: now, ...earlier?.value, content, modified_at: now };
      this.put(earlier?.namespace ?? DEFAULT_NAMESPACE, key, file);
    });
  }
}
