import { createMiddleware } from 'langchain';
import { z } from 'zod';
import { memoryBackend } from './backend.ts';
import { memoryPrompt } from './prompts.ts';
import { MEMORY_DIR } from './state.ts';

/** Memory is paid for in every request, so past this the prompt only names a file. */
const MAX_LOADED_CHARS = 24_000;

async function loadMemories(): Promise<Record<string, string>> {
  const backend = memoryBackend();
  const { files = [] } = await backend.glob('**', '/');
  const contents: Record<string, string> = {};
  let room = MAX_LOADED_CHARS;
  for (const key of files.map((file) => file.path).sort()) {
    const content = (await backend.readRaw(key)).data?.content;
    if (typeof content !== 'string') continue;
    const fits = content.length <= room;
    if (fits) room -= content.length;
    contents[MEMORY_DIR + key.slice(1)] = fits ? content : '(Too long to load. Open it with read_file.)';
  }
  return contents;
}

/**
 * Stands in for the stock middleware, which loads a fixed list of files once. This loads the whole
 * folder at each turn's start, and not in between, so that saving a memory does not break the cache mid-turn.
 */
export function memoryMiddleware() {
  return createMiddleware({
    name: 'MemoryMiddleware',
    stateSchema: z.object({ memoryContents: z.record(z.string(), z.string()).optional() }),
    beforeAgent: async () => ({ memoryContents: await loadMemories() }),
    wrapModelCall: (request, handler) => {
      const systemMessage = request.systemMessage.concat(memoryPrompt(request.state.memoryContents ?? {}));
      return handler({ ...request, systemMessage });
    },
  });
}
