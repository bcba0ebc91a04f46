/** `import`. A new session has no owner to ask, so it needs no daemon. */
import { resolve } from 'node:path';
import { UserError } from '../../core/log/user-error.ts';
import { importSession } from '../../runtime/daemon/transfers.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { openStore } from '../../runtime/store/open-store.ts';
import { newSessionId } from '../../runtime/store/store.ts';
import { resolveName } from './read-log.ts';
import { tell } from './terminal-text.ts';

const MAX_WARNINGS = 20;

export async function importIntoStore(name: string): Promise<void> {
  const { path, session } = await resolveName(name);
  if (session) throw new UserError('invalid', `Session ${session.id} is stored already.`);
  const store = openStore(kernelHome(process.env));
  try {
    const sessionId = newSessionId();
    const warnings = await importSession(store, { sessionId, path: resolve(path) });
    for (const warning of warnings.slice(0, MAX_WARNINGS)) tell(warning);
    console.log(sessionId);
  } finally {
    store.dispose();
  }
}
