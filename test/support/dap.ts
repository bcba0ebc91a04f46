/** Drives the built `agent-xray dap` as an editor would. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ProtocolClient } from '@vscode/debugadapter-testsupport/lib/protocolClient.js';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { openStore } from '../../src/runtime/store/open-store.ts';
import { CLI_PATH } from './cli.ts';
import { scrubbedEnv, tempDir } from './home.ts';

export const KEY = 'sk-PLANTED-0123456789';
export const FORMS = ['chat', 'responses', 'anthropic'].flatMap((api) =>
  [false, true].map((stream) => ({ api, stream })),
);
export const nameOf = ({ api, stream }) => `${api}, ${stream ? 'streamed' : 'whole'}`;

export function plannedAgent(plan): string[] {
  return [process.execPath, join(import.meta.dirname, 'planned-agent.mjs'), JSON.stringify(plan)];
}

/** Asks for the tool that a prompt names, and knows the gate only if the request holds it. */
export function travelModel({ prompt, step, system, messages }) {
  const [, name, path] = /(\w+_file) (\S+)/.exec(prompt) ?? [];
  if (name && step === 0) return { toolCalls: [{ name, args: { path } }] };
  if (!prompt.includes('Which gate')) return `Noted: ${prompt.split(' ').length} words, step ${step}.`;
  return /47B/.test([system, ...messages.map(({ text }) => text)].join()) ? 'It is 47B.' : 'I do not know.';
}

export class DapClient extends ProtocolClient {
  events = [];
  /** What the program printed, and what the debugger said. */
  printed = '';
  said = '';
  #taken = new Set();

  constructor({ home = tempDir('home'), env = {}, terminal } = {}) {
    super();
    Object.assign(this, { home, terminal, temp: tempDir('tmp') });
    this.env = scrubbedEnv(home, { TMPDIR: this.temp, ...env });
    this.child = spawn(process.execPath, [CLI_PATH, 'dap'], { env: this.env, stdio: ['pipe', 'pipe', 'inherit'] });
    this.closed = once(this.child, 'close');
    this.connect(
      this.child.stdout,
      this.child.stdin.on('error', () => {}),
    );
  }

  dispatch(text) {
    const message = JSON.parse(text);
    if (message.type === 'request') {
      this.terminal(message.arguments);
      const reply = JSON.stringify({ type: 'response', request_seq: message.seq, success: true, body: {} });
      this.child.stdin.write(`Content-Length: ${reply.length}\r\n\r\n${reply}`);
    } else if (message.type === 'event') {
      this.events.push(message);
      const { category, output } = message.body ?? {};
      if (message.event === 'output') this[category.startsWith('std') ? 'printed' : 'said'] += output;
      this.emit('news');
    } else super.dispatch(text);
  }

  async ask(command, args) {
    return (await this.send(command, args)).body;
  }

  /** The first such event that has not been waited for yet. */
  async next(name) {
    for (;;) {
      const found = this.events.find((event) => event.event === name && !this.#taken.has(event));
      if (found) return this.#taken.add(found) && found.body;
      const hasEnded = this.events.some(({ event }) => event === 'terminated');
      assert.ok(!hasEnded, `It ended without "${name}":\n${this.printed}${this.said}`);
      await once(this, 'news');
    }
  }

  async hears(pattern) {
    while (!pattern.test(this.printed + this.said)) await once(this, 'news');
  }

  initialize() {
    const supportsRunInTerminalRequest = this.terminal !== undefined;
    return this.ask('initialize', { adapterID: 'agent-xray', supportsRunInTerminalRequest });
  }

  setBreakpoints(names) {
    return this.ask('setFunctionBreakpoints', { breakpoints: names.map((name) => ({ name })) });
  }

  async start(launch, { breakpoints = [], filters = [] } = {}) {
    await this.initialize();
    const launched = this.ask('launch', launch);
    await this.next('initialized');
    await this.setBreakpoints(breakpoints);
    await this.ask('setExceptionBreakpoints', { filters });
    await Promise.all([this.ask('configurationDone'), launched]);
  }

  /** The next stop, with its stack and the means to change it. */
  async stop() {
    const stopped = await this.next('stopped');
    const { threadId } = stopped;
    const { stackFrames: frames } = await this.ask('stackTrace', { threadId });
    const { path } = frames[0].source;
    const find = async (names, frame = frames[0]) => {
      let variables = (await this.ask('scopes', { frameId: frame.id })).scopes;
      let found;
      for (const name of names) {
        const variable = variables.find((each) => each.name.startsWith(name));
        assert.ok(variable, `There is no "${name}" among ${variables.map((each) => each.name).join(', ')}`);
        const { variablesReference } = variable;
        variables = variablesReference ? (await this.ask('variables', { variablesReference })).variables : [];
        found = { ...variable, parent: found?.variablesReference, children: variables };
      }
      return found;
    };
    return {
      ...stopped,
      frames,
      at: frames[0].name,
      path,
      find,
      value: async (...names) => (await find(names)).value,
      set: async (names, value, frame) => {
        const { parent, name } = await find(names, frame);
        return this.ask('setVariable', { variablesReference: parent, name, value });
      },
      edit: (change, file = path) => {
        const json = JSON.parse(readFileSync(file, 'utf8'));
        change(json);
        writeFileSync(file, JSON.stringify(json, null, 2));
      },
      go: (command = 'continue') => this.ask(command, { threadId }),
    };
  }

  /** Waits for the program's end, and fails at a stop that was not waited for. */
  async finish() {
    const isOver = (event) => event.event === 'terminated' || (event.event === 'stopped' && !this.#taken.has(event));
    while (!this.events.some(isOver)) await once(this, 'news');
    assert.equal(this.events.find(isOver).body?.text, undefined);
    const { exitCode } = await this.next('exited');
    await this.close();
    return exitCode;
  }

  async close() {
    void this.ask('disconnect', {}).catch(() => {});
    await this.closed;
  }

  /** The stored runs, oldest first. */
  runs() {
    const store = openStore(this.home);
    const sessions = store.sessions.list().toSorted((a, b) => a.createdAt - b.createdAt);
    return sessions.map(({ id }) => {
      const log = { events: store.log.read(id, 0), readBlob: (hash) => store.blobs.get(hash) };
      return Object.assign(SessionIndex.of(log), { id });
    });
  }
}

/** Gives the function that starts a debug session, and ends each after its test. */
export function useDebugger() {
  const open = [];
  afterEach(() => Promise.all(open.splice(0).map((each) => each.close())));
  return Object.assign(
    async (plan, { script = travelModel, launch, breakpoints, filters, ...options } = {}) => {
      const model = await startScriptedModel(script, { key: KEY });
      const client = new DapClient(options);
      open.push(client, model);
      const env = { OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: KEY };
      const upstreams = { openai: model.baseUrl, anthropic: model.origin };
      await client.start({ command: plannedAgent(plan), env, upstreams, ...launch }, { breakpoints, filters });
      return { client, model };
    },
    {
      client(options) {
        open.push(new DapClient(options));
        return open.at(-1);
      },
    },
  );
}
