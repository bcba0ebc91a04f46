/** Logs whose times are stated, in seconds from the start. Steps may be given in any order, and may overlap. */
import { toChunk } from '../../src/core/log/chunks.ts';
import { MemoryLog } from '../../src/core/log/memory-log.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { BUILT_IN_CONFIG } from '../../src/runtime/kernel/defaults.ts';
import { chatRequest, frame } from './wire-log.ts';

const START = Date.UTC(2026, 10, 1);

export class TimedRun {
  readonly #drafts = [];
  readonly #log = new MemoryLog('timed');
  #turn = 't0';

  /** As our own agent logs a run, with its turns, tools and gates. */
  constructor(source = 'live') {
    this.add(0, { kind: 'session.created', source, config: BUILT_IN_CONFIG, turn: undefined });
  }

  add(second: number | undefined, draft: object): this {
    if (second !== undefined) this.#drafts.push({ at: START + second * 1000, turn: this.#turn, ...draft });
    return this;
  }

  /** The steps that are added next belong to it. */
  turn(from: number, to?: number, outcome = 'done'): this {
    this.#turn = `t${this.#drafts.length}`;
    this.add(from, { kind: 'turn.started', text: `Work from second ${from}`, by: 'editor' });
    return this.add(to, { kind: 'turn.ended', outcome });
  }

  call(from: number, firstToken?: number, to?: number, lane = 'main'): this {
    const about = { exchange: `x${this.#drafts.length}`, lane };
    const url = 'https://models.example/v1/chat/completions';
    const chunks = (second, data) => [toChunk(Buffer.from(frame(data)), (second - from) * 1000)];
    const word = { choices: [{ delta: { content: `Said in ${lane}.` } }] };
    const end = { choices: [{ delta: {}, finish_reason: 'stop' }], usage: { prompt_tokens: 9, completion_tokens: 3 } };
    return this.add(from, {
      kind: 'http.request',
      ...about,
      method: 'POST',
      url,
      headers: [],
      body: this.#blob(chatRequest()),
    })
      .add(firstToken, { kind: 'http.response', ...about, status: 200, headers: [] })
      .add(firstToken, { kind: 'http.chunks', ...about, chunks: chunks(firstToken, word) })
      .add(to, { kind: 'http.chunks', ...about, chunks: chunks(to, end) })
      .add(to, { kind: 'http.end', ...about, outcome: 'complete' });
  }

  /** With `subagent`, it starts a lane of that id. */
  tool(tool: string, from: number, to?: number, { lane = 'main', subagent = '', name = 'reader' } = {}): this {
    const about = { toolCallId: `c${this.#drafts.length}`, tool, lane };
    this.add(from, { kind: 'tool.started', ...about, args: this.#blob({}) });
    if (subagent)
      this.add(from, { kind: 'lane.opened', lane: subagent, parent: lane, name, toolCallId: about.toolCallId });
    return this.add(to, { kind: 'tool.ended', ...about, outcome: 'ok', result: this.#blob('done') });
  }

  gate(from: number, to?: number): this {
    const gateId = `g${this.#drafts.length}`;
    const gate = { type: 'approval', toolCallId: gateId, tool: 'publish', args: {} };
    this.add(from, { kind: 'gate.opened', gateId, gate });
    return this.add(to, { kind: 'gate.decided', gateId, decision: { type: 'approve' }, by: 'editor' });
  }

  /** Call it once, when all is added. */
  log(): MemoryLog {
    for (const draft of this.#drafts.toSorted((a, b) => a.at - b.at)) this.#log.append(draft);
    return this.#log;
  }

  index(): SessionIndex {
    return SessionIndex.of(this.log());
  }

  #blob(value) {
    return this.#log.putBlob(Buffer.from(JSON.stringify(value)));
  }
}

/** Two readers side by side and an approval, and after two idle hours a second turn. 30 s of it is work. */
export function twoReaders(): TimedRun {
  return new TimedRun()
    .turn(0, 24)
    .call(0, 1, 3)
    .tool('task', 3, 13, { subagent: 'north' })
    .tool('task', 3, 11, { subagent: 'south' })
    .call(3, 5, 6, 'north')
    .call(3, 4, 11, 'south')
    .tool('fetch_paper', 6, 13, { lane: 'north' })
    .gate(14, 22)
    .call(22, 23, 24)
    .turn(7224, 7230)
    .call(7224, 7226, 7230);
}
