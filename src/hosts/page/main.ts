/** The page's worker. Files are read and queries answered here, so that the page itself never stalls. */
import { createMessageConnection } from 'vscode-jsonrpc/browser';
import { config } from 'zod';
import type { OpenRequest } from '../../core/protocol/page.ts';
import { portEnds } from '../../core/protocol/port-connection.ts';
import { answer, serveClient } from '../../core/protocol/rpc.ts';
import { PageSessions } from './sessions.ts';

declare global {
  /** The vocabulary as JSON, for the tokenizer that scripts/lib/page-bundles.mjs makes. It comes before any query. */
  var pageTokens: ArrayBuffer;
}

// The page's policy forbids the code that zod would compile.
config({ jitless: true });

/** A timer would wait for 4 ms. */
function pause(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise<void>((resolve) => {
    port1.addEventListener('message', () => resolve());
    port1.start();
    port2.postMessage(null);
  }).finally(() => port1.close());
}

const connection = createMessageConnection(
  ...portEnds({
    post: (message) => postMessage(message),
    onMessage(listener) {
      const receive = ({ data }: MessageEvent<unknown>) => {
        if (data instanceof ArrayBuffer) globalThis.pageTokens = data;
        else listener(data);
      };
      addEventListener('message', receive);
      return { dispose: () => removeEventListener('message', receive) };
    },
  }),
);
const sessions = new PageSessions(pause);
serveClient(connection, sessions);
answer(connection, 'page.open', (request: OpenRequest) => sessions.open(request));
answer(connection, 'page.csv', ({ sessionId }: { sessionId: string }) => sessions.csv(sessionId));
connection.listen();
