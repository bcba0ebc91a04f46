/** The guided way to a server that somebody else runs: its URL, a key if it wants one, a graph and a thread. */
import * as vscode from 'vscode';
import type { ServerAddress } from '../../../core/log/config.ts';
import { isLoopback } from '../../../core/log/exchange.ts';
import { normalizeBaseUrl } from '../../../runtime/kernel/base-url.ts';
import { DEV_SERVER_URL, endpointOf, SERVER_KEY_ID } from '../../../runtime/langgraph/server-access.ts';
import type { Extension } from '../extension.ts';
import { askUrl } from '../quick-input.ts';
import { pickAndAttach, ATTACH_TITLE as title, whileAsking } from './pickers.ts';

type Credential = ServerAddress['credential'];

const LAST_SERVER = 'lastServer';

export function registerAttach(ext: Extension): void {
  ext.command('agentXray.attachServer', async () => {
    const { globalState } = ext.context;
    const last = globalState.get<ServerAddress>(LAST_SERVER);
    const box = { title, prompt: 'The URL of the LangGraph server.', value: last?.url ?? DEV_SERVER_URL };
    const url = await askUrl(box, (text) => normalizeBaseUrl(text, "The server's URL", DEV_SERVER_URL));
    if (url === undefined) return undefined;

    const access = { env: process.env, fetch, secrets: ext.keys.get };
    const name = { id: SERVER_KEY_ID, baseUrl: url };
    const remembered: Credential =
      last?.url === url ? last.credential : { kind: (await ext.keys.get(name)) ? 'editor' : 'none' };
    let credential: Credential | undefined = remembered;
    while (credential) {
      // A key that has gone missing is asked for again.
      const endpoint = await endpointOf({ url, credential }, access).catch((error: unknown) => {
        if (credential !== remembered) throw error;
      });
      const server = endpoint && { url, key: endpoint.key };
      if (server && (await whileAsking(`Reaching ${url}`, () => ext.client.task('serverAdmits', server)))) {
        await globalState.update(LAST_SERVER, { url, credential });
        return pickAndAttach(ext, server, { credential });
      }
      if (credential.kind === 'editor') await ext.keys.delete(name);
      credential = await askForCredential(ext, url, Boolean(endpoint?.key));
    }
    return undefined;
  });
}

async function askForCredential(ext: Extension, url: string, wasRefused: boolean): Promise<Credential | undefined> {
  const enter = { label: '$(key) Enter a key', detail: 'Kept in the editor’s secret storage' };
  const name = { label: '$(symbol-variable) Name a variable', detail: 'Read from the editor’s environment each time' };
  const placeHolder = wasRefused ? 'The server refused that key' : 'The server wants a key';
  const picked = await vscode.window.showQuickPick([enter, name], { title, placeHolder, ignoreFocusOut: true });
  if (!picked) return undefined;

  const { protocol, host } = new URL(url);
  const destination = `It is sent only to ${url}${protocol === 'http:' && !isLoopback(host) ? ', unencrypted' : ''}.`;
  if (picked === name) {
    const variable = await vscode.window.showInputBox({
      title,
      prompt: `The variable that holds the key. ${destination}`,
      placeHolder: 'LANGSMITH_API_KEY',
      ignoreFocusOut: true,
      validateInput: (text) => (process.env[text.trim()] ? undefined : 'The editor has no such variable.'),
    });
    return variable === undefined ? undefined : { kind: 'env', variable: variable.trim() };
  }
  const key = await vscode.window.showInputBox({
    title,
    prompt: `The server’s key. ${destination}`,
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[\x20-\x7e]+$/.test(text.trim()) ? undefined : 'A key is one line of plain characters.',
  });
  if (key === undefined) return undefined;
  await ext.keys.set({ id: SERVER_KEY_ID, baseUrl: url }, key.trim());
  return { kind: 'editor' };
}
