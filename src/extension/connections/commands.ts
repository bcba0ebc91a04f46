import * as vscode from 'vscode';
import { UserError } from '../../log/user-error.ts';
import type { ConnectionView } from '../../protocol/queries.ts';
import type { Extension } from '../extension.ts';
import { plainText } from '../plain-text.ts';
import { type MenuItem, showMenu, withProgress } from '../quick-input.ts';
import { askKey, askModel, askOffers, connect, removeConnection } from './connect.ts';

export function registerConnections(ext: Extension): void {
  ext.command('agentXray.connect', () => connectAndSay(ext));

  ext.command('agentXray.manageConnections', async () => {
    const connections = await ext.client.query('connections.list', {});
    await showMenu('Connections', 'Pick a connection to test, change or remove', [
      ...connections.map((connection) => ({ ...connectionItem(connection), run: () => manage(ext, connection) })),
      { label: '$(add) Connect a Model…', run: () => connectAndSay(ext) },
    ]);
  });
}

export function connectionItem(connection: ConnectionView): vscode.QuickPickItem {
  const { name, model, isDefault, problem, baseUrl, offers } = connection;
  return {
    label: `$(${problem ? 'warning' : 'plug'}) ${plainText(name)}`,
    description: plainText(isDefault ? `${model} · default` : model),
    detail: plainText(problem ?? `${baseUrl} · ${offers.join(', ')}`),
  };
}

async function connectAndSay(ext: Extension): Promise<string | undefined> {
  const id = await connect(ext);
  const connection = (await ext.client.query('connections.list', {})).find((listed) => listed.id === id);
  if (!connection) return undefined;
  const buttons = connection.isDefault || !connection.offers.includes('completions') ? [] : ['Use for New Sessions'];
  const said = vscode.window.showInformationMessage(
    plainText(`Added ${connection.name}, with ${connection.model}.`),
    ...buttons,
  );
  ext.background(said.then((picked) => (picked ? makeDefault(ext, connection) : undefined)));
  return id;
}

function makeDefault(ext: Extension, { id }: ConnectionView) {
  return ext.client.act('defaults.set', { config: { connectionId: id } });
}

export function testConnection(ext: Extension, { id, name }: ConnectionView) {
  return withProgress(`Asking ${name} for its models`, () => ext.client.act('connection.test', { id }));
}

async function manage(ext: Extension, connection: ConnectionView): Promise<void> {
  const { id, baseUrl } = connection;
  const name = plainText(connection.name);

  async function test() {
    const { ok, message } = await testConnection(ext, connection);
    if (!ok) throw new UserError('unavailable', `${name}: ${message}`);
    void vscode.window.showInformationMessage(plainText(`${name}: ${message}`));
  }
  async function changeModel() {
    const model = await askModel(name, (await testConnection(ext, connection)).models, connection.model);
    if (model !== undefined) await ext.client.act('connection.update', { id, model });
  }
  async function changeOffers() {
    const offers = await askOffers(name);
    if (offers) await ext.client.act('connection.update', { id, offers });
  }
  async function changeKey() {
    const key = await askKey(baseUrl, true);
    if (key === undefined) return;
    await ext.keys.set(connection, key);
    // An update with no fields tells every client that the connection may work now.
    await ext.client.act('connection.update', { id });
    await test();
  }
  async function rename() {
    const typed = await vscode.window.showInputBox({ title: 'Rename Connection', value: connection.name });
    if (typed?.trim()) await ext.client.act('connection.update', { id, name: typed.trim() });
  }
  async function remove() {
    const detail = 'Its key is deleted too. Sessions that used it can still be read.';
    const sure = await vscode.window.showWarningMessage(`Remove ${name}?`, { modal: true, detail }, 'Remove');
    if (sure) await removeConnection(ext, connection);
  }

  const items: (MenuItem | false)[] = [
    { label: '$(beaker) Test', description: 'Lists its models, which costs nothing', run: test },
    !connection.isDefault && { label: '$(star) Use for New Sessions', run: () => makeDefault(ext, connection) },
    { label: '$(sparkle) Change Model…', description: plainText(connection.model), run: changeModel },
    connection.credential.kind === 'editor' && { label: '$(key) Change Key…', run: changeKey },
    { label: '$(checklist) Change What It Offers…', description: connection.offers.join(', '), run: changeOffers },
    { label: '$(edit) Rename…', run: rename },
    { label: '$(trash) Remove', run: remove },
  ];
  await showMenu(
    name,
    plainText(baseUrl),
    items.filter((item) => item !== false),
  );
}
