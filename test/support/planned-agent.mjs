// An ordinary agent on the official clients. Its one argument is a plan in JSON, and it prints what it hears and does.
import { existsSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';

const plan = JSON.parse(process.argv[2]);
const { api, stream, keepsTurns = Infinity, impatientUntil, exitCode = 0 } = plan;
/** Its tries time out until that file exists, so that no answer can cross a timeout on its way. */
function impatientFetch(url, init) {
  if (!existsSync(impatientUntil)) return fetch(url, { ...init, signal: AbortSignal.timeout(300) });
  console.log('patient');
  return fetch(url, init);
}
const clientOptions = impatientUntil ? { fetch: impatientFetch, maxRetries: 50 } : {};
const parameters = { type: 'object', properties: { path: { type: 'string' } } };
const tools = ['read_file', 'write_file'].map((name) => ({ name, description: `Runs ${name}.` }));

const APIS = {
  async chat(system, history) {
    const { completions } = new OpenAI(clientOptions).chat;
    const request = {
      model: 'gpt-4o',
      temperature: 0,
      messages: [{ role: 'system', content: system }, ...history],
      tools: tools.map((tool) => ({ type: 'function', function: { ...tool, parameters } })),
    };
    const answer = stream
      ? await completions.stream({ ...request, stream_options: { include_usage: true } }).finalChatCompletion()
      : await completions.create(request);
    const { role, content, tool_calls } = answer.choices[0].message;
    const calls = (tool_calls ?? []).map(({ id, function: { name, arguments: text } }) => ({
      name,
      args: JSON.parse(text),
      result: (result) => ({ role: 'tool', tool_call_id: id, content: result }),
    }));
    return { text: content, said: [{ role, content, ...(calls.length > 0 && { tool_calls }) }], calls };
  },

  async responses(instructions, input) {
    const { responses } = new OpenAI(clientOptions);
    const listed = tools.map((tool) => ({ type: 'function', ...tool, parameters }));
    const request = { model: 'gpt-4o', temperature: 0, store: false, instructions, input, tools: listed };
    const { output } = await (stream ? responses.stream(request).finalResponse() : responses.create(request));
    const text = output.flatMap(({ content = [] }) => content.map((part) => part.text)).join('');
    const asked = output.filter(({ type }) => type === 'function_call');
    const calls = asked.map(({ name, arguments: json, call_id }) => ({
      name,
      args: JSON.parse(json),
      result: (result) => ({ type: 'function_call_output', call_id, output: result }),
    }));
    const again = asked.map(({ type, name, arguments: json, call_id }) => ({ type, name, arguments: json, call_id }));
    return { text, said: [...(text ? [{ role: 'assistant', content: text }] : []), ...again], calls };
  },

  async anthropic(system, history) {
    const { messages } = new Anthropic(clientOptions);
    const listed = tools.map((tool) => ({ ...tool, input_schema: parameters }));
    const request = {
      model: 'claude-sonnet-4-6',
      max_tokens: 500,
      temperature: 0,
      system,
      messages: history,
      tools: listed,
    };
    if (plan.marksCache) request.system = [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }];
    const { content } = await (stream ? messages.stream(request).finalMessage() : messages.create(request));
    const calls = content
      .filter(({ type }) => type === 'tool_use')
      .map(({ id, name, input }) => ({
        name,
        args: input,
        result: (result) => ({ role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: result }] }),
      }));
    return { text: content.map(({ text = '' }) => text).join(''), said: [{ role: 'assistant', content }], calls };
  },
};

async function converse({ system = 'You help travellers.', prompts }) {
  const turns = [];
  for (const prompt of prompts) {
    const turn = [{ role: 'user', content: prompt }];
    turns.push(turn);
    for (let goesOn = true; goesOn; ) {
      const now = new Date(Date.now() + turns.flat().length * 1000).toISOString();
      const { text, said, calls } = await APIS[api](system.replace('{now}', now), turns.slice(-keepsTurns).flat());
      if (text) console.log(`heard: ${text}`);
      for (const { name, args } of calls) console.log(`ran: ${name} ${args.path}`);
      turn.push(
        ...said,
        ...calls.map(({ name, args, result }) =>
          result(`${name} is done with ${args.path}${plan.varies ? ` ${Math.random()}` : ''}`),
        ),
      );
      goesOn = calls.length > 0;
    }
  }
}

try {
  await Promise.all([plan, ...(plan.beside ? [plan.beside] : [])].map(converse));
  process.exitCode = exitCode;
} catch (error) {
  console.log(`failed: ${error.message}`);
  process.exitCode = 1;
}
