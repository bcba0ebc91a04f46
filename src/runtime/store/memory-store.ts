import {
  BaseStore,
  InMemoryStore,
  type Item,
  type Operation,
  type OperationResults,
  type PutOperation,
} from '@langchain/langgraph-checkpoint';
import type { JsonObject } from '../../core/log/events.ts';
import { Memory, type MemoryItem, memoryPath, memoryText } from './memory.ts';
import type { Store } from './store.ts';

export interface MemoryStoreOptions {
  /** The kernel's by default. A replay gives its session's id, so that it leaves the user's memory alone. */
  scope?: string;
  /** `path` is under `/memories/`, and a null `content` is a deletion. */
  onChange?: (path: string, content: string | null) => void;
}

/** The harness stores a file with a binary extension as bytes, which JSON would turn into an object of numbers. */
function toJson(value: Record<string, unknown>): JsonObject {
  const { content, ...rest } = value;
  if (!(content instanceof Uint8Array)) return value as JsonObject;
  return { ...(rest as JsonObject), $contentBase64: Buffer.from(content).toString('base64') };
}

function toItem({ namespace, key, value, createdAt, updatedAt }: MemoryItem): Item {
  const { $contentBase64: base64, ...rest } = value;
  const restored =
    typeof base64 === 'string' ? { ...rest, content: new Uint8Array(Buffer.from(base64, 'base64')) } : value;
  return { namespace, key, value: restored, createdAt: new Date(createdAt), updatedAt: new Date(updatedAt) };
}

/** LangGraph's long-term store. Nothing is cached, so one session sees what another has just written. */
export class SqliteMemoryStore extends BaseStore {
  readonly #memory: Memory;
  readonly #onChange: MemoryStoreOptions['onChange'];

  constructor(store: Store, options: MemoryStoreOptions = {}) {
    super();
    this.#memory = new Memory(store, options.scope);
    this.#onChange = options.onChange;
  }

  async batch<Operations extends readonly Operation[]>(operations: Operations): Promise<OperationResults<Operations>> {
    const results: unknown[] = [];
    for (const operation of operations) {
      if ('value' in operation) results.push(this.#put(operation));
      else if ('key' in operation) results.push(this.#get(operation.namespace, operation.key));
      else results.push(await this.#query(operation));
    }
    return results as OperationResults<Operations>;
  }

  #get(namespace: string[], key: string): Item | null {
    const item = this.#memory.get(namespace, key);
    return item ? toItem(item) : null;
  }

  #put({ namespace, key, value }: PutOperation): null {
    const json = value && toJson(value);
    this.#memory.put(namespace, key, json);
    this.#onChange?.(memoryPath(key), json && memoryText(json));
    return null;
  }

  /** Memory is a few notes, so searching a copy in LangGraph's own store is cheap and gives exactly its rules. */
  async #query(operation: Operation): Promise<unknown> {
    const copy = new InMemoryStore();
    await copy.batch(this.#memory.items().map(toItem));
    if (!('namespacePrefix' in operation)) return (await copy.batch([operation]))[0];
    const [found] = await copy.batch([operation]);
    return (found as Item[]).flatMap(({ namespace, key }) => this.#get(namespace, key) ?? []);
  }
}
