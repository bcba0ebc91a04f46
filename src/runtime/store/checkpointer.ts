import { isDeepStrictEqual } from 'node:util';
import type { RunnableConfig } from '@langchain/core/runnables';
import {
  BaseCheckpointSaver,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointPendingWrite,
  type CheckpointTuple,
  compareWritesSortKeys,
  getCheckpointId,
  maxChannelVersion,
  type PendingWrite,
  TASKS,
  WRITES_IDX_MAP,
  writesSortKey,
} from '@langchain/langgraph-checkpoint';
import { StateEncoder } from './state-encoder.ts';
import type { CheckpointKey, CheckpointTable, Store } from './store.ts';

/** A short value's JSON in place, or the number of a long one. */
type StoredValue = string | number;

interface StoredState {
  checkpoint: Omit<Checkpoint, 'channel_values' | 'id'>;
  parentId?: string;
  metadata: string;
  values: Record<string, StoredValue>;
}

type StoredWrite = [taskId: string, index: number, channel: string, value: StoredValue, taskPath: string];

interface Address {
  thread_id?: string;
  checkpoint_ns?: string;
}

const MAX_INLINE_BYTES = 160;

function configOf({ threadId, namespace, id }: CheckpointKey): RunnableConfig {
  return { configurable: { thread_id: threadId, checkpoint_ns: namespace, checkpoint_id: id } };
}

function keyOf(config: RunnableConfig, id: string): CheckpointKey {
  const { thread_id: threadId, checkpoint_ns: namespace = '' }: Address = config.configurable ?? {};
  if (threadId === undefined) throw new Error('Saving a checkpoint needs a "thread_id" in the configuration.');
  if (!id) throw new Error('Saving writes needs a "checkpoint_id" in the configuration.');
  return { threadId, namespace, id };
}

function sortKey([taskId, index, , , taskPath]: StoredWrite) {
  return writesSortKey(taskPath, taskId, index);
}

/**
 * LangGraph's checkpoints for one session, which are deleted with it. A channel that did not change is a reference to
 * the parent's value; versions are compared with the parent alone, since two branches count through the same numbers.
 */
export class SqliteCheckpointer extends BaseCheckpointSaver {
  readonly #store: Store;
  readonly #table: CheckpointTable;
  readonly #encoder = new StateEncoder(this.serde);

  constructor(store: Store, sessionId: string) {
    super();
    this.#store = store;
    this.#table = store.checkpoints(sessionId);
  }

  async getTuple(config: RunnableConfig): Promise<CheckpointTuple | undefined> {
    const { thread_id: threadId, checkpoint_ns: namespace = '' }: Address = config.configurable ?? {};
    if (threadId === undefined) return undefined;
    const [key] = this.#table.list({ threadId, namespace, id: getCheckpointId(config) || undefined, limit: 1 });
    const state = key && this.#readState(key);
    return state && this.#toTuple(key, state);
  }

  async *list(config: RunnableConfig, options: CheckpointListOptions = {}): AsyncGenerator<CheckpointTuple> {
    const { thread_id: threadId, checkpoint_ns: namespace }: Address = config.configurable ?? {};
    const id = getCheckpointId(config) || undefined;
    const beforeId = getCheckpointId(options.before ?? {}) || undefined;
    const filter = Object.entries(options.filter ?? {});
    let remaining = options.limit ?? Infinity;
    for (const key of this.#table.list({ threadId, namespace, id, beforeId })) {
      if (remaining <= 0) return;
      const state = this.#readState(key);
      if (!state) continue;
      const metadata = await this.#load<Record<string, unknown>>(state.metadata);
      if (!filter.every(([field, wanted]) => isDeepStrictEqual(metadata[field], wanted))) continue;
      remaining--;
      yield await this.#toTuple(key, state);
    }
  }

  async put(
    config: RunnableConfig,
    checkpoint: Checkpoint,
    metadata: CheckpointMetadata,
    newVersions: ChannelVersions,
  ): Promise<RunnableConfig> {
    const { id, channel_values: channelValues, ...rest } = checkpoint;
    const key = keyOf(config, id);
    const parentId = getCheckpointId(config) || undefined;
    const parent = parentId === undefined ? undefined : this.#readState({ ...key, id: parentId });
    // Only a thread's first input is taken at its word: a fork or a copy declares nothing new, yet needs every value.
    const isFirst = parentId === undefined && metadata.source === 'input';
    const values: StoredState['values'] = {};
    const changed: Promise<[string, Buffer]>[] = [];
    for (const [channel, value] of Object.entries(channelValues)) {
      const isNew = channel in newVersions;
      const hasParentVersion = parent?.checkpoint.channel_versions[channel] === rest.channel_versions[channel];
      const inherited = hasParentVersion && !isNew ? parent?.values[channel] : undefined;
      if (inherited !== undefined) values[channel] = inherited;
      else if (isNew || !isFirst) {
        changed.push(this.#encoder.encode(value).then((bytes) => [channel, bytes]));
      }
    }
    const [metadataBytes, encoded] = await Promise.all([this.#encoder.encode(metadata), Promise.all(changed)]);
    this.#store.transaction(() => {
      for (const [channel, bytes] of encoded) values[channel] = this.#save(bytes);
      const state: StoredState = { checkpoint: rest, parentId, metadata: metadataBytes.toString(), values };
      this.#table.write(key, 'state', JSON.stringify(state));
    });
    return configOf(key);
  }

  async putWrites(config: RunnableConfig, writes: PendingWrite[], taskId: string, taskPath = ''): Promise<void> {
    const key = keyOf(config, getCheckpointId(config));
    const encoded = await Promise.all(
      writes.map(async ([channel, value], position) => ({
        channel,
        index: WRITES_IDX_MAP[channel] ?? position,
        bytes: await this.#encoder.encode(value),
      })),
    );
    this.#store.transaction(() => {
      const stored = this.#readWrites(key);
      for (const { channel, index, bytes } of encoded) {
        const earlier = stored.findIndex((write) => write[0] === taskId && write[1] === index);
        // A task that runs again keeps its first results, but its latest error, interrupt or resume value.
        if (earlier >= 0 && index >= 0) continue;
        stored[earlier >= 0 ? earlier : stored.length] = [taskId, index, channel, this.#save(bytes), taskPath];
      }
      stored.sort((a, b) => compareWritesSortKeys(sortKey(a), sortKey(b)));
      this.#table.write(key, 'writes', JSON.stringify(stored));
    });
  }

  async deleteThread(threadId: string): Promise<void> {
    this.#table.deleteThread(threadId);
  }

  /** Starts a thread with another's last checkpoint and its writes. Undefined where that one has none. */
  copyLatest(fromThreadId: string, threadId: string): { hasPendingWrites: boolean } | undefined {
    return this.#store.transaction(() => {
      const latest = this.#latest(fromThreadId);
      if (!latest) return undefined;
      const copy = { ...latest.key, threadId };
      const writes = this.#readWrites(latest.key);
      this.#table.write(copy, 'state', JSON.stringify({ ...latest.state, parentId: undefined }));
      if (writes.length > 0) this.#table.write(copy, 'writes', JSON.stringify(writes));
      return { hasPendingWrites: writes.length > 0 };
    });
  }

  /** One channel of a thread's last checkpoint and the writes pending for it, without reviving the others. */
  async readChannel(
    threadId: string,
    channel: string,
    namespace = '',
  ): Promise<{ value: unknown; pending: unknown[] }> {
    const latest = this.#latest(threadId, namespace);
    const stored = latest?.state.values[channel];
    const writes = latest ? this.#readWrites(latest.key).filter(([, , name]) => name === channel) : [];
    return {
      value: stored === undefined ? undefined : await this.#load(stored),
      pending: await Promise.all(writes.map(([, , , write]) => this.#load(write))),
    };
  }

  #latest(threadId: string, namespace = ''): { key: CheckpointKey; state: StoredState } | undefined {
    const [key] = this.#table.list({ threadId, namespace, limit: 1 });
    const state = key && this.#readState(key);
    return state && { key, state };
  }

  async #toTuple(key: CheckpointKey, state: StoredState): Promise<CheckpointTuple> {
    const values = await Promise.all(
      Object.entries(state.values).map(async ([channel, value]) => [channel, await this.#load(value)] as const),
    );
    const checkpoint: Checkpoint = { ...state.checkpoint, id: key.id, channel_values: Object.fromEntries(values) };
    const parent = state.parentId === undefined ? undefined : { ...key, id: state.parentId };
    if (checkpoint.v < 4 && parent) await this.#adoptPendingSends(checkpoint, parent);
    return {
      config: configOf(key),
      checkpoint,
      metadata: await this.#load<CheckpointMetadata>(state.metadata),
      pendingWrites: await this.#loadWrites(key),
      ...(parent && { parentConfig: configOf(parent) }),
    };
  }

  /** Before format 4, a checkpoint's sends were kept among its parent's writes. */
  async #adoptPendingSends(checkpoint: Checkpoint, parent: CheckpointKey): Promise<void> {
    const sends = (await this.#loadWrites(parent)).filter(([, channel]) => channel === TASKS);
    const versions = Object.values(checkpoint.channel_versions);
    checkpoint.channel_values[TASKS] = sends.map(([, , send]) => send);
    checkpoint.channel_versions[TASKS] =
      versions.length > 0 ? maxChannelVersion(...versions) : this.getNextVersion(undefined);
  }

  #loadWrites(key: CheckpointKey): Promise<CheckpointPendingWrite[]> {
    return Promise.all(
      this.#readWrites(key).map(
        async ([taskId, , channel, value]): Promise<CheckpointPendingWrite> => [
          taskId,
          channel,
          await this.#load(value),
        ],
      ),
    );
  }

  #readState(key: CheckpointKey): StoredState | undefined {
    const text = this.#table.read(key, 'state');
    return text === undefined ? undefined : (JSON.parse(text) as StoredState);
  }

  #readWrites(key: CheckpointKey): StoredWrite[] {
    return JSON.parse(this.#table.read(key, 'writes') ?? '[]') as StoredWrite[];
  }

  #save(bytes: Buffer): StoredValue {
    return bytes.length <= MAX_INLINE_BYTES ? bytes.toString() : this.#table.putValue(bytes);
  }

  #load<Value = unknown>(value: StoredValue): Promise<Value> {
    if (typeof value === 'string') return this.serde.loadsTyped('json', value);
    return this.#encoder.decode(this.#table.getValue(value)) as Promise<Value>;
  }
}
