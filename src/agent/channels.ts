import { ReducedValue, StateSchema } from '@langchain/langgraph';
import { filesValue } from 'deepagents';
import { z } from 'zod';
import { type AssetEntry, mergeSources, type Source, type StateFile, type Workspace } from './state.ts';

/** It holds only what changed, and null for a path that was deleted. */
export interface WorkspaceUpdate {
  files?: Record<string, StateFile | null>;
  assets?: Record<string, AssetEntry | null>;
  sources?: Workspace['sources'];
}

function mergeAssets(current: Workspace['assets'] = {}, update: WorkspaceUpdate['assets'] = {}): Workspace['assets'] {
  const merged = { ...current };
  for (const [path, entry] of Object.entries(update)) {
    if (entry) merged[path] = entry;
    else delete merged[path];
  }
  return merged;
}

const assetEntry = z.object({ mimeType: z.string(), sizeBytes: z.number() });
const sources = z.record(z.string(), z.custom<Source>());

export const workspaceSchema = new StateSchema({
  files: filesValue,
  assets: new ReducedValue(
    z.record(z.string(), assetEntry).default(() => ({})),
    { inputSchema: z.record(z.string(), assetEntry.nullable()).optional(), reducer: mergeAssets },
  ),
  sources: new ReducedValue(
    sources.default(() => ({})),
    { inputSchema: sources.optional(), reducer: mergeSources },
  ),
});

/** LangChain hands state to tools and backends untyped. */
export function workspaceOf(state: unknown): Workspace {
  const { files = {}, assets = {}, sources = {} } = (state ?? {}) as Partial<Workspace>;
  return { files, assets, sources };
}

export function textFile(content: string, nowMs: number, previous?: StateFile): StateFile {
  const date = new Date(nowMs).toISOString();
  return {
    content,
    mimeType: previous?.mimeType ?? 'text/markdown',
    created_at: previous?.created_at ?? date,
    modified_at: date,
  };
}
