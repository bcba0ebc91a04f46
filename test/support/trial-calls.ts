/** Recorded calls to try again, and a way to ask what a trial of them would send. */
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { encodeHar } from '../../src/export/har.ts';
import { logOf } from './traffic.ts';
import { ask } from './wire-log.ts';

export const TARGETS = {
  chat: { api: 'openai-chat', baseUrl: 'https://models.test/v1', model: 'usual' },
  responses: { api: 'openai-responses', baseUrl: 'https://models.test/v1', model: 'usual' },
  anthropic: { api: 'anthropic-messages', baseUrl: 'https://models.test', model: 'usual' },
};

export const FERRY_ANSWER = 'The ferry leaves at 9:40 from pier 4.';

/** An agent's last call to Claude, after it has used two tools. */
export const ferryRequest = {
  model: 'claude-sonnet-4-5',
  max_tokens: 1000,
  system: [{ type: 'text', text: 'You plan trips. Be brief.', cache_control: { type: 'ephemeral' } }],
  tools: [
    { name: 'timetable', description: 'Lists the departures on a route.', input_schema: { type: 'object' } },
    { name: 'weather', description: 'Gives the forecast for a harbour.', input_schema: { type: 'object' } },
  ],
  messages: [
    { role: 'user', content: 'When does the next ferry to Skye leave?' },
    { role: 'assistant', content: [{ type: 'tool_use', id: 'toolu_1', name: 'timetable', input: { to: 'Skye' } }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'toolu_1', content: '09:40 pier 4; 13:10 pier 2' }] },
    { role: 'assistant', content: [{ type: 'tool_use', id: 'toolu_2', name: 'weather', input: { at: 'Mallaig' } }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'toolu_2', content: 'Gale force 8 until noon' }] },
  ],
};

/** An exchange for `logOf`. */
export function ferryCall(fields = {}) {
  const answer = {
    type: 'message',
    model: ferryRequest.model,
    content: [{ type: 'text', text: FERRY_ANSWER }],
    stop_reason: 'end_turn',
    usage: { input_tokens: 800, output_tokens: 20 },
  };
  return { url: 'https://models.test/v1/messages', body: ferryRequest, answer: [JSON.stringify(answer)], ...fields };
}

export const ferryHar = (fields = {}) => encodeHar(logOf(ferryCall(fields)));

/** Asks about the last call of a session, or of these exchanges. */
export function lastCall(given: SessionIndex | object[], prices = {}) {
  const index = given instanceof SessionIndex ? given : SessionIndex.of(logOf(...given), prices);
  const { seq } = index.calls.at(-1);
  const query = (name, params = {}) => ask(index, name, { seq, ...params });
  return {
    query,
    request: (to, order = {}) => query('trial.request', { to, ...order }),
    sent: (to, edit = {}) => JSON.parse(query('trial.request', { to, edit }).body),
  };
}
