/** The webview's one line to the editor. It carries the client interface and the `view.*` messages. */
import { createMessageConnection } from 'vscode-jsonrpc/browser';
import type { Client } from '../../src/core/protocol/client.ts';
import { portEnds } from '../../src/core/protocol/port-connection.ts';
import { ask, connectClient } from '../../src/core/protocol/rpc.ts';

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
};

export const host = acquireVsCodeApi();

export const connection = createMessageConnection(
  ...portEnds({
    post: (message) => host.postMessage(message),
    onMessage(listener) {
      const receive = (event: MessageEvent<unknown>) => listener(event.data);
      window.addEventListener('message', receive);
      return { dispose: () => window.removeEventListener('message', receive) };
    },
  }),
);

export const client = connectClient(connection);

export const act: Client['act'] = (name, params, actionId = crypto.randomUUID()) => client.act(name, params, actionId);

/** Runs one of our own `agentXray.*` commands. */
export function runCommand<Result = unknown>(command: string, ...args: unknown[]): Promise<Result> {
  return ask(connection, 'view.command', { command, args });
}
