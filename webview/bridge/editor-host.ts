import { createMessageConnection } from 'vscode-jsonrpc/browser';
import { portEnds } from '../../src/core/protocol/port-connection.ts';
import type { Preferences } from '../../src/core/protocol/preferences.ts';
import { ask, connectClient, tell } from '../../src/core/protocol/rpc.ts';
import type { Focus } from '../../src/core/protocol/view.ts';
import type { Host } from './host.ts';

declare function acquireVsCodeApi(): Pick<Host, 'getState' | 'setState'> & { postMessage(message: unknown): void };

/** The webview's one line to the editor. It carries the client interface and the `view.*` messages. */
export function editorHost(): Host {
  const editor = acquireVsCodeApi();
  const connection = createMessageConnection(
    ...portEnds({
      post: (message) => editor.postMessage(message),
      onMessage(listener) {
        const receive = (event: MessageEvent<unknown>) => listener(event.data);
        window.addEventListener('message', receive);
        return { dispose: () => window.removeEventListener('message', receive) };
      },
    }),
  );
  return {
    client: connectClient(connection),
    async start(onFocus, onPreferences) {
      connection.onNotification('view.focus', onFocus);
      connection.onNotification('view.preferences', onPreferences);
      connection.listen();
      await Promise.all([
        ask<Focus>(connection, 'view.ready', {}).then(onFocus),
        ask<Preferences>(connection, 'view.preferences', {}).then(onPreferences),
      ]);
    },
    setFocus: (change) => tell(connection, 'view.focus', change),
    canRun: () => true,
    runCommand: (command, args) => ask(connection, 'view.command', { command, args }),
    getState: () => editor.getState(),
    setState: (state) => editor.setState(state),
  };
}
