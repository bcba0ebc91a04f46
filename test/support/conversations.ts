/** Invented Chat Completions traffic, written call by call. */
import { MemoryLog } from '../../src/core/log/memory-log.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { sessionQueries } from '../../src/core/views/queries.ts';
import { recordExchange } from '../../src/sources/http/exchange-recorder.ts';
import { bytesOf, URLS } from './bodies.ts';

/** Invented, in USD per million tokens. */
export const PRICES = { 'gpt-4o': { input: 2, cacheRead: 0.2, output: 10, window: 100_000 } };

export const asks = (...calls) => ({
  role: 'assistant',
  content: null,
  tool_calls: calls.map(([id, name, args = {}]) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  })),
});
export const result = (id, content) => ({ role: 'tool', tool_call_id: id, content });
export const schema = (name, description = 'A tool.') => ({
  type: 'function',
  function: { name, description, parameters: { type: 'object' } },
});

export class Wire {
  readonly log = new MemoryLog();

  /** Gives the function that answers it. */
  begin(body, { url = URLS.chat, headers = {} } = {}) {
    const observe = recordExchange(this.log, {}, () => Date.UTC(2026, 11, 1) + this.log.events.length);
    const observer = observe({ method: 'POST', url, headers: Object.entries(headers), body: bytesOf(body) });
    return (response, status = 200) => {
      observer.response(status, []);
      observer.chunk(bytesOf(response));
      observer.end('complete');
    };
  }

  /** Without `input`, the bill is what the request is estimated at. */
  chat(messages, answer = 'Noted.', options = {}) {
    this.beginChat(messages, options)(answer);
    return this;
  }

  beginChat(messages, options) {
    const { input, cached = 0, output = 10, finish = 'stop', status, headers, ...fields } = options ?? {};
    const body = { model: 'gpt-4o', messages, ...fields };
    const respond = this.begin(body, { headers });
    return (answer) => {
      if (status) return respond({ error: { message: 'Refused.' } }, status);
      const message = typeof answer === 'string' ? { role: 'assistant', content: answer } : answer;
      const billed = input ?? estimateOf(body);
      const details = { cached_tokens: cached === 'all' ? billed : cached };
      const usage = { prompt_tokens: billed, completion_tokens: output, prompt_tokens_details: details };
      return respond({ choices: [{ message, finish_reason: finish }], usage });
    };
  }

  index(prices = PRICES) {
    return SessionIndex.of(this.log, prices);
  }
}

function estimateOf(body) {
  const wire = new Wire();
  wire.begin(body);
  return ask(wire.index(), 'context.call').estimate;
}

/** Runs a query as a client would, through its schema and JSON. */
export function ask(index, name, params = {}) {
  const query = sessionQueries[name];
  return JSON.parse(JSON.stringify(query.run(index, query.params.parse(params))));
}
