import { appendFileSync, statSync } from 'node:fs';

const WORDS =
  'the agent reads a “paper” on caching, and notes 42 results: cost fell (see Table 3) while recall held.\n'.split(' ');

let seed = 1;
function prose(words) {
  const nextWord = () => WORDS[(seed = (seed * 48271) % 2147483647) % WORDS.length];
  return Array.from({ length: words }, nextWord).join(' ');
}

/** Writes one conversation until the file has that size or that many calls, and returns its number of calls. */
export function writeGrowingHar(
  file: string,
  sizeBytes: number,
  { mostCalls = Infinity, resultWords = 200 } = {},
): number {
  const tools = [
    { type: 'function', function: { name: 'read', description: prose(80), parameters: { type: 'object' } } },
  ];
  const messages = [
    { role: 'system', content: prose(800) },
    { role: 'user', content: prose(40) },
  ];
  appendFileSync(file, '{"log":{"version":"1.2","entries":[');
  let calls = 0;
  let cached_tokens = 0;
  for (; calls < mostCalls && statSync(file).size < sizeBytes; calls++) {
    const body = JSON.stringify({ model: 'gpt-4.1', messages, tools });
    const toolCall = {
      id: `call_${calls}`,
      type: 'function',
      function: { name: 'read', arguments: `{"page":${calls}}` },
    };
    const message = { role: 'assistant', content: prose(30), tool_calls: [toolCall] };
    const prompt_tokens = Math.round(body.length / 4);
    const usage = { prompt_tokens, completion_tokens: 50, prompt_tokens_details: { cached_tokens } };
    cached_tokens = prompt_tokens - (prompt_tokens % 128);
    const answer = JSON.stringify({
      model: 'gpt-4.1',
      choices: [{ index: 0, message, finish_reason: 'tool_calls' }],
      usage,
    });
    const headers = [{ name: 'Authorization', value: 'Bearer sk-bench-0123456789' }];
    const entry = {
      startedDateTime: new Date(Date.UTC(2026, 0, 1, 0, 0, calls)).toISOString(),
      time: 900,
      request: { method: 'POST', url: 'https://api.openai.com/v1/chat/completions', headers, postData: { text: body } },
      response: { status: 200, headers: [], content: { mimeType: 'application/json', text: answer } },
    };
    appendFileSync(file, (calls > 0 ? ',' : '') + JSON.stringify(entry));
    messages.push(message, { role: 'tool', tool_call_id: toolCall.id, content: prose(resultWords) });
  }
  appendFileSync(file, ']}}');
  return calls;
}
