import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { connectionOf, describeKey } from '../../../core/protocol/connections.ts';
import type { ConnectionView } from '../../../core/protocol/queries.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import { ENVIRONMENT_ID } from '../../../runtime/kernel/connections.ts';
import type { Extension } from '../extension.ts';
import { isConfirmed, type MenuItem, showMenu, withProgress } from '../quick-input.ts';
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
  const connections = await ext.client.query('connections.list', {});
  const connection = connections.find((listed) => listed.id === id);
  if (!connection) return undefined;
  if (connection.offers.includes('completions')) await giveToUnconnectedSession(ext, connection, connections);
  const added = `Added ${connection.name}, with ${connection.model}.`;
  if (connection.isDefault || !connection.offers.includes('completions')) {
    ext.news.say(added);
  } else {
    const said = vscode.window.showInformationMessage(plainText(added), 'Use for New Sessions');
    ext.background(said.then((picked) => (picked ? makeDefault(ext, connection) : undefined)));
  }
  return id;
}

/** Whoever connects a model while the shown session has none to chat with means it for that session. */
async function giveToUnconnectedSession(ext: Extension, { id }: ConnectionView, all: ConnectionView[]): Promise<void> {
  const { sessionId } = ext.focus.current;
  if (sessionId === null) return;
  const { can, config } = await ext.client.query('session.status', { sessionId });
  const isUnconnected = !connectionOf(config, all)?.offers.includes('completions');
  if (can.configure && isUnconnected)
    await ext.client.act('session.configure', { sessionId, config: { connectionId: id } });
}

function makeDefault(ext: Extension, { id }: ConnectionView) {
  return ext.client.act('defaults.set', { config: { connectionId: id } });
}

export function testConnection(ext: Extension, { id, name }: ConnectionView) {
  return withProgress(`Asking ${name} for its models`, () => ext.client.act('connection.test', { id }));
}

async function manage(ext: Extension, connection: ConnectionView): Promise<void> {
  const { id, baseUrl, credential } = connection;
  const name = plainText(connection.name);

  async function test() {
    const { ok, message } = await testConnection(ext, connection);
    if (!ok) throw new UserError('unavailable', `${name}: ${message}`);
    ext.news.say(`${name}: ${message}`);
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
    const key = await askKey(name, baseUrl, true);
    if (key === undefined) return;
    await ext.keys.set(connection, key);
    await ext.client.act('connection.update', { id, credential: { kind: 'editor' } });
    await test();
  }
  async function removeKey() {
    if (!(await isConfirmed(`Remove the key of ${name}?`, 'Remove', 'Its requests will carry no key.'))) return;
    await ext.client.act('connection.update', { id, credential: { kind: 'none' } });
    await ext.keys.delete(connection);
  }
  async function rename() {
    const typed = await vscode.window.showInputBox({ title: 'Rename Connection', value: connection.name });
    if (typed?.trim()) await ext.client.act('connection.update', { id, name: typed.trim() });
  }
  async function remove() {
    const detail = 'Its key is deleted too. Sessions that used it can still be read.';
    if (await isConfirmed(`Remove ${name}?`, 'Remove', detail)) await removeConnection(ext, connection);
  }

  const testItem = { label: '$(beaker) Test', description: 'Lists its models, which costs nothing', run: test };
  if (id === ENVIRONMENT_ID) {
    await showMenu(name, 'It comes from OPENAI_BASE_URL and OPENAI_API_KEY, so it cannot be changed here', [
      testItem,
      { label: '$(add) Connect a Model…', description: 'With a key of your own', run: () => connectAndSay(ext) },
    ]);
    return;
  }
  const hasKey = credential.kind !== 'none';
  const items: (MenuItem | false)[] = [
    testItem,
    !connection.isDefault && { label: '$(star) Use for New Sessions', run: () => makeDefault(ext, connection) },
    { label: '$(sparkle) Change Model…', description: plainText(connection.model), run: changeModel },
    { label: `$(key) ${hasKey ? 'Change' : 'Add a'} Key…`, description: describeKey(credential), run: changeKey },
    hasKey && { label: '$(circle-slash) Remove Key', run: removeKey },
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
