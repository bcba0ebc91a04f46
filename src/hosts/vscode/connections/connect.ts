/** The guided set-up of a connection: kind, URL, key, a test, the model, and what it offers. */
import * as vscode from 'vscode';
import type { Capability, Connection } from '../../../core/log/config.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import { normalizeBaseUrl } from '../../../runtime/kernel/base-url.ts';
import { type Server, testConnection } from '../../../runtime/kernel/connection-test.ts';
import type { Extension } from '../extension.ts';
import { askInOwnWords, askUrl, withProgress } from '../quick-input.ts';

const LOOPBACK_HOST = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const TITLE = 'Connect a Model';

interface Kind extends vscode.QuickPickItem {
  api: Connection['api'];
  baseUrl: string;
  needsKey: boolean;
}

const KINDS: Kind[] = [
  {
    label: 'OpenAI',
    description: 'Responses API',
    detail: 'With reasoning summaries and image generation',
    api: 'openai-responses',
    baseUrl: 'https://api.openai.com/v1',
    needsKey: true,
  },
  {
    label: 'OpenAI-compatible server',
    description: 'Chat Completions',
    detail: 'Ollama, LM Studio, vLLM, OpenRouter and others; the key is optional',
    api: 'openai-chat',
    baseUrl: 'http://localhost:11434/v1',
    needsKey: false,
  },
  {
    label: 'Anthropic',
    description: 'Messages API',
    detail: 'With explicit prompt caching',
    api: 'anthropic-messages',
    baseUrl: 'https://api.anthropic.com',
    needsKey: true,
  },
];

/** Returns the new connection's id, or nothing if the user backed out, which leaves nothing behind. */
export async function connect(ext: Extension): Promise<string | undefined> {
  const kind = await vscode.window.showQuickPick(KINDS, {
    title: TITLE,
    placeHolder: 'Which API does it speak?',
    ignoreFocusOut: true,
  });
  if (!kind) return undefined;

  let baseUrl: string | undefined = kind.baseUrl;
  for (;;) {
    baseUrl = await askBaseUrl(baseUrl);
    const key = baseUrl === undefined ? undefined : await askKey(TITLE, baseUrl, kind.needsKey);
    if (baseUrl === undefined || key === undefined) return undefined;

    const { api } = kind;
    const choice = await testAndChoose({ api, baseUrl }, key);
    if (choice === 'again') continue;
    if (!choice) return undefined;

    // Nothing is stored before the last answer, so a reload on the way leaves no half of a connection.
    const { id } = await ext.client.act('connection.add', {
      name: await freeName(ext, baseUrl === kind.baseUrl && kind.needsKey ? kind.label : new URL(baseUrl).host),
      api,
      baseUrl,
      ...choice,
      credential: { kind: key === '' ? 'none' : 'editor' },
    });
    try {
      if (key !== '') await ext.keys.set({ id, baseUrl }, key);
    } catch (error) {
      await removeConnection(ext, { id, baseUrl });
      throw error;
    }
    return id;
  }
}

export async function removeConnection(ext: Extension, connection: Pick<Connection, 'id' | 'baseUrl'>): Promise<void> {
  await ext.client.act('connection.remove', { id: connection.id });
  await ext.keys.delete(connection);
}

type Choice = Pick<Connection, 'model' | 'offers'>;

async function testAndChoose(server: Server, key: string): Promise<Choice | 'again' | undefined> {
  const test = await withProgress(`Testing ${server.baseUrl}`, () => testConnection(server, key || undefined, fetch));
  if (!test.ok) {
    const again = { label: '$(edit) Change the URL or key', detail: plainText(test.message) };
    const keep = { label: '$(arrow-right) Keep it anyway', detail: 'Some servers answer calls but list no models.' };
    const options = { title: `${TITLE}: the test failed`, placeHolder: plainText(test.message), ignoreFocusOut: true };
    const picked = await vscode.window.showQuickPick([again, keep], options);
    if (picked !== keep) return picked && 'again';
  }
  const model = await askModel(TITLE, test.models);
  if (model === undefined) return undefined;
  const offers = server.api === 'anthropic-messages' ? (['completions'] as Capability[]) : await askOffers(TITLE);
  return offers && { model, offers };
}

async function freeName(ext: Extension, wanted: string): Promise<string> {
  const taken = new Set((await ext.client.query('connections.list', {})).map(({ name }) => name));
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted} (${count})`;
  return name;
}

/** In the kernel's own spelling, which is the one that the key is filed under. */
function askBaseUrl(value: string): Promise<string | undefined> {
  const prompt = 'The base URL. Your key is sent only here.';
  return askUrl({ title: TITLE, prompt, value }, normalizeBaseUrl, warnIfUnencrypted);
}

function warnIfUnencrypted(url: string): vscode.InputBoxValidationMessage | undefined {
  const { protocol, hostname } = new URL(url);
  if (protocol === 'https:' || LOOPBACK_HOST.test(hostname)) return undefined;
  const message = 'Over http://, your key and prompts cross the network unencrypted.';
  return { message, severity: vscode.InputBoxValidationSeverity.Warning };
}

export async function askKey(title: string, baseUrl: string, required: boolean): Promise<string | undefined> {
  const key = await vscode.window.showInputBox({
    title,
    prompt: `The API key for ${new URL(baseUrl).host}. It is kept in the editor’s secret storage.`,
    placeHolder: required ? 'API key' : 'API key, or empty for none',
    password: true,
    ignoreFocusOut: true,
    validateInput(text) {
      if (text.trim() === '') return required ? 'Enter a key.' : undefined;
      return /^[!-~]+$/.test(text.trim()) ? undefined : 'A key has no spaces or special letters. Paste it again.';
    },
  });
  return key?.trim();
}

export function askModel(title: string, models: string[], current?: string): Promise<string | undefined> {
  const placeholder = models.length > 0 ? 'Pick a model, or type its id' : 'Type the model’s id';
  return askInOwnWords({ title, placeholder, choices: models, current });
}

export async function askOffers(title: string): Promise<Capability[] | undefined> {
  const items: (vscode.QuickPickItem & { offers: Capability[] })[] = [
    { label: 'Completions', description: 'The agent’s image tool stays off', offers: ['completions'] },
    { label: 'Completions and images', description: 'It also generates images', offers: ['completions', 'images'] },
    { label: 'Images only', description: 'Beside another connection for chat', offers: ['images'] },
  ];
  const options = { title, placeHolder: 'What does it offer?', ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(items, options))?.offers;
}
