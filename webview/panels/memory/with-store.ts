import type { MemoryFile } from '../../../src/core/protocol/queries.ts';
import type { MemoryEntry } from '../../../src/core/views/memory/queries.ts';

/** The store as it is now, with what the session knows of each file that no other session has changed since. */
export function withStore(known: MemoryEntry[], store: MemoryFile[]): MemoryEntry[] {
  return store.map(({ path, content }) => {
    const sizeBytes = new TextEncoder().encode(content).length;
    const entry = known.find((each) => each.path === path);
    const isSame = entry?.sizeBytes === sizeBytes && content.startsWith(entry.preview);
    const unmet = { path, sizeBytes, origin: 'store', reads: 0, inPrompt: false } as const;
    return { ...(isSame ? entry : unmet), preview: content, isCut: false };
  });
}
