/** The editor's entry point. It only registers things: the daemon, and all that is heavy, loads on first use. */
import type * as vscode from 'vscode';
import type { Client } from '../../core/protocol/client.ts';
import { Extension } from './extension.ts';
import { features } from './features.ts';

let extension: Extension | undefined;

/** Other extensions get the same client interface that our own views use. */
export function activate(context: vscode.ExtensionContext): { client: Client } {
  extension = new Extension(context);
  for (const register of features) register(extension);
  return { client: extension.client };
}

export async function deactivate(): Promise<void> {
  await extension?.dispose();
}
