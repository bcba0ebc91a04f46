/** Small logs of traffic seen on the wire, written by hand, and a way to ask the panels' queries about them. */
import { toChunk } from '../../src/core/log/chunks.ts';
import type { EventDraft, SessionSource } from '../../src/core/log/events.ts';
import { MemoryLog } from '../../src/core/log/memory-log.ts';
import type { PriceOverrides } from '../../src/core/log/price-overrides.ts';
import type { QueryResult, SessionQueryName } from '../../src/core/protocol/queries.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { sessionQueries } from '../../src/core/views/queries.ts';

/** Through JSON, as a view gets it. */
export function ask<N extends SessionQueryName>(index: SessionIndex, name: N, params = {}): QueryResult<N> {
  const query = sessionQueries[name];
  return JSON.parse(JSON.stringify(query.run(index, query.params.parse(params))));
}

interface Exchange {
  path?: string;
  request?: object;
  /** Null for a request that got no response. */
  status?: number | null;
  /** An object is sent as JSON, and a list of texts as the chunks of an event stream. */
  response?: object | string[];
  /** Null leaves it running. */
  end?: { outcome: 'complete' | 'aborted' | 'failed'; error?: string } | null;
  labels?: object;
}

export class WireLog extends MemoryLog {
  at = Date.UTC(2026, 10, 1);

  constructor(source: SessionSource = 'capture') {
    super();
    this.add({ kind: 'session.created', source });
  }

  add(draft: object): this {
    this.at += 10;
    this.append({ at: this.at, ...draft } as EventDraft);
    return this;
  }

  blob(text: string) {
    return this.putBlob(Buffer.from(text));
  }

  exchange({
    path = '/v1/chat/completions',
    request = chatRequest(),
    status = 200,
    response = {},
    ...rest
  }: Exchange): this {
    const common = { exchange: `x${this.events.length}`, ...rest.labels };
    const body = this.blob(JSON.stringify(request));
    this.add({
      kind: 'http.request',
      ...common,
      method: 'POST',
      url: `https://models.example${path}`,
      headers: [],
      body,
    });
    if (status !== null) {
      const isStream = Array.isArray(response);
      const texts: string[] = isStream ? response : [JSON.stringify(response)];
      const headers = [['content-type', isStream ? 'text/event-stream' : 'application/json']];
      this.add({ kind: 'http.response', ...common, status, headers });
      for (const [at, text] of texts.entries()) {
        this.add({ kind: 'http.chunks', ...common, chunks: [toChunk(Buffer.from(text), 20 + at * 10)] });
      }
    }
    return rest.end === null ? this : this.add({ kind: 'http.end', ...common, outcome: 'complete', ...rest.end });
  }

  index(prices?: PriceOverrides): SessionIndex {
    return SessionIndex.of(this, prices);
  }
}

export const user = (content: string) => ({ role: 'user', content });

export function chatRequest(messages: object[] = [user('Hello')], model = 'm') {
  return { model, messages };
}

export function asks(...calls: [id: string, name: string, args: object][]) {
  const tool_calls = calls.map(([id, name, args]) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  return { role: 'assistant', content: null, tool_calls };
}

export function chatAnswer({
  model = 'm',
  input = 100,
  cached = 0,
  output = 0,
  message = { role: 'assistant', content: 'Hi' } as object,
} = {}) {
  const usage = { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: { cached_tokens: cached } };
  return { model, choices: [{ index: 0, message, finish_reason: 'stop' }], usage };
}

export function frame(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

/** A parent that hands a task to a subagent and gets its answer back. */
export function delegationLog(): WireLog {
  const task = 'Count the lighthouses on the north coast';
  const asked = asks(
    ['a', 'task', { description: task, subagent_type: 'counter' }],
    ['b', 'read_file', { path: '/skills/maps/SKILL.md' }],
  );
  const results = [
    { role: 'tool', tool_call_id: 'a', content: 'There are eleven.' },
    { role: 'tool', tool_call_id: 'b', content: 'Read a map from the top.' },
  ];
  return new WireLog()
    .exchange({ response: chatAnswer({ message: asked }) })
    .exchange({ request: chatRequest([user(task)]), response: chatAnswer({ input: 900, output: 100 }) })
    .exchange({ request: chatRequest([user('Hello'), asked, ...results]), response: chatAnswer() });
}

/** About `events` events: each step is a streamed call and its notices, 200 in all, in conversations of 25 steps. */
export function longLog(events: number): WireLog {
  const log = new WireLog('import');
  let messages: object[] = [];
  for (let step = 0; log.events.length < events; step++) {
    if (step % 25 === 0) messages = [user(`Survey bay ${step / 25}`)];
    const asked = asks([`c${step}`, 'sound', { mark: step }]);
    const input = 40 + messages.length * 60;
    const usage = { prompt_tokens: input, completion_tokens: 9 };
    const response = [
      ...Array.from({ length: 45 }, (_, word) =>
        frame({ model: 'm', choices: [{ delta: { content: `word${word} ` } }] }),
      ),
      frame({
        choices: [{ delta: { tool_calls: [{ index: 0, ...asked.tool_calls[0] }] }, finish_reason: 'tool_calls' }],
        usage,
      }),
    ];
    log.exchange({ request: chatRequest(messages), response });
    for (let note = 0; note < 151; note++)
      log.add({ kind: 'notice', level: 'info', message: `Sounding ${step}/${note} was taken.` });
    messages = [
      ...messages,
      asked,
      { role: 'tool', tool_call_id: `c${step}`, content: `Depth at mark ${step}: sand. `.repeat(12) },
    ];
  }
  return log;
}
