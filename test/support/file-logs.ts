import { sha256 } from '../../src/agent/hash.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { agentChecks } from '../../src/runtime/agent-checks.ts';

/** A log that no session would write. Each maker gets a function that stores a text as a blob. */
export function indexOf(...makers) {
  const blobs = new Map();
  function blob(text) {
    const bytes = Buffer.from(text);
    blobs.set(sha256(bytes), bytes);
    return { hash: sha256(bytes), sizeBytes: bytes.length };
  }
  const events = makers.map((make, at) => ({ seq: at + 1, at, ...make(blob) }));
  return SessionIndex.of({ events, readBlob: (hash) => blobs.get(hash) }, {}, agentChecks);
}

export const edited = (files) => (blob) => ({
  kind: 'files.edited',
  by: 'test',
  changes: Object.entries(files).map(([path, text]) => ({ path, content: blob(text) })),
});
