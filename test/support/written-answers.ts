/** For each API, a request and a provider's own answer to it that has reasoning, text and a tool call. */
import { type Answered, writeAnswer } from '../../src/core/calls/writers/write-answer.ts';
import { bytesOf, URLS } from './bodies.ts';
import { apiOf, bedrock, GOOGLE, OLLAMA, VERTEX } from './more-apis.ts';

const messages = [{ role: 'user', content: 'Which gate?' }];
const [TEXT, THOUGHT, SIGNATURE, input] = ['Let me look.', 'The board will say.', 'c2lnbmVk', { flight: 'XY1' }];
const claude = {
  id: 'msg_1',
  type: 'message',
  role: 'assistant',
  model: 'claude-sonnet-4-5',
  content: [
    { type: 'thinking', thinking: THOUGHT, signature: SIGNATURE },
    { type: 'text', text: TEXT },
    { type: 'tool_use', id: 'own', name: 'board', input },
  ],
  stop_reason: 'tool_use',
  usage: { input_tokens: 20, cache_read_input_tokens: 100, output_tokens: 9 },
};
const gemini = {
  responseId: 'r1',
  modelVersion: 'gemini-3-pro-001',
  candidates: [
    {
      content: {
        role: 'model',
        parts: [
          { text: THOUGHT, thought: true },
          { text: TEXT },
          { functionCall: { id: 'own', name: 'board', args: input }, thoughtSignature: SIGNATURE },
        ],
      },
      finishReason: 'STOP',
    },
  ],
  usageMetadata: { promptTokenCount: 120, candidatesTokenCount: 9, totalTokenCount: 129 },
};
const ollama = { model: 'qwen3:8b', done: true, prompt_eval_count: 120, eval_count: 9 };
const hosted = { anthropic_version: '1', messages };
const asked = { name: 'board', arguments: JSON.stringify(input) };
const flagged = (url, body) => (stream) => [url, { ...body, stream }];

/** The first of each pair gives the URL and the body, streamed or not. */
export const ANSWERED = {
  chat: [
    (stream) => [URLS.chat, { model: 'm', messages, stream, stream_options: { include_usage: true } }],
    {
      id: 'chatcmpl-1',
      model: 'deepseek-reasoner',
      choices: [
        {
          message: {
            content: TEXT,
            reasoning_content: THOUGHT,
            tool_calls: [{ id: 'own', function: asked, extra_content: { google: { thought_signature: SIGNATURE } } }],
          },
          finish_reason: 'tool_calls',
        },
      ],
      usage: { prompt_tokens: 120, completion_tokens: 9, total_tokens: 129 },
    },
  ],
  responses: [
    flagged(URLS.responses, { model: 'gpt-5', input: 'Which gate?' }),
    {
      id: 'resp_1',
      model: 'gpt-5-2025',
      status: 'completed',
      output: [
        {
          type: 'reasoning',
          id: 'rs_1',
          summary: [{ type: 'summary_text', text: THOUGHT }],
          encrypted_content: SIGNATURE,
        },
        { type: 'message', id: 'msg_1', role: 'assistant', content: [{ type: 'output_text', text: TEXT }] },
        { type: 'function_call', id: 'fc_1', call_id: 'own', ...asked },
      ],
      usage: { input_tokens: 120, output_tokens: 9, total_tokens: 129 },
    },
  ],
  anthropic: [flagged(URLS.anthropic, { model: 'claude', messages }), claude],
  'Claude on Bedrock': [(stream) => [bedrock(stream ? 'invoke-with-response-stream' : 'invoke'), hosted], claude],
  'Claude on Vertex': [flagged(`${VERTEX}/anthropic/models/claude:streamRawPredict`, hosted), claude],
  gemini: [
    (stream) => [`${GOOGLE}/models/gemini-3-pro:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`, {}],
    gemini,
  ],
  'Gemini as an array': [(stream) => [`${GOOGLE}/models/m:${stream ? 'streamG' : 'g'}enerateContent`, {}], gemini],
  interactions: [
    flagged(`${GOOGLE}/interactions`, { model: 'gemini-3-pro', input: 'Which gate?' }),
    {
      id: 'v1_1',
      model: 'gemini-3-pro-001',
      status: 'requires_action',
      steps: [
        { type: 'thought', summary: [{ type: 'text', text: THOUGHT }], signature: SIGNATURE },
        { type: 'model_output', content: [{ type: 'text', text: TEXT }] },
        { type: 'function_call', id: 'own', name: 'board', arguments: input },
      ],
      usage: { total_input_tokens: 120, total_output_tokens: 9 },
    },
  ],
  converse: [
    (stream) => [bedrock(stream ? 'converse-stream' : 'converse'), { messages }],
    {
      output: {
        message: {
          content: [
            { reasoningContent: { reasoningText: { text: THOUGHT, signature: SIGNATURE } } },
            { text: TEXT },
            { toolUse: { toolUseId: 'own', name: 'board', input } },
          ],
        },
      },
      stopReason: 'tool_use',
      usage: { inputTokens: 120, outputTokens: 9, totalTokens: 129 },
    },
  ],
  ollama: [
    flagged(`${OLLAMA}/chat`, { model: 'qwen3', messages }),
    {
      ...ollama,
      message: {
        content: TEXT,
        thinking: THOUGHT,
        tool_calls: [{ id: 'own', function: { ...asked, arguments: input } }],
      },
    },
  ],
};
export const KEPT = { THOUGHT, SIGNATURE };

export function answered(url: string, body: object, original?: unknown): Answered {
  const request = apiOf(url, body).readRequest(url, bytesOf(body));
  return { url, request, original: original === undefined ? undefined : { headers: [], body: bytesOf(original) } };
}

export function written(answer: object, url: string, body: object, original?: unknown): Buffer {
  return Buffer.from(writeAnswer({ text: '', toolCalls: [], ...answer }, answered(url, body, original)).body);
}
