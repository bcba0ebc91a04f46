/**
 * Writes a neutral call in another API: its texts, tools, tool calls and results, and the few settings that all have.
 * Content that has no counterpart is refused, since the answer would be to another question.
 */
import { type CallRequest, type ContentPart, OUTPUT_LIMITS } from '../../calls/call.ts';
import { asCount, asObject, asText } from '../../calls/json.ts';
import type { Json, JsonObject } from '../../log/events.ts';
import { UserError } from '../../log/user-error.ts';
import { clip } from '../../text/format.ts';
import { callsByResult } from './pairs.ts';
import type { Target } from './views.ts';

/** What one side says before the other does. */
interface Turn {
  role: 'user' | 'assistant';
  texts: string[];
  calls: { id: string; name: string; input: Json }[];
  results: { id: string; text: string }[];
}

interface Neutral {
  model: string;
  system: string;
  turns: Turn[];
  tools: { name: string; description: string; parameters: Json }[];
  choice?: 'none' | 'required' | { name: string };
  limit?: number;
}

const SETTING_GROUPS = ['generationConfig', 'generation_config', 'inferenceConfig', 'options'];
const CARRIED = [...OUTPUT_LIMITS, 'temperature', 'tool_choice', 'stream_options'];
/** Anthropic takes no request without a limit. */
const USUAL_LIMIT = 4096;
/** These refuse `max_tokens`, which is the only name that some other servers know. */
const OPENAI_REASONER = /^(o\d|gpt-[5-9])/;

function settingsOf({ settings }: CallRequest): JsonObject {
  return Object.fromEntries(
    Object.entries(settings).flatMap(([name, value]) =>
      SETTING_GROUPS.includes(name) ? Object.entries(asObject(value)) : [[name, value]],
    ),
  );
}

export function outputLimitOf(request: CallRequest): number | undefined {
  const settings = settingsOf(request);
  return asCount(...OUTPUT_LIMITS.map((name) => settings[name]));
}

/** `leftOut` names what the other API is not told. */
export function translate(request: CallRequest, api: Target['api'], model: string) {
  const hosted = request.tools.find((tool) => tool.hosted);
  if (hosted) throw untranslatable(`The provider's own tool ${clip(hosted.name, 80)}`);
  const settings = settingsOf(request);
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    parameters: schemaOf(parameters),
  }));
  const body = WRITERS[api]({
    model,
    system: request.system.map(({ text }) => text).join('\n\n'),
    turns: turnsOf(request),
    tools,
    choice: tools.length > 0 ? choiceOf(settings.tool_choice) : undefined,
    limit: outputLimitOf(request),
  });
  const parts = request.messages.flatMap((message) => message.parts);
  const leftOut = [
    ...(parts.some(({ type }) => type === 'reasoning') ? ['earlier reasoning'] : []),
    ...([...request.system, ...request.tools, ...parts].some(({ cacheMark }) => cacheMark) ? ['cache marks'] : []),
    ...Object.keys(settings).filter((name) => !CARRIED.includes(name) && settings[name] !== null),
  ];
  const { temperature } = settings;
  return { text: JSON.stringify({ ...body, temperature: temperature ?? undefined, stream: true }), leftOut };
}

function untranslatable(what: string): UserError {
  const advice = "Switch its row off, or pick a connection of the call's own API.";
  return new UserError('invalid', `${what} cannot be translated to another API. ${advice}`);
}

/** Gemini writes its types in capitals. */
function schemaOf(parameters: Json): Json {
  const text = JSON.stringify(parameters ?? { type: 'object', properties: {} });
  return JSON.parse(text.replace(/"type":"[A-Z]+"/g, (type) => type.toLowerCase())) as Json;
}

function choiceOf(choice: Json | undefined): Neutral['choice'] {
  const fields = asObject(choice);
  const name = asText(asObject(fields.function ?? fields).name);
  const mode = asText(choice) || asText(fields.type);
  if (name) return { name };
  return mode === 'none' ? mode : ['required', 'any'].includes(mode) ? 'required' : undefined;
}

function textOf(part: ContentPart): string {
  if (part.type === 'text') return part.text;
  const what = part.type === 'media' ? part.mimeType : part.type === 'other' ? part.label : part.type;
  throw untranslatable(`Content of the type ${clip(what, 80)}`);
}

function turnsOf({ messages }: CallRequest): Turn[] {
  const pairs = callsByResult(messages);
  // Some APIs give a call no id, and each has its own rules for one. Nine letters and digits suit them all.
  const ids = new Map<ContentPart | undefined, string>();
  const turns: Turn[] = [];
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    for (const part of message.parts) {
      if (part.type === 'reasoning' || (part.type === 'text' && part.text.trim() === '')) continue;
      const last = turns.at(-1);
      const turn = last?.role === role ? last : ({ role, texts: [], calls: [], results: [] } satisfies Turn as Turn);
      if (turn !== last) turns.push(turn);
      if (part.type === 'tool-call') {
        const id = `call${String(ids.size + 1).padStart(5, '0')}`;
        ids.set(part, id);
        const { name, arguments: given } = part.call;
        turn.calls.push({ id, name, input: typeof given === 'object' ? given : { input: given } });
      } else if (part.type === 'tool-result') {
        turn.results.push({
          id: ids.get(pairs.get(part)) ?? part.toolCallId,
          text: part.content.map(textOf).join('\n'),
        });
      } else turn.texts.push(textOf(part));
    }
  }
  return turns;
}

const listed = <Item>(items: Item[]) => (items.length > 0 ? items : undefined);
const said = ({ role, texts }: Turn) => (texts.length > 0 ? [{ role, content: texts.join('\n\n') }] : []);

const WRITERS: Record<Target['api'], (call: Neutral) => object> = {
  'openai-chat': ({ model, system, turns, tools, choice, limit }) => ({
    model,
    messages: [
      ...(system ? [{ role: 'system', content: system }] : []),
      ...turns.flatMap((turn): object[] => {
        const results = turn.results.map(({ id, text }) => ({ role: 'tool', tool_call_id: id, content: text }));
        const calls = turn.calls.map(({ id, name, input }) => ({
          id,
          type: 'function',
          function: { name, arguments: JSON.stringify(input) },
        }));
        const asking = { role: 'assistant', content: said(turn)[0]?.content ?? null, tool_calls: calls };
        return [...results, ...(calls.length > 0 ? [asking] : said(turn))];
      }),
    ],
    tools: listed(tools.map((tool) => ({ type: 'function', function: tool }))),
    tool_choice: typeof choice === 'object' ? { type: 'function', function: choice } : choice,
    [OPENAI_REASONER.test(model) ? 'max_completion_tokens' : 'max_tokens']: limit,
    stream_options: { include_usage: true },
  }),

  'openai-responses': ({ model, system, turns, tools, choice, limit }) => ({
    model,
    instructions: system || undefined,
    input: turns.flatMap((turn) => [
      ...turn.results.map(({ id, text }) => ({ type: 'function_call_output', call_id: id, output: text })),
      ...said(turn),
      ...turn.calls.map(({ id, name, input }) => ({
        type: 'function_call',
        call_id: id,
        name,
        arguments: JSON.stringify(input),
      })),
    ]),
    // Left unsaid, the server makes each schema strict.
    tools: listed(tools.map((tool) => ({ type: 'function', ...tool, strict: false }))),
    tool_choice: typeof choice === 'object' ? { type: 'function', ...choice } : choice,
    max_output_tokens: limit,
    store: false,
  }),

  'anthropic-messages': ({ model, system, turns, tools, choice, limit = USUAL_LIMIT }) => ({
    model,
    system: system || undefined,
    messages: turns.map(({ role, texts, calls, results }) => ({
      role,
      content: [
        ...results.map(({ id, text }) => ({ type: 'tool_result', tool_use_id: id, content: text })),
        ...texts.map((text) => ({ type: 'text', text })),
        ...calls.map((call) => ({ type: 'tool_use', ...call })),
      ],
    })),
    tools: listed(tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }))),
    tool_choice:
      typeof choice === 'object' ? { type: 'tool', ...choice } : choice && { type: choice === 'none' ? choice : 'any' },
    max_tokens: limit,
  }),
};
