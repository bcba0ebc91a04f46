/** Mirrors into the log what an agent keeps in its server's store: long-term memory, and our own agent's binaries. */
import { assetsNamespace, MEMORY_DIR, MEMORY_NAMESPACE } from '../../agent/state.ts';
import { asObject, asText } from '../../core/calls/json.ts';
import type { Json, Place } from '../../core/log/events.ts';
import { fileText } from '../../sources/langgraph/task-state.ts';
import type { Entry, SessionLog } from '../turns/session-log.ts';
import type { SessionState } from '../turns/state.ts';
import type { Snapshot } from './history.ts';
import { isConnectionLost, type Server } from './server.ts';

const MAX_MEMORIES = 500;

export interface ServerMemory {
  /** Where a new file goes. */
  namespace: string[];
  /** By path. */
  files: Map<string, string>;
}

/**
 * Looks only where our agent and a stock Deep Agent keep memory, since other namespaces may be other people's.
 * Undefined where the server has no store, or keeps it closed.
 */
export async function fetchMemory(server: Server, assistantId: string): Promise<ServerMemory | undefined> {
  try {
    for (const namespace of [MEMORY_NAMESPACE, [assistantId, 'filesystem'], ['filesystem']]) {
      const { items } = await server.sdk.store.searchItems(namespace, { limit: MAX_MEMORIES });
      const own = items.filter((item) => item.namespace.length === namespace.length && 'content' in item.value);
      const pathOf = (key: string) => MEMORY_DIR + key.replace(/^\/(memories\/)?/, '');
      if (own.length > 0)
        return { namespace, files: new Map(own.map(({ key, value }) => [pathOf(key), fileText(value as Json)])) };
    }
    return { namespace: MEMORY_NAMESPACE, files: new Map() };
  } catch (error) {
    if (isConnectionLost(error)) throw error;
    return undefined;
  }
}

export interface FetchedAsset {
  path: string;
  mimeType: string;
  bytes: Uint8Array;
}

/** The binaries in the state's listing, less those that are `known` by path and size. */
export async function fetchAssets(
  server: Server,
  { thread, snapshot }: { thread: string; snapshot: Snapshot | undefined },
  known?: SessionState['assets'],
): Promise<FetchedAsset[]> {
  const assets: FetchedAsset[] = [];
  for (const [path, entry] of Object.entries(asObject(snapshot?.values.assets))) {
    const { sizeBytes, mimeType } = asObject(entry);
    if (typeof sizeBytes !== 'number' || known?.get(path)?.content.sizeBytes === sizeBytes) continue;
    const item = await server.sdk.store.getItem(assetsNamespace(thread), path).catch((error: unknown) => {
      if (isConnectionLost(error)) throw error;
    });
    const base64 = asText(asObject(item?.value as Json).base64);
    if (base64 !== '') assets.push({ path, mimeType: asText(mimeType), bytes: Buffer.from(base64, 'base64') });
  }
  return assets;
}

export function assetEntries(log: SessionLog, assets: FetchedAsset[], place: Place): Entry[] {
  return assets.map(({ bytes, ...asset }) => ({
    kind: 'asset.stored',
    ...place,
    ...asset,
    content: log.putBlob(bytes),
  }));
}
