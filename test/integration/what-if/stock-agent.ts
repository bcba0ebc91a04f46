/** An agent on the official SDKs that reads a stock list page by page. Its one argument says, in JSON, how it is built. */
import Anthropic from '@anthropic-ai/sdk';
import { decode, encode } from 'gpt-tokenizer/encoding/o200k_base';
import OpenAI from 'openai';
import { prose } from '../../support/agent-logs.ts';

// Without these the SDKs would call their real hosts.
for (const name of ['OPENAI_BASE_URL', 'ANTHROPIC_BASE_URL']) {
  if (!process.env[name]?.startsWith('http://127.0.0.1:')) throw new Error(`${name} must be on loopback.`);
}

const { model, marks, clock, spareTools, cap, compactAt, summary, window, pause = 5 } = JSON.parse(process.argv[2]);
const isClaude = model.startsWith('claude');
const schema = { type: 'object', properties: { page: { type: 'number' } } };
const names = ['read_page', ...(spareTools ? ['send_mail', 'print_label', 'book_truck'] : [])];
const tools = names.map((name) => ({ name, description: prose(name === 'read_page' ? 60 : 700, name) }));
const mark = marks && { cache_control: { type: 'ephemeral', ttl: marks } };
let seconds = 0;

/** A message is `{ role, text }`, `{ role, asked }` or `{ role, text, answers }`. */
async function ask(system: string, offered, history, isMarked) {
  const options = { headers: { 'x-seconds': String((seconds += isMarked ? pause : 0)) } };
  const time = `The time is ${new Date(seconds * 1000).toISOString()}.`;
  const prompt = { top: `${time}\n${system}`, bottom: `${system}\n${time}` }[isMarked && clock] ?? system;
  const trailer = isMarked && clock === 'last' ? [{ role: 'user', text: time }] : [];
  if (isClaude) {
    const blockOf = ({ text, asked, answers }) => {
      if (asked) return { type: 'tool_use', id: asked.id, name: 'read_page', input: asked.args };
      return answers ? { type: 'tool_result', tool_use_id: answers, content: text } : { type: 'text', text };
    };
    const messages = [...history, ...trailer].map((each) => ({
      role: each.role,
      content: [{ ...blockOf(each), ...(isMarked && each === history.at(-1) && mark) }],
    }));
    const request = {
      model,
      max_tokens: 4000,
      system: [{ type: 'text', text: prompt, ...(isMarked && mark) }],
      tools: offered?.map((tool) => ({ ...tool, input_schema: schema })),
      messages,
    };
    const { content, usage } = await new Anthropic().messages.create(request, options);
    const [{ text, id, input }] = content;
    const size = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
    return { size, message: { role: 'assistant', text, asked: id && { id, args: input } } };
  }
  const messages = [...history, ...trailer].map(({ role, text, asked, answers }) => {
    if (answers) return { role: 'tool', tool_call_id: answers, content: text };
    const call = asked && {
      id: asked.id,
      type: 'function',
      function: { name: 'read_page', arguments: JSON.stringify(asked.args) },
    };
    return { role, content: text, tool_calls: call && [call] };
  });
  const request = {
    model,
    tools: offered?.map((tool) => ({ type: 'function', function: { ...tool, parameters: schema } })),
    messages: [{ role: 'system', content: prompt }, ...messages],
  };
  const { choices, usage } = await new OpenAI().chat.completions.create(request, options);
  const [call] = choices[0].message.tool_calls ?? [];
  const asked = call && { id: call.id, args: JSON.parse(call.function.arguments) };
  return { size: usage.prompt_tokens, message: { role: 'assistant', text: choices[0].message.content, asked } };
}

const task = { role: 'user', text: `Count the crates on every page. ${prose(200, 'task')}` };
const rules = prose(1500, 'rules');
let history = [task];
let prompt = rules;
for (;;) {
  const { size, message } = await ask(prompt, tools, history, true);
  if (!message.asked) break;
  const { page } = message.asked.args;
  const tokens = encode(`Page ${page}. ${prose(700 + 450 * (page % 4), `page${page}`)}`).slice(0, cap);
  history.push(message, { role: 'user', answers: message.asked.id, text: decode(tokens) });
  if (window) history = [task, ...history.slice(1).slice(-window)];
  if (size + tokens.length > compactAt) await compact();
}

/** `summary` is how: after the task, in the prompt, of everything, or asked for within the conversation. */
async function compact() {
  const from = summary === 'after the task' || summary === 'in the prompt' ? 1 : 0;
  const to = summary === 'of everything' || summary === 'within' ? history.length : -2;
  const transcript = history
    .slice(from, to)
    .map(({ role, text, asked }) => `${role}: ${text ?? JSON.stringify(asked)}`);
  const { message } = await (summary === 'within'
    ? ask(prompt, tools, [...history, { role: 'user', text: 'Sum up this conversation.' }], true)
    : ask(
        'Sum up this conversation.',
        undefined,
        [{ role: 'user', text: prompt.slice(rules.length) + transcript.join('\n') }],
        false,
      ));
  const text = `So far: ${message.text}`;
  if (summary === 'in the prompt') prompt = `${rules}\n${text}`;
  history = [
    ...history.slice(0, from),
    ...(summary === 'in the prompt' ? [] : [{ role: 'user', text }]),
    ...history.slice(to),
  ];
}
