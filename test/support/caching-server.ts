/**
 * A loopback server that bills and caches as Anthropic's and OpenAI's guides say. It shares no code with the simulator:
 * it works on real tokens and hashes. Its answers are scripted, and the header `x-seconds` is its clock.
 */
import { createHash } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { serveOnLoopback } from '../../fixtures/loopback.ts';

const CLAUDE_TOOL_PROMPT = 496;

/** `answer` gets the body and gives `{ text }` or `{ tool, args }`. */
export function startCachingServer(answer: (body) => { text?: string; tool?: string; args?: object }) {
  const [marked, prefixes] = [new Map<string, { until: number; life: number }>(), []];
  let ids = 0;

  /** Breakpoints, as on Claude and from GPT-5.6 on. */
  function useMarks(model, blocks, now, { minimum, lookBack }) {
    const hash = createHash('sha1').update(model);
    let size = 0;
    const ends = blocks.map(({ text, tokens, life }) => ({
      key: hash.update(`${text}\0`).copy().digest('hex'),
      size: (size += tokens),
      life,
    }));
    const marks = [...ends.keys()].filter((at) => ends[at].life && ends[at].size >= minimum);
    const isFound = ({ key }, at) =>
      marked.get(key)?.until >= now && marks.some((mark) => at <= mark && mark - at <= lookBack);
    const hit = ends.findLast(isFound);
    if (hit) marked.get(hit.key).until = now + marked.get(hit.key).life;
    for (const { key, life } of marks.map((at) => ends[at])) marked.set(key, { until: now + life, life });
    const read = hit?.size ?? 0;
    const upTo = (some) => Math.max(0, (ends[some.at(-1)]?.size ?? 0) - read);
    return { size, read, written: upTo(marks), long: upTo(marks.filter((at) => ends[at].life >= 3600)) };
  }

  /** Any shared start of 1,024 tokens or more, in steps of 128. */
  function usePrefixes(model, tokens, now) {
    const sharedWith = (other) => {
      const at = tokens.findIndex((token, position) => token !== other.tokens[position]);
      return at < 0 ? tokens.length : at;
    };
    const life = model.startsWith('gpt-4o') ? 300 : 86_400;
    const shared = Math.max(
      0,
      ...prefixes.filter((each) => each.model === model && now - each.now <= life).map(sharedWith),
    );
    prefixes.push({ model, tokens, now });
    return shared < 1024 ? 0 : shared - (shared % 128);
  }

  function asAnthropic(body, now, { text, tool, args }) {
    const blockOf = ({ cache_control: mark, ...block }, words = JSON.stringify(block)) => ({
      text: JSON.stringify(block),
      tokens: encode(words).length + 3,
      life: mark && (mark.ttl === '1h' ? 3600 : 300),
    });
    const listOf = (content = []) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
    const blocks = [
      ...(body.tools
        ? [{ text: 'tools', tokens: CLAUDE_TOOL_PROMPT }, ...body.tools.map((each) => blockOf(each))]
        : []),
      ...[body.system, ...body.messages.map(({ content }) => content)]
        .flatMap((content) => listOf(content))
        .map((each) => blockOf(each, each.text ?? each.content)),
    ];
    if (blocks.filter(({ life }) => life).length > 4)
      return [400, { type: 'error', error: { message: 'A maximum of 4 blocks with cache_control may be provided.' } }];
    const { size, read, written, long } = useMarks(body.model, blocks, now, {
      minimum: /(haiku|opus)-4-5/.test(body.model) ? 4096 : 1024,
      lookBack: 20,
    });
    const content = tool
      ? [{ type: 'tool_use', id: `toolu_${String(++ids).padStart(12, '0')}`, name: tool, input: args }]
      : [{ type: 'text', text }];
    const usage = {
      input_tokens: size + 3 - read - written,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
      cache_creation: { ephemeral_5m_input_tokens: written - long, ephemeral_1h_input_tokens: long },
      output_tokens: encode(text ?? JSON.stringify(content)).length,
    };
    return [
      200,
      {
        type: 'message',
        role: 'assistant',
        model: body.model,
        content,
        stop_reason: tool ? 'tool_use' : 'end_turn',
        usage,
      },
    ];
  }

  function asOpenAi(body, now, { text, tool, args }) {
    const texts = [
      ...(body.tools ?? []).map(
        ({ function: { name, description } }) => `// ${description}\ntype ${name} = (_: { page?: number }) => any;\n`,
      ),
      ...body.messages.map(
        ({ role, content, tool_calls }) => `<${role}>${content ?? JSON.stringify(tool_calls[0].function)}\n`,
      ),
    ];
    const tokens = texts.flatMap((each) => encode(each));
    const blocks = texts.map((each, at) => ({
      text: each,
      tokens: encode(each).length,
      life: at === texts.length - 1 && 1800,
    }));
    const { read, written } = body.model.startsWith('gpt-5.6')
      ? useMarks(body.model, blocks, now, { minimum: 1024, lookBack: Infinity })
      : { read: usePrefixes(body.model, tokens, now), written: 0 };
    const id = `call_${String(++ids).padStart(12, '0')}`;
    const tool_calls = tool && [{ id, type: 'function', function: { name: tool, arguments: JSON.stringify(args) } }];
    const usage = {
      prompt_tokens: tokens.length + 3,
      prompt_tokens_details: { cached_tokens: read, cache_write_tokens: written },
      completion_tokens: encode(text ?? JSON.stringify(tool_calls[0].function)).length,
    };
    const choice = {
      index: 0,
      message: { role: 'assistant', content: text ?? null, tool_calls },
      finish_reason: tool ? 'tool_calls' : 'stop',
    };
    return [200, { object: 'chat.completion', model: body.model, choices: [choice], usage }];
  }

  return serveOnLoopback(async (request, response) => {
    const body = await json(request);
    const answerAs = request.url.endsWith('/messages') ? asAnthropic : asOpenAi;
    const [status, reply] = answerAs(body, Number(request.headers['x-seconds']), answer(body));
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  });
}
