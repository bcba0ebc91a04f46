import type { MessagePort, Worker } from 'node:worker_threads';
import { createMessageConnection, type MessageConnection } from 'vscode-jsonrpc/node';
import { portEnds } from '../core/protocol/port-connection.ts';

export function threadConnection(port: MessagePort | Worker): MessageConnection {
  const ends = portEnds({
    // As text, so that a view model is the same here as over a socket or in a webview.
    post: (message) => port.postMessage(JSON.stringify(message)),
    onMessage(listener) {
      const receive = (text: string) => listener(JSON.parse(text));
      port.on('message', receive);
      return { dispose: () => void port.off('message', receive) };
    },
  });
  return createMessageConnection(...ends);
}
