/** Small invented sessions, as they would be seen on the wire. */
import { MemoryLog } from '../../src/core/log/memory-log.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { contextQueries } from '../../src/core/views/context/queries.ts';
import { recordExchange } from '../../src/sources/http/exchange-recorder.ts';
import { bytesOf, URLS } from './bodies.ts';

const START = Date.UTC(2026, 11, 1);

/** A call with no `response` is still running. */
export function sessionOf(calls, prices = {}) {
  const log = new MemoryLog();
  for (const [position, call] of calls.entries()) {
    const { url = URLS.chat, request, response, status = 200, labels, afterSeconds = position } = call;
    const observe = recordExchange(log, labels, () => START + afterSeconds * 1000);
    const observer = observe({ method: 'POST', url, headers: [], body: bytesOf(request) });
    if (!response) continue;
    observer.response(status, []);
    observer.chunk(bytesOf(response));
    observer.end('complete');
  }
  return SessionIndex.of(log, prices);
}

/** Runs a query as a client would, through its schema and JSON. */
export function ask(index, name, params = {}) {
  const query = contextQueries[name];
  return JSON.parse(JSON.stringify(query.run(index, query.params.parse(params))));
}

/** Text of that many tokens. */
export function words(count, word = 'lamp') {
  return ` ${word}`.repeat(count);
}

export const system = (content) => ({ role: 'system', content });
export const user = (content) => ({ role: 'user', content });
export const assistant = (content) => ({ role: 'assistant', content });
export const tool = (name) => ({ type: 'function', function: { name, description: words(50) } });

export function chatCall(messages, input, cached = 0, fields = {}) {
  const usage = { prompt_tokens: input, completion_tokens: 10, prompt_tokens_details: { cached_tokens: cached } };
  return {
    request: { model: 'gpt-4o', messages, ...fields },
    response: { choices: [{ message: { content: 'Noted.' } }], usage },
  };
}

export const total = (rows, field) => rows.reduce((sum, row) => sum + row[field], 0);
