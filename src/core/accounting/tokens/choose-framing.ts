import type { CallRequest } from '../../calls/call.ts';
import { anthropicFraming } from './anthropic-framing.ts';
import type { Framing } from './framing.ts';
import { geminiFraming } from './gemini-framing.ts';
import { openAiFraming, openModelFraming } from './openai-framing.ts';

const OPEN_MODEL =
  /llama|qwen|[mg]istral|mixtral|codestral|devstral|deepseek|glm|kimi|gemma|minimax|grok|command|phi-?\d|smollm|granite|olmo|nemotron|gguf/;
const SERVES_OTHER_MODELS = ['ollama-chat', 'bedrock-converse'];

/** The model's name decides before the API does, since gateways serve every model over Chat Completions. */
export function chooseFraming(request: Pick<CallRequest, 'api' | 'model'>, url: string): Framing {
  const model = request.model.slice(0, 256).toLowerCase();
  if (model.includes('claude')) return anthropicFraming(model);
  if (model.includes('gemini') || request.api.startsWith('gemini')) return geminiFraming(model, url);
  if (OPEN_MODEL.test(model) || SERVES_OTHER_MODELS.includes(request.api)) return openModelFraming();
  if (request.api === 'anthropic-messages') return anthropicFraming(model);
  return openAiFraming(model, request.api === 'openai-chat');
}
