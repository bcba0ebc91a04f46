/** Ollama's native API, for chat and for a bare prompt. It streams one JSON object to a line. */
import type { Json, JsonObject } from '../log/events.ts';
import { type Billing, laterReport } from './billing.ts';
import type { ContentPart, Message } from './call.ts';
import { defineApi, readingOnce, type RequestFields } from './define-api.ts';
import { asCount, asList, asObject, asObjects, asText, without } from './json.ts';
import { fingerprintOf, inlineMedia } from './media.ts';
import { readRole, splitSystem, toolCall, toolCallPart, toolSchema } from './parts.ts';
import { type Answer, emptyAnswer, errorText, type Fold } from './response-reader.ts';

export const OLLAMA = defineApi({
  api: 'ollama-chat',
  callPath: /\/api\/(chat|generate)$/,
  isCall,
  readFields: readOllamaRequest,
  createFold: () => new OllamaFold(),
});

/**
 * A web app's own `/api/chat` seldom names a model, and gives its chat an id or its messages `parts`. A request to Ollama
 * that asks nothing only loads or unloads the model.
 */
function isCall(body: JsonObject | undefined, path: string): boolean {
  if (!body || !asText(body.model) || 'id' in body) return false;
  if (path.endsWith('/generate')) return asText(body.prompt) !== '' || asList(body.images).length > 0;
  const messages = asObjects(body.messages);
  return messages.length > 0 && messages.every((message) => message.role && !message.parts);
}

const OWN_FIELDS = ['model', 'stream', 'messages', 'tools', 'system', 'prompt', 'suffix', 'images', 'context'];

const readMessageOnce = readingOnce(readMessage);

function readOllamaRequest(body: JsonObject, path: string): RequestFields {
  const messages = path.endsWith('/generate') ? readPrompt(body) : asObjects(body.messages).map(readMessageOnce);
  // The earlier turns of a bare prompt come back as token ids, which only the model can read.
  const context = asList(body.context);
  return {
    model: asText(body.model),
    stream: body.stream !== false,
    ...splitSystem(messages),
    tools: asObjects(body.tools).map((tool) => toolSchema(tool, asObject(tool.function), false)),
    ...(context.length > 0 && { held: { type: 'conversation', id: fingerprintOf(JSON.stringify(context)) } }),
    settings: without(body, OWN_FIELDS),
  };
}

function readPrompt({ system, prompt, suffix, images }: JsonObject): Message[] {
  const asked: Message = { role: 'user', parts: [...textParts(prompt), ...textParts(suffix), ...imageParts(images)] };
  return asText(system) ? [{ role: 'system', parts: textParts(system) }, asked] : [asked];
}

function readMessage(message: JsonObject): Message {
  const role = readRole(asText(message.role).toLowerCase());
  const content = [...textParts(message.content), ...imageParts(message.images)];
  if (role === 'tool') {
    const name = asText(message.tool_name) || asText(message.name) || undefined;
    return { role, parts: [{ type: 'tool-result', toolCallId: asText(message.tool_call_id), name, content }] };
  }
  const thinking = asText(message.thinking);
  const reasoning: ContentPart[] = thinking ? [{ type: 'reasoning', text: thinking, opaque: false }] : [];
  return { role, parts: [...reasoning, ...content, ...callsIn(message, toolCallPart)] };
}

function textParts(text: Json | undefined): ContentPart[] {
  return asText(text) ? [{ type: 'text', text: asText(text) }] : [];
}

function imageParts(images: Json | undefined): ContentPart[] {
  return asList(images).map((image) => inlineMedia(asText(image), 'image/*'));
}

function callsIn<Call>(message: JsonObject, read: (...call: Parameters<typeof toolCall>) => Call): Call[] {
  return asObjects(message.tool_calls).map(({ id, function: asked }) =>
    read(id, asObject(asked).name, asObject(asked).arguments),
  );
}

class OllamaFold implements Fold {
  readonly streamsLines = true;
  private readonly answer = emptyAnswer();
  private counts: JsonObject = {};

  get hasOutput(): boolean {
    return this.answer.text !== '' || this.answer.reasoning !== '' || this.answer.toolCalls.length > 0;
  }

  add(line: JsonObject): void {
    const { answer } = this;
    const message = asObject(line.message ?? line);
    answer.model = asText(line.model) || answer.model;
    answer.error = errorText(line.error) || answer.error;
    answer.text += asText(message.content) || asText(line.response);
    answer.reasoning += asText(message.thinking);
    answer.toolCalls.push(...callsIn(message, toolCall));
    if (line.done === true) answer.finish = line.done_reason === 'length' ? 'length' : 'stop';
    this.counts = laterReport(this.counts, without(line, ['message', 'response', 'thinking', 'context', 'logprobs']));
  }

  read(): Answer {
    return { ...this.answer, toolCalls: [...this.answer.toolCalls], ...readBill(this.counts) };
  }
}

/** A count of zero is left out. */
function readBill(counts: JsonObject): Billing {
  const [input, output] = [asCount(counts.prompt_eval_count), asCount(counts.eval_count)];
  if (input === undefined && output === undefined) return { usage: null };
  const cacheRead = asCount(counts.prompt_eval_cached_count);
  return {
    usage: { input: input ?? 0, cacheRead: cacheRead ?? 0, cacheWrite: 0, output: output ?? 0, reasoning: 0 },
    cacheUnstated: cacheRead === undefined,
  };
}
