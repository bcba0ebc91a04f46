/** Commands that a release ran on its kept store, and that the tests run again. Add freely, but change none. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { tempDir } from '../../support/home.ts';
import { shortened } from './compare.ts';
import { PRICES, type Release } from './releases.ts';

/** A user's program. It calls each provider where its variable says, and prints how each answered. */
const PROGRAM = `
const { env } = process;
const tools = [{ type: 'function', function: { name: 'tide', description: 'Gives a tide.', parameters: {} } }];
const user = { role: 'user', content: 'When is high water?' };
const model = 'scripted-model';
async function post(variable, path, body) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(env[variable] + path, { method: 'POST', headers, body: JSON.stringify(body) });
  console.log(variable, path, response.status);
  return response.json();
}
const system = (time) => ({ role: 'system', content: 'It is ' + time + '. ' + 'You know the tides. '.repeat(300) });
const first = await post('OPENAI_BASE_URL', '/chat/completions', { model, tools, messages: [system('09:00:00'), user] });
const { message } = first.choices[0];
const results = (message.tool_calls ?? []).map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'Noon.' }));
const messages = [system('09:00:05'), user, message, ...results];
await post('OPENAI_BASE_URL', '/chat/completions', { model, tools, messages });
await post('OPENAI_BASE_URL', '/responses', { model, input: 'Hello' });
await post('ANTHROPIC_BASE_URL', '/v1/messages', { model, max_tokens: 99, messages: [{ ...user, content: 'Hello' }] });
await post('GOOGLE_GEMINI_BASE_URL', '/v1beta/models/none:generateContent', { contents: [{ parts: [{ text: 'Hi' }] }] });
`;

/** The arguments that run `PROGRAM` behind the proxy, with the model as every provider. */
export function captureArgs(model): string[] {
  const upstreams = [`openai=${model.baseUrl}`, `anthropic=${model.origin}`, `gemini=${model.origin}`];
  return ['capture', ...upstreams.flatMap((each) => ['--upstream', each]), '--', ...programArgs()];
}

function programArgs(): string[] {
  const file = join(tempDir('program'), 'agent.mjs');
  writeFileSync(file, PROGRAM);
  return ['node', file];
}

/** Rows by the names of their columns, so that a column may be added. No cell of these holds a comma. */
function csvRows(text: string) {
  const [names, ...rows] = text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  return rows.map((cells) => Object.fromEntries(names.map((name, column) => [name, cells[column]])));
}

/** Attributes by their keys, so that one may be added. */
function spans(text: string) {
  const byKey = (list) => Object.fromEntries(list.map(({ key, value }) => [key, value]));
  return JSON.parse(text, (key, value) => (key === 'attributes' ? byKey(value) : value));
}

const named = (pattern: RegExp) => (text: string) =>
  Object.fromEntries(text.match(pattern).map((each) => [each, true]));
const lines = (text: string) => text.trim().split('\n');

/** An export names the versions of what wrote it. */
const withoutVersion = (text: string) => text.replace(/(?<="(version|stringValue)":\s*")\d+\.\d+\.\d+(?=")/g, 'any');
const json = JSON.parse;

const inspected = (source: string) => ({ args: ['inspect', source, '--json', '--prices', 'prices.json'], read: json });
const exported = (id: string, format: 'har' | 'csv' | 'otlp', ...flags: string[]) => ({
  args: ['export', id, '--format', format, '--out', 'out', ...flags],
  file: 'out',
  read: (text) => ({ har: json, csv: csvRows, otlp: spans })[format](withoutVersion(text)),
});

/** `read` keeps what matters of the output, or of `file`. The exit code is always kept. */
export const COMMAND_RUNS = {
  'sessions --json': () => ({ args: ['sessions', '--json'], read: json }),
  'connections --json, with one from the environment': () => ({
    args: ['connections', '--json'],
    env: { OPENAI_BASE_URL: 'https://local.example/v1', OPENAI_MODEL: 'local', OPENAI_API_KEY: 'scripted-key' },
    read: json,
  }),
  'plugins --json': () => ({
    args: ['plugins', '--json'],
    read: (text) => json(text).filter(({ builtIn }) => !builtIn),
  }),
  'inspect --json of a chat': ({ sessions }) => inspected(sessions.chat),
  'inspect --json of a capture': ({ sessions }) => inspected(sessions.capture),
  'inspect --json of rebuilt calls': ({ sessions }) => inspected(sessions.server),
  'export as HAR': ({ sessions }) => exported(sessions.capture, 'har'),
  'export as HAR of rebuilt calls': ({ sessions }) => exported(sessions.server, 'har'),
  'export as CSV': ({ sessions }) => exported(sessions.chat, 'csv'),
  'export as CSV of rebuilt calls': ({ sessions }) => exported(sessions.server, 'csv'),
  'export as OTLP': ({ sessions }) => exported(sessions.short, 'otlp', '--content'),
  'export as OTLP of rebuilt calls': ({ sessions }) => exported(sessions.server, 'otlp'),
  'check within its limits': ({ sessions }) => ({
    args: ['check', sessions.short, '--max-cost', '1', '--max-call-input', '99999', '--prices', 'prices.json'],
  }),
  'check in breach': ({ sessions }) => ({ args: ['check', sessions.short, '--max-input', '10', '--min-cache', '99%'] }),
  'an unknown session': () => ({ args: ['inspect', 'none'] }),
  'an unknown flag': () => ({ args: ['sessions', '--none'] }),
  // The kept store's connections lead nowhere, so this has a home of its own.
  'run up to a pause': ({ model }) => ({
    args: ['run', 'Ask me'],
    home: tempDir('home'),
    env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' },
  }),
  "the chat's commands": ({ sessions }) => ({
    args: ['chat', '--session', sessions.short],
    input: '/help\n/quit\n',
    read: named(/(?<=^\s*)\/\w+/gm),
  }),
  "capture's routes": ({ model }) => ({
    args: captureArgs(model),
    read: (text) => ({ program: lines(text), upstream: model.requests.map(({ path }) => path) }),
  }),
  'replay of a capture': ({ release }) => ({
    args: ['replay', release.recording('recordings/capture.xray'), '--', ...programArgs()],
    read: lines,
  }),
};

/** `runCli` is the release's or today's. It gets a copy of the store. */
export async function runCommand(runCli, release: Release, title: string) {
  const question = { toolCalls: [{ name: 'ask_user', args: { question: 'Which port?' } }] };
  const model = await startScriptedModel(({ prompt }) => (prompt === 'Ask me' ? question : 'Noon.'));
  try {
    const { sessions } = release.read('contents.json');
    const { args, file, read, ...options } = COMMAND_RUNS[title]({ release, sessions, model });
    const cwd = tempDir('cwd');
    writeFileSync(join(cwd, 'prices.json'), JSON.stringify(PRICES));
    const { code, stdout, stderr } = await runCli(args, { home: release.home(), cwd, ...options });
    if (!read) return { code };
    if (code !== 0) throw new Error(`${title} ended with ${code}: ${stderr}`);
    return shortened({ code, output: read(file ? readFileSync(join(cwd, file), 'utf8') : stdout) });
  } finally {
    await model.close();
  }
}
