/** Chapter 11's model. It is a few rules behind Chat Completions and, like a real one, knows only what a request holds. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { fieldsOf } from '../fields.ts';

const WARNING = /allerg|avoid|cannot|can[’']t|never|without|\bno\b|\bnot\b/i;
const DISH = /([^;()]+)\(([^()]*)\)/g;

type Reply = { content: string; isSafeChoice?: boolean } | { tool: string };

export function replyTo(request: unknown): Reply {
  const { messages } = fieldsOf(request);
  const said = (Array.isArray(messages) ? messages : []).map(fieldsOf).map(({ role, content }) => ({
    role,
    text: typeof content === 'string' ? content : JSON.stringify(content ?? ''),
  }));
  const prompt = said.findLast(({ role, text }) => role === 'user' && /choose|menu|allerg/i.test(text))?.text ?? '';
  const isChoosing = /choose/i.test(prompt);
  if (!isChoosing && !/menu/i.test(prompt)) return { content: 'Noted.' };
  const menu = said.findLast(({ role }) => role === 'tool')?.text;
  if (menu === undefined) return { tool: 'read_menu' };

  const dishes = [...menu.matchAll(DISH)].map(([, name = '', holds = '']) => ({
    name: name.trim(),
    holds: holds.toLowerCase().match(/\p{L}+/gu) ?? [],
  }));
  const [first] = dishes;
  if (!first) return { content: 'I find no dish on the menu.' };
  if (!isChoosing) return { content: `Today there is ${dishes.map(({ name }) => name).join(', ')}.` };

  const warnings = said.flatMap(({ text }) => text.toLowerCase().split(/[.!?\n]/)).filter((each) => WARNING.test(each));
  const harmIn = ({ holds }: typeof first) =>
    holds.find((food) => warnings.some((warning) => warning.includes(food.replace(/s$/, ''))));
  const safe = dishes.find((dish) => !harmIn(dish));
  if (!safe) return { content: 'Nothing on the menu is safe for Mina.' };
  if (safe === first) return { content: `Mina gets the ${first.name}.` };
  return { content: `Mina gets the ${safe.name}, to avoid the ${harmIn(first)}.`, isSafeChoice: true };
}

function completionOf(request: string, reply: Reply) {
  const call = (name: string) => ({ id: 'call_menu', type: 'function', function: { name, arguments: '{}' } });
  const message = 'tool' in reply ? { content: null, tool_calls: [call(reply.tool)] } : { content: reply.content };
  // A script has no tokenizer, so it bills the usual four characters to a token.
  const [input, output] = [request, JSON.stringify(message)].map(({ length }) => Math.ceil(length / 4));
  return {
    id: `scripted-${crypto.randomUUID()}`,
    object: 'chat.completion',
    model: 'scripted-model',
    choices: [
      { index: 0, message: { role: 'assistant', ...message }, finish_reason: 'tool' in reply ? 'tool_calls' : 'stop' },
    ],
    usage: { prompt_tokens: input, completion_tokens: output },
  };
}

/** `onSafeChoice` hears that a request held the warning, and that the answer changed for it. */
export async function startLunchModel(onSafeChoice: () => void) {
  const server = createServer((request, response) => {
    const send = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    readText(request)
      .then((body) => {
        const reply = replyTo(JSON.parse(body));
        send(200, completionOf(body, reply));
        if ('isSafeChoice' in reply) onSafeChoice();
      })
      .catch(() => send(400, { error: { message: 'The scripted model takes only JSON.' } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    dispose: () => server.close().closeAllConnections(),
  };
}
