/**
 * A transparent terminal's proxy. It follows the program's own proxy variables, and on the main thread the editor would
 * put its settings in their place.
 */
import { answer, tell } from '../../../core/protocol/rpc.ts';
import { preloadFile } from '../../../runtime/paths.ts';
import { parentConnection } from '../../../runtime/thread.ts';
import {
  startTransparentProxy,
  type TransparentOptions,
  type TransparentProxy,
} from '../../../sources/proxy/transparent/proxy.ts';
import { sendExchanges } from '../daemon/exchanges.ts';

export type ProxyJob = Pick<TransparentOptions, 'env' | 'hosts' | 'inFiles'>;

const editor = parentConnection();
let proxy: TransparentProxy | undefined;

answer(editor, 'start', async (job: ProxyJob) => {
  proxy = await startTransparentProxy({
    ...job,
    preloadFile: preloadFile(),
    // Only the main thread knows which run a call belongs to.
    observe: sendExchanges({ sessionId: '' }, (step) => tell(editor, 'exchange', step)),
    warn: (message) => tell(editor, 'warn', { message }),
    onGap: (message) => tell(editor, 'gap', { message }),
  });
  return proxy.env;
});
answer(editor, 'stop', async () => {
  await proxy?.dispose();
  return proxy?.tunnelled() ?? '';
});
editor.listen();
