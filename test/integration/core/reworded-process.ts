/** Runs the product with every prompt reworded, and prints the labels of a new session and of the recording named. */
import { registerHooks } from 'node:module';

registerHooks({
  load(url, context, next) {
    const loaded = next(url, context);
    if (!url.endsWith('/src/agent/prompts.ts')) return loaded;
    const source = String(loaded.source as Buffer).replace(/You are |## |agent_memory|memory_guidelines/g, '$&New');
    return { ...loaded, source };
  },
});

const { SessionIndex } = await import('../../../src/core/session/session-index.ts');
const { rowsOf } = await import('../../../src/core/accounting/rows/rows.ts');
const { importFile } = await import('../../../src/sources/files/read-file.ts');
const { closeRigs, startRig } = await import('../../support/session-rig.ts');

function systemRowsOf(log) {
  const index = SessionIndex.of(log);
  const rows = rowsOf(index, index.calls[0]).filter(({ kind }) => kind === 'system');
  return rows.map(({ label, text }) => ({ label, text: text.trim() }));
}

const rig = await startRig({ script: [{ text: 'Hello' }] });
await rig.send('Hi');
const fresh = systemRowsOf(rig.recording());
await closeRigs();
console.log(JSON.stringify({ fresh, released: systemRowsOf(await importFile(process.argv[2])) }));
