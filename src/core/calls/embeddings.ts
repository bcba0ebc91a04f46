/** Embeddings, in the five shapes of OpenAI, Gemini, Vertex, Titan and Ollama. Only the input and its count are read. */
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { readModalities, withModalities } from './billing.ts';
import type { ContentPart } from './call.ts';
import { defineApi, modelInPath, type RequestFields } from './define-api.ts';
import { readGeminiPart } from './gemini.ts';
import { asCount, asList, asObject, asObjects, asText, without } from './json.ts';
import { fingerprintOf } from './media.ts';
import { readOpenAiBlock } from './openai-content.ts';
import { readStatedCost } from './openai-usage.ts';
import { otherPart } from './parts.ts';
import { type Answer, emptyAnswer, errorText, type Fold } from './response-reader.ts';

export const EMBEDDINGS = defineApi({
  api: 'embeddings',
  callPath: /(\/embeddings|\/api\/embed|:embedContent|:batchEmbedContents|:predict|\/invoke)$/,
  isCall,
  readFields: readEmbeddingRequest,
  createFold: () => new EmbeddingFold(),
});

/** Where each shape has what it embeds. */
const INPUT_FIELDS = ['input', 'prompt', 'content', 'requests', 'instances', 'inputText'];

function isCall(body: JsonObject | undefined, path: string): boolean {
  if (path.endsWith(':predict')) return modelInPath(path).includes('embedding');
  // Titan bills a picture apart, and does not report it.
  if (path.endsWith('/invoke')) return modelInPath(path).includes('titan-embed') && !body?.inputImage;
  if (/(:\w+|\/v\d\w*\/embeddings)$/.test(path)) return true;
  // Azure has the model in its path.
  const model = asText(body?.model) || modelInPath(path);
  return model !== '' && (!body || 'input' in body || 'prompt' in body);
}

function readEmbeddingRequest(body: JsonObject, path: string): RequestFields {
  const inputs = INPUT_FIELDS.flatMap((field) => readInputs(body[field]));
  // A batch may hold thousands of texts, which are one row.
  const text = inputs.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  const parts = inputs.filter(({ type }) => type !== 'text');
  if (text) parts.unshift({ type: 'text', text });
  return {
    model: (asText(body.model) || modelInPath(path)).replace(/^models\//, ''),
    stream: false,
    system: [],
    tools: [],
    messages: parts.length > 0 ? [{ role: 'user', parts }] : [],
    settings: without(body, ['model', ...INPUT_FIELDS]),
  };
}

function readInputs(input: Json | undefined): ContentPart[] {
  if (typeof input === 'string') return [{ type: 'text', text: input }];
  if (isRecord(input)) {
    if (input.parts) return asObjects(input.parts).flatMap(readGeminiPart);
    if (input.type) return [readOpenAiBlock(input)];
    const inner = input.content ?? input.text;
    return inner ? [...readInputs(input.title), ...readInputs(inner)] : [otherPart('input', input)];
  }
  const list = asList(input);
  const [first] = list;
  if (typeof (asList(first)[0] ?? first) !== 'number') return list.flatMap(readInputs);
  // LangChain sends OpenAI the tokens' ids in place of their text.
  const tokens = list.flat().length;
  const value = `${tokens} token ids (${fingerprintOf(JSON.stringify(list))})`;
  return [{ type: 'other', label: 'token ids', value, tokens }];
}

const VECTOR_FIELDS = ['data', 'embedding', 'embeddings', 'embeddingsByType', 'predictions'];

class EmbeddingFold implements Fold {
  readonly hasOutput = false;
  private answer = emptyAnswer();

  add(body: JsonObject): void {
    const google = asObject(body.usageMetadata);
    const { prompt_tokens, total_tokens } = asObject(body.usage);
    const input =
      asCount(prompt_tokens) ||
      asCount(total_tokens, prompt_tokens, google.promptTokenCount, body.inputTextTokenCount, body.prompt_eval_count) ||
      sumOfPredictions(asObjects(body.predictions));
    this.answer = {
      ...emptyAnswer(),
      model: asText(body.model) || undefined,
      error: errorText(body.error) || undefined,
      finish: VECTOR_FIELDS.some((field) => body[field]) ? 'stop' : undefined,
      // No input is empty, so a server that says zero did not count.
      usage: input ? { input, cacheRead: 0, cacheWrite: 0, output: 0, reasoning: 0 } : null,
      cacheUnstated: true,
      ...withModalities({ input: readModalities(google.promptTokenDetails ?? google.promptTokensDetails) }),
      ...readStatedCost(body.usage),
    };
  }

  read(): Answer {
    return this.answer;
  }
}

function sumOfPredictions(predictions: JsonObject[]): number {
  const counts = predictions.map(({ embeddings }) => asObject(asObject(embeddings).statistics).token_count);
  return counts.reduce<number>((sum, count) => sum + (asCount(count) ?? 0), 0);
}
