/** A real session on real SQLite with the real harness, talking to the scripted model over loopback. */
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import {
  type Reply,
  type Script,
  type ScriptedModel,
  type ScriptedOptions,
  startScriptedModel,
} from '../../fixtures/scripted-model/index.ts';
import type { Connection } from '../../src/core/log/config.ts';
import type { BlobRef, Decision, EventKind, LogEvent } from '../../src/core/log/events.ts';
import type { MemoryLog } from '../../src/core/log/memory-log.ts';
import { decodeRecording } from '../../src/core/log/recording.ts';
import {
  type ActionInput,
  type ActionResult,
  type Caller,
  type ConfigPatch,
  type SessionActionName,
  sessionActions,
} from '../../src/core/protocol/actions.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { encodeRecording } from '../../src/export/recording.ts';
import { agentChecks } from '../../src/runtime/agent-checks.ts';
import { createReplay, type Playback } from '../../src/runtime/harness/replay/replay.ts';
import { openSession } from '../../src/runtime/harness/session.ts';
import { applyConfigPatch } from '../../src/runtime/kernel/config-patch.ts';
import { createKernel, type Kernel } from '../../src/runtime/kernel/kernel.ts';
import { openStore } from '../../src/runtime/store/open-store.ts';
import type { Store } from '../../src/runtime/store/store.ts';
import type { Session } from '../../src/runtime/turns/session.ts';
import { tempDir } from './home.ts';

export interface RigOptions {
  script?: Script;
  config?: ConfigPatch;
  /** Null sets up no connection. */
  connection?: Partial<Connection> | null;
  home?: string;
  /** Opens a session that is already in `home`. */
  sessionId?: string;
  env?: Record<string, string>;
  /** The key that the scripted model demands. */
  key?: string;
  /** How else the scripted model behaves. */
  server?: ScriptedOptions;
  /** The folder whose `skills/` are built in. Empty by default. */
  builtInFolder?: string;
  fetch?: typeof fetch;
  /** False makes its calls count as spend. */
  scripted?: boolean;
  replay?: { recording: MemoryLog } & Partial<Playback>;
}

const open = new Set<SessionRig>();

/** For `afterEach`. */
export async function closeRigs(): Promise<void> {
  await Promise.all([...open].map((rig) => rig.close()));
}

export function call(name: string, args: object, id?: string): NonNullable<Reply['toolCalls']>[number] {
  return { name, args, id };
}

export function write(path: string, content = 'text', id?: string) {
  return call('write_file', { file_path: path, content }, id);
}

export function delegate(description: string, id?: string) {
  return call('task', { description, subagent_type: 'general-purpose' }, id);
}

export async function startRig(options: RigOptions = {}): Promise<SessionRig> {
  const rig = new SessionRig(
    options,
    await startScriptedModel(options.script ?? [], { ...options.server, key: options.key }),
  );
  open.add(rig);
  await rig.start();
  return rig;
}

export class SessionRig {
  readonly model: ScriptedModel;
  readonly home: string;
  readonly store: Store;
  readonly kernel: Kernel;
  readonly sessionId: string;
  session!: Session;
  private readonly options: RigOptions;
  private readonly owner = { id: randomUUID(), pid: process.pid };
  private readonly appended = new EventEmitter();

  constructor(options: RigOptions, model: ScriptedModel) {
    this.options = options;
    this.model = model;
    this.home = options.home ?? tempDir('home');
    this.store = openStore(this.home);
    this.sessionId = options.sessionId ?? randomUUID();
    const builtInFolder = options.builtInFolder ?? tempDir('media');
    this.kernel = createKernel({ store: this.store, env: options.env ?? {}, fetch, builtInFolder });
  }

  async start(): Promise<void> {
    const { store, sessionId, owner, options } = this;
    const { scripted = true } = options;
    if (options.replay) {
      createReplay({
        store,
        owner,
        sessionId,
        title: 'Replay',
        pace: 'instant',
        decisions: 'recorded',
        ...options.replay,
      });
    } else if (options.sessionId === undefined) {
      if (options.connection !== null) await this.connect(options.connection);
      const config = applyConfigPatch(this.kernel.defaults(), options.config ?? {});
      store.sessions.create({
        id: sessionId,
        title: 'New session',
        source: 'live',
        scripted,
        createdAt: Date.now(),
      });
      store.leases.acquire(sessionId, owner);
      store.log.append(sessionId, owner.id, [
        { kind: 'session.created', at: Date.now(), source: 'live', scripted, config },
      ]);
    }
    assert.equal(store.leases.acquire(sessionId, owner).id, owner.id);
    this.open();
  }

  /** Adds a connection to the scripted model, and makes it the default. */
  async connect(fields: Partial<Connection> = {}): Promise<string> {
    const { api = 'openai-responses' } = fields;
    const baseUrl = api === 'anthropic-messages' ? this.model.origin : this.model.baseUrl;
    const connection: Omit<Connection, 'id'> = {
      name: 'Scripted',
      api,
      baseUrl,
      model: 'scripted-model',
      offers: ['completions', 'images'],
      credential: { kind: 'none' },
      ...fields,
    };
    const { id } = await this.kernel.actions['connection.add'](connection, this.caller());
    await this.kernel.actions['defaults.set']({ config: { connectionId: id } }, this.caller());
    return id;
  }

  caller(by = 'test'): Caller {
    return { by, commit: (effect) => this.store.transaction(effect) };
  }

  async act<N extends SessionActionName>(
    name: N,
    input: Omit<ActionInput<N>, 'sessionId'> | Record<string, never> = {},
    by?: string,
  ): Promise<ActionResult<N>> {
    const params = sessionActions[name].params.parse({ sessionId: this.sessionId, ...input });
    return (await this.session.actions[name](params as never, this.caller(by))) as ActionResult<N>;
  }

  /** Acts, then waits until nothing runs. */
  async settle<N extends SessionActionName>(name: N, input?: Omit<ActionInput<N>, 'sessionId'>, by?: string) {
    const result = await this.act(name, input, by);
    await this.session.idle();
    return result;
  }

  async send(text: string): Promise<void> {
    await this.settle('turn.send', { text });
  }

  /** Decides the only gate that waits, or the one given. */
  async decide(decision: Decision, gate?: LogEvent<'gate.opened'>): Promise<void> {
    if (!gate) assert.equal(this.waiting().length, 1);
    await this.settle('gate.decide', { gateId: (gate ?? this.waiting()[0])?.gateId ?? '', decision });
  }

  events<K extends EventKind = EventKind>(kind?: K): LogEvent<K>[] {
    const all = this.store.log.read(this.sessionId, 0, 1_000_000);
    return all.filter((event): event is LogEvent & LogEvent<K> => kind === undefined || event.kind === kind);
  }

  async until<K extends EventKind>(kind: K, test: (event: LogEvent<K>) => boolean = () => true): Promise<LogEvent<K>> {
    for (;;) {
      const found = this.events(kind).find(test);
      if (found) return found;
      await once(this.appended, 'event');
    }
  }

  index(): SessionIndex {
    return SessionIndex.of({ events: this.events(), readBlob: (hash) => this.store.blobs.get(hash) }, {}, agentChecks);
  }

  text(blob: BlobRef): string {
    return Buffer.from(this.store.blobs.get(blob.hash)).toString();
  }

  waiting(): LogEvent<'gate.opened'>[] {
    const { gates } = this.index();
    return this.events('gate.opened').filter(({ gateId }) => !gates.get(gateId)?.decided && !gates.get(gateId)?.lapsed);
  }

  outcomes(): string[] {
    return this.events('turn.ended').map(({ outcome, failure }) => failure?.code ?? outcome);
  }

  /** The names of the tools that started, in order. */
  ran(): string[] {
    return this.events('tool.started').map(({ tool }) => tool);
  }

  /** The texts of the tool results that end the model's latest request. */
  lastResults(): string[] {
    return this.model.requests.at(-1)?.view?.results.map(({ text }) => text) ?? [];
  }

  /** The current branch's text files, from the log alone. */
  files(): Record<string, string> {
    const { branches } = this.index();
    const files: Record<string, string | undefined> = {};
    for (const event of this.events().filter((each) => branches.includes(each))) {
      if (event.kind === 'files.edited') {
        for (const { path, content } of event.changes) files[path] = content ? this.text(content) : undefined;
      } else if (event.kind === 'graph.update' && event.lane === 'main' && event.keys.includes('files')) {
        const written: Record<string, { content: string } | null> = JSON.parse(this.text(event.update)).files;
        for (const [path, file] of Object.entries(written)) files[path] = file?.content;
      }
    }
    return JSON.parse(JSON.stringify(files));
  }

  /** Through the file format and back. */
  recording(): MemoryLog {
    const readBlob = (hash: string) => this.store.blobs.get(hash);
    return decodeRecording(encodeRecording({ title: 'Recorded', events: this.events(), readBlob }));
  }

  async reload(): Promise<void> {
    await this.session.dispose();
    this.open();
  }

  async close(): Promise<void> {
    open.delete(this);
    await this.session?.dispose();
    await this.model.close();
    this.store.dispose();
  }

  private open(): void {
    const { sessionId, store, kernel, options } = this;
    const onAppend = (event: LogEvent) => this.appended.emit('event', event);
    this.session = openSession({
      sessionId,
      store,
      kernel,
      ownerId: this.owner.id,
      fetch: options.fetch ?? fetch,
      onAppend,
    });
  }
}
