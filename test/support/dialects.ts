/** One description of a call, sent in each API's own form. */
import { URLS } from './bodies.ts';
import { Wire } from './conversations.ts';
import { bedrock, GOOGLE, OLLAMA } from './more-apis.ts';

export interface Said {
  role: 'system' | 'user' | 'assistant' | 'tool';
  text: string;
  /** The tool call that it makes, or answers. */
  tool?: { id: string; name: string; args: object };
}

export interface Agent {
  system?: string;
  tools?: string[];
}

type Dialect = (
  agent: Required<Agent>,
  messages: Said[],
  answer: Said,
  id: string,
) => [url: string, request: object, response: object];

const parameters = { type: 'object' };
const some = <Value>(list: Value[]) => (list.length > 0 ? list : undefined);
/** For the APIs that take no system message among the others. */
const systemOf = (system: string, messages: Said[]) =>
  [system, ...messages.filter(({ role }) => role === 'system').map(({ text }) => text)].filter(Boolean);
const turnsOf = (messages: Said[]) => messages.filter(({ role }) => role !== 'system');
const withSystem = (system: string, messages: Said[]): Said[] =>
  system ? [{ role: 'system', text: system }, ...messages] : messages;
const functionsOf = (tools: string[]) =>
  some(tools.map((name) => ({ type: 'function', function: { name, parameters } })));

const chat: Dialect = ({ system, tools }, messages, answer) => {
  const write = ({ role, text, tool }: Said) =>
    role === 'tool' || !tool
      ? { role, content: text, tool_call_id: tool?.id }
      : {
          role,
          tool_calls: [
            { id: tool.id, type: 'function', function: { name: tool.name, arguments: JSON.stringify(tool.args) } },
          ],
        };
  return [
    URLS.chat,
    { model: 'gpt-4o', messages: withSystem(system, messages).map(write), tools: functionsOf(tools) },
    {
      choices: [{ message: write(answer), finish_reason: 'stop' }],
      usage: { prompt_tokens: 90, completion_tokens: 9 },
    },
  ];
};

const responses: Dialect = ({ system, tools }, messages, answer, id) => {
  const write = ({ role, text, tool }: Said) => {
    if (!tool)
      return { type: 'message', role, content: [{ type: role === 'assistant' ? 'output_text' : 'input_text', text }] };
    return role === 'tool'
      ? { type: 'function_call_output', call_id: tool.id, output: text }
      : { type: 'function_call', call_id: tool.id, name: tool.name, arguments: JSON.stringify(tool.args) };
  };
  return [
    URLS.responses,
    {
      model: 'gpt-4o',
      instructions: system || undefined,
      input: messages.map(write),
      tools: some(tools.map((name) => ({ type: 'function', name, parameters }))),
    },
    { id, status: 'completed', output: [write(answer)], usage: { input_tokens: 90, output_tokens: 9 } },
  ];
};

const anthropic: Dialect = ({ system, tools }, messages, answer) => {
  const write = ({ role, text, tool }: Said) => {
    if (role === 'tool')
      return { role: 'user', content: [{ type: 'tool_result', tool_use_id: tool?.id, content: text }] };
    return {
      role,
      content: [tool ? { type: 'tool_use', id: tool.id, name: tool.name, input: tool.args } : { type: 'text', text }],
    };
  };
  return [
    URLS.anthropic,
    {
      model: 'claude-sonnet-4-5',
      system: some(systemOf(system, messages).map((text) => ({ type: 'text', text }))),
      messages: turnsOf(messages).map(write),
      tools: some(tools.map((name) => ({ name, input_schema: parameters }))),
    },
    { type: 'message', ...write(answer), stop_reason: 'end_turn', usage: { input_tokens: 90, output_tokens: 9 } },
  ];
};

const gemini: Dialect = ({ system, tools }, messages, answer) => {
  const write = ({ role, text, tool }: Said) => {
    if (role === 'tool')
      return { role: 'user', parts: [{ functionResponse: { name: tool?.name, response: { result: text } } }] };
    return {
      role: role === 'user' ? role : 'model',
      parts: [tool ? { functionCall: { name: tool.name, args: tool.args } } : { text }],
    };
  };
  const parts = some(systemOf(system, messages).map((text) => ({ text })));
  const functionDeclarations = some(tools.map((name) => ({ name, parameters })));
  return [
    `${GOOGLE}/models/gemini-2.5-flash:generateContent`,
    {
      systemInstruction: parts && { parts },
      contents: turnsOf(messages).map(write),
      tools: functionDeclarations && [{ functionDeclarations }],
    },
    {
      candidates: [{ content: write(answer), finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 90, candidatesTokenCount: 9 },
    },
  ];
};

const interactions: Dialect = ({ system, tools }, messages, answer, id) => {
  const write = ({ role, text, tool }: Said) => {
    if (!tool) return { type: role === 'user' ? 'user_input' : 'model_output', content: [{ type: 'text', text }] };
    return role === 'tool'
      ? { type: 'function_result', call_id: tool.id, name: tool.name, result: text }
      : { type: 'function_call', id: tool.id, name: tool.name, arguments: tool.args };
  };
  return [
    `${GOOGLE}/interactions`,
    {
      model: 'gemini-2.5-flash',
      system_instruction: systemOf(system, messages).join('\n\n'),
      input: turnsOf(messages).map(write),
      tools: some(tools.map((name) => ({ type: 'function', name, parameters }))),
    },
    { id, status: 'completed', steps: [write(answer)], usage: { total_input_tokens: 90, total_output_tokens: 9 } },
  ];
};

const converse: Dialect = ({ system, tools }, messages, answer) => {
  const write = ({ role, text, tool }: Said) => {
    if (role === 'tool')
      return { role: 'user', content: [{ toolResult: { toolUseId: tool?.id, content: [{ text }] } }] };
    return {
      role,
      content: [tool ? { toolUse: { toolUseId: tool.id, name: tool.name, input: tool.args } } : { text }],
    };
  };
  const specs = some(tools.map((name) => ({ toolSpec: { name, inputSchema: { json: parameters } } })));
  return [
    bedrock('converse'),
    {
      system: some(systemOf(system, messages).map((text) => ({ text }))),
      messages: turnsOf(messages).map(write),
      toolConfig: specs && { tools: specs },
    },
    { output: { message: write(answer) }, stopReason: 'end_turn', usage: { inputTokens: 90, outputTokens: 9 } },
  ];
};

const ollama: Dialect = ({ system, tools }, messages, answer) => {
  const write = ({ role, text, tool }: Said) =>
    role === 'tool' || !tool
      ? { role, content: text }
      : { role, tool_calls: [{ function: { name: tool.name, arguments: tool.args } }] };
  return [
    `${OLLAMA}/chat`,
    { model: 'llama3.2', stream: false, messages: withSystem(system, messages).map(write), tools: functionsOf(tools) },
    { message: write(answer), done: true, prompt_eval_count: 90, eval_count: 9 },
  ];
};

/** With `previousField`, a request that only adds to an earlier one names that one's response and sends the rest. */
export const DIALECTS: Record<string, { write: Dialect; previousField?: string }> = {
  'Chat Completions': { write: chat },
  Responses: { write: responses },
  'Responses, stored': { write: responses, previousField: 'previous_response_id' },
  Anthropic: { write: anthropic },
  Gemini: { write: gemini },
  Interactions: { write: interactions },
  'Interactions, stored': { write: interactions, previousField: 'previous_interaction_id' },
  Converse: { write: converse },
  Ollama: { write: ollama },
};

export const said = (role: Said['role'], text: string): Said => ({ role, text });

/** A program's traffic in one API. */
export class Program {
  readonly wire = new Wire();
  private readonly dialect: (typeof DIALECTS)[string];
  private readonly stored: { id: string; history: Said[] }[] = [];

  constructor(api: string) {
    this.dialect = DIALECTS[api];
  }

  send({ system = '', tools = [] }: Agent, messages: Said[], answer: Said): void {
    const { write, previousField } = this.dialect;
    const isStart = ({ history }: { history: Said[] }) =>
      history.every((each, at) => each === messages[at] && each.role !== 'system') && history.length < messages.length;
    const previous = previousField ? this.stored.findLast(isStart) : undefined;
    const id = `response_${this.stored.length}`;
    const [url, request, response] = write({ system, tools }, messages.slice(previous?.history.length), answer, id);
    this.wire.begin({ ...request, ...(previous && { [previousField]: previous.id }) }, { url })(response);
    this.stored.push({ id, history: [...messages, answer] });
  }

  /** A call with one message and no history. */
  once(agent: Agent, text: string, answer: string): void {
    this.send(agent, [said('user', text)], said('assistant', answer));
  }

  talk(agent: Agent): Talk {
    return new Talk(this, agent);
  }
}

/** A conversation, whose `history` a test may rewrite between calls as a program would. */
export class Talk {
  history: Said[] = [];
  agent: Agent;
  private readonly program: Program;
  private count = 0;

  constructor(program: Program, agent: Agent) {
    this.program = program;
    this.agent = agent;
  }

  /** One turn of one call. */
  ask(
    prompt: string,
    answer = `Here is my answer to "${prompt.length}", the ${'next '.repeat(++this.count)}one.`,
  ): this {
    return this.tell(prompt).answer(answer);
  }

  tell(prompt: string): this {
    this.history.push(said('user', prompt));
    return this;
  }

  answer(text: string): this {
    return this.call(said('assistant', text));
  }

  /** One call that asks for a tool, whose result the next call will carry. */
  use(name: string, result: string, args: object = {}): this {
    const tool = { id: `call_${++this.count}`, name, args };
    this.call({ role: 'assistant', text: '', tool }).history.push({ role: 'tool', text: result, tool });
    return this;
  }

  rewrite(at: number, text: string): this {
    this.history[at] = { ...this.history[at], text };
    return this;
  }

  get transcript(): string {
    return this.history.map(({ role, text }) => `${role}: ${text}`).join('\n');
  }

  private call(answer: Said): this {
    this.program.send(this.agent, this.history, answer);
    this.history.push(answer);
    return this;
  }
}

/** One test, which must hold in every API. */
export function inEveryApi(title: string, test: (program: Program) => void): void {
  it(title, () => {
    for (const api of Object.keys(DIALECTS)) {
      try {
        test(new Program(api));
      } catch (error) {
        throw new Error(`In ${api}: ${(error as Error).message}`, { cause: error });
      }
    }
  });
}
