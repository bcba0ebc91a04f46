/** Serves one load of a webview's page, over the connection that `protocol/view.ts` describes. */
import * as vscode from 'vscode';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { UserError } from '../../core/log/user-error.ts';
import { portEnds } from '../../core/protocol/port-connection.ts';
import { answer, serveClient, tell } from '../../core/protocol/rpc.ts';
import type { Extension } from './extension.ts';
import { readFocus } from './focus.ts';
import { onPreferencesChange, readPreferences } from './preferences.ts';

export interface Page {
  receive(message: unknown): void;
  dispose(): void;
}

export function servePage(ext: Extension, webview: vscode.Webview): Page {
  const received = new vscode.EventEmitter<unknown>();
  let open = true;
  const post = (message: unknown) => {
    // A late answer to the page before this one would match one of the new page's request ids.
    if (open) void webview.postMessage(message);
  };
  const connection = createMessageConnection(...portEnds({ post, onMessage: received.event }));

  answer(connection, 'view.ready', () => ext.focus.current);
  answer(connection, 'view.preferences', readPreferences);
  answer(connection, 'view.command', ({ command, args }: { command: unknown; args?: unknown }) => {
    if (typeof command !== 'string' || !command.startsWith('agentXray.')) {
      throw new UserError('invalid', "A view may run only Agent X-ray's own commands.");
    }
    return vscode.commands.executeCommand(command, ...(Array.isArray(args) ? (args as unknown[]) : []));
  });
  // A full echo could arrive after the page's next change, and undo it.
  let movedByPage = false;
  connection.onNotification('view.focus', (patch: unknown) => {
    movedByPage = true;
    ext.focus.set(readFocus(patch));
    movedByPage = false;
  });

  const parts = vscode.Disposable.from(
    serveClient(connection, ext.client),
    ext.focus.onChange((focus) =>
      tell(connection, 'view.focus', movedByPage ? { selectedAt: focus.selectedAt } : focus),
    ),
    onPreferencesChange((preferences) => tell(connection, 'view.preferences', preferences)),
    connection,
    received,
  );
  connection.listen();
  return {
    receive: (message) => received.fire(message),
    dispose() {
      open = false;
      parts.dispose();
    },
  };
}
