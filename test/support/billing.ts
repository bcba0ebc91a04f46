/** Gives a `Program` of any API the bills of a server with a cache of prefixes. A token is five characters. */
import type { Agent, Program, Said } from './dialects.ts';

const CHARS_PER_TOKEN = 5;
const OUTPUT = 9;

interface Server {
  /** `none` states that nothing was cached, and `unstated` says nothing of a cache where the API can. */
  cache?: 'prefix' | 'none' | 'unstated';
  /** Whether the program puts a breakpoint on its last block, for the models that need one. */
  marks?: boolean;
}

const MARKS = {
  '/messages': (request) => Object.assign(request, { cache_control: { type: 'ephemeral' } }),
  '/converse': (request) => request.messages.at(-1).content.push({ cachePoint: { type: 'default' } }),
};

function usageOf(url: string, input: number, read: number | undefined, written: number | undefined): object {
  const fresh = input - (read ?? 0) - (written ?? 0);
  const usages = {
    '/completions': { prompt_tokens: input, completion_tokens: OUTPUT, prompt_tokens_details: { cached_tokens: read } },
    '/responses': { input_tokens: input, output_tokens: OUTPUT, input_tokens_details: { cached_tokens: read } },
    '/interactions': { total_input_tokens: input, total_output_tokens: OUTPUT, total_cached_tokens: read },
    '/converse': {
      inputTokens: fresh,
      outputTokens: OUTPUT,
      cacheReadInputTokens: read,
      cacheWriteInputTokens: written,
    },
    '/messages': {
      input_tokens: fresh,
      output_tokens: OUTPUT,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
    },
  };
  if (url.endsWith('/api/chat')) return { prompt_eval_count: input };
  const usage = usages[url.slice(url.lastIndexOf('/'))];
  const usageMetadata = { promptTokenCount: input, candidatesTokenCount: OUTPUT, cachedContentTokenCount: read };
  return usage ? { usage } : { usageMetadata };
}

export function billed(program: Program, { cache = 'prefix', marks = true }: Server = {}): Program {
  const [send, begin] = [program.send.bind(program), program.wire.begin.bind(program.wire)];
  let [previous, prompt] = ['', ''];
  program.send = (agent: Agent, messages: Said[], answer: Said) => {
    const lines = messages.map(({ role, text, tool }) => `${role} ${text} ${JSON.stringify(tool?.args ?? '')}`);
    [previous, prompt] = [prompt, [agent.tools, agent.system, ...lines].join('\n')];
    send(agent, messages, answer);
  };
  program.wire.begin = (request, { url }) => {
    const mark = MARKS[url.slice(url.lastIndexOf('/'))];
    if (marks) mark?.(request);
    let shared = 0;
    while (shared < previous.length && previous[shared] === prompt[shared]) shared++;
    const isCached = cache === 'prefix' && (marks || !mark);
    const [input, read] = [prompt.length, isCached ? shared : 0].map((chars) => Math.floor(chars / CHARS_PER_TOKEN));
    const counts = cache === 'unstated' ? [] : [read, isCached ? input - read : 0];
    const respond = begin(request, { url });
    return (response) => respond({ ...response, ...usageOf(url, input, counts[0], counts[1]) });
  };
  return program;
}
