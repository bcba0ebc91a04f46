import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { type Billing, laterReport, readModalities, withModalities } from './billing.ts';
import type { CallResponse, ContentPart, Message, ToolSchema } from './call.ts';
import { defineApi, readingOnce, type RequestFields } from './define-api.ts';
import { asCount, asObject, asObjects, asText, MAX_JSON_DEPTH, without } from './json.ts';
import { inlineMedia, linkedMedia } from './media.ts';
import { otherPart, readRole, systemBlocks, toolCall, toolCallPart, toolSchema } from './parts.ts';
import { type Answer, emptyAnswer, errorText, type Fold } from './response-reader.ts';

export const GEMINI = defineApi({
  api: 'gemini',
  callPath: /:(generateContent|streamGenerateContent)$/,
  readFields: readGeminiRequest,
  createFold: () => new GeminiFold(),
});

const readMessageOnce = readingOnce(readMessage);

function readGeminiRequest(outer: JsonObject, path: string): RequestFields {
  // Gemini CLI's Code Assist endpoint wraps the request.
  const body = camelFields(isRecord(outer.request) ? outer.request : outer);
  const cache = asText(body.cachedContent);
  const settings = without(body, ['model', 'systemInstruction', 'tools', 'contents', 'cachedContent']);
  if (settings.generationConfig) settings.generationConfig = camelFields(settings.generationConfig);
  return {
    model: asText(outer.model) || (/\/(?:models|tunedModels|endpoints)\/([^/]+):\w+$/.exec(path)?.[1] ?? ''),
    stream: path.endsWith(':streamGenerateContent'),
    system: systemBlocks(readContents(body.systemInstruction).flatMap(({ parts }) => parts)),
    tools: asObjects(body.tools).flatMap(readTools),
    messages: readContents(body.contents),
    ...(cache && { held: { type: 'cached-content', id: cache } }),
    settings,
  };
}

function readContents(contents: Json | undefined): Message[] {
  if (typeof contents === 'string') return [{ role: 'user', parts: [{ type: 'text', text: contents }] }];
  return asObjects(contents).map(readMessageOnce);
}

function readMessage(content: JsonObject): Message {
  return { role: readRole(content.role), parts: asObjects(content.parts).flatMap(readGeminiPart) };
}

export function readGeminiPart(source: JsonObject): ContentPart[] {
  const part = camelFields(source);
  const opaque = Boolean(part.thoughtSignature);
  if (part.thought === true) return [{ type: 'reasoning', text: asText(part.text), opaque }];
  const data = readData(without(part, ['thoughtSignature']));
  return opaque ? [{ type: 'reasoning', text: '', opaque }, data] : [data];
}

function readData(part: JsonObject): ContentPart {
  if (isRecord(part.functionCall)) {
    return toolCallPart(part.functionCall.id, part.functionCall.name, part.functionCall.args);
  }
  if (isRecord(part.functionResponse)) {
    const { id, name, response, parts } = part.functionResponse;
    const text: ContentPart = { type: 'text', text: JSON.stringify(response ?? {}) };
    const content = [text, ...asObjects(parts).flatMap(readGeminiPart)];
    return { type: 'tool-result', toolCallId: asText(id), name: asText(name), content };
  }
  const file = camelFields(part.inlineData ?? part.fileData);
  const mimeType = asText(file.mimeType) || 'application/octet-stream';
  if (part.inlineData) return inlineMedia(asText(file.data), mimeType);
  if (part.fileData) return linkedMedia(asText(file.fileUri), mimeType);
  if (typeof part.text === 'string') return { type: 'text', text: part.text };
  return otherPart(Object.keys(part)[0] ?? '', part);
}

function readTools(source: JsonObject): ToolSchema[] {
  return Object.entries(camelFields(source)).flatMap(([kind, value]) => {
    if (value === null) return [];
    if (kind !== 'functionDeclarations') return [toolSchema({ [kind]: value }, { name: kind }, true)];
    return asObjects(value).map((declaration) => {
      const fields = camelFields(declaration);
      return toolSchema(
        declaration,
        { ...fields, parameters: fields.parametersJsonSchema ?? fields.parameters ?? null },
        false,
      );
    });
  });
}

/** A whole response is read as a stream of one chunk. */
class GeminiFold implements Fold {
  private readonly answer = emptyAnswer();
  private usage: JsonObject = {};

  get hasOutput(): boolean {
    return this.answer.text !== '' || this.answer.reasoning !== '' || this.answer.toolCalls.length > 0;
  }

  add(outer: JsonObject): void {
    const chunk = camelFields(isRecord(outer.response) ? outer.response : outer);
    const { answer } = this;
    answer.id ||= asText(chunk.responseId) || undefined;
    answer.model = asText(chunk.modelVersion) || answer.model;
    answer.error = errorText(chunk.error) || answer.error;
    const usage = camelFields(chunk.usageMetadata);
    this.usage = laterReport(this.usage, usage);
    if (camelFields(chunk.promptFeedback).blockReason) answer.finish = 'filtered';

    const candidate = camelFields(asObjects(chunk.candidates).find(({ index }) => (asCount(index) ?? 0) === 0));
    for (const part of asObjects(asObject(candidate.content).parts)) this.addPart(camelFields(part));
    if (usage.toolUsePromptTokenCount) answer.ranHostedTools = true;
    // Of Google's tools, only a search has a fee.
    const { webSearchQueries, imageSearchQueries, retrievalQueries } = camelFields(candidate.groundingMetadata);
    if ([webSearchQueries, imageSearchQueries, retrievalQueries].flat().some(Boolean)) answer.feeUses = { other: 1 };
    else if (answer.ranHostedTools) answer.feeUses ??= {};
    answer.finish = finishOf(candidate.finishReason) ?? answer.finish;
    if (answer.finish === 'error') answer.error ??= asText(candidate.finishMessage) || asText(candidate.finishReason);
  }

  read(): Answer {
    return { ...this.answer, ...readBill(this.usage), toolCalls: this.answer.toolCalls.map((call) => ({ ...call })) };
  }

  private addPart(part: JsonObject): void {
    this.answer[part.thought === true ? 'reasoning' : 'text'] += asText(part.text);
    if (part.executableCode || part.toolCall) this.answer.ranHostedTools = true;
    const piece = camelFields(part.functionCall);
    if (piece.name) this.answer.toolCalls.push(toolCall(piece.id, piece.name, piece.args));
    const call = this.answer.toolCalls.at(-1);
    if (!call) return;
    for (const argument of asObjects(piece.partialArgs)) {
      call.arguments = addPartialArgument(call.arguments, camelFields(argument));
    }
  }
}

function readBill(usage: JsonObject): Billing {
  // Vertex sends `usageMetadata` with no counts in every chunk but the last.
  if (asCount(usage.promptTokenCount, usage.candidatesTokenCount, usage.totalTokenCount) === undefined) {
    return { usage: null };
  }
  const count = (field: string) => asCount(usage[field]) ?? 0;
  const hostedInputTokens = count('toolUsePromptTokenCount');
  const serviceTier = tierOf(usage);
  return {
    usage: {
      input: count('promptTokenCount') + hostedInputTokens,
      cacheRead: count('cachedContentTokenCount'),
      cacheWrite: 0,
      output: count('candidatesTokenCount') + count('thoughtsTokenCount'),
      reasoning: count('thoughtsTokenCount'),
    },
    ...(hostedInputTokens > 0 && { hostedInputTokens }),
    ...(serviceTier && { serviceTier }),
    ...withModalities({
      input: readModalities(usage.promptTokensDetails),
      cached: readModalities(usage.cacheTokensDetails),
      output: readModalities(usage.candidatesTokensDetails),
    }),
  };
}

const NUMBERED_TRAFFIC = ['', 'ON_DEMAND', 'PROVISIONED_THROUGHPUT', 'ON_DEMAND_PRIORITY', 'ON_DEMAND_FLEX'];

/** Gemini has a `serviceTier`, and Vertex a `trafficType`. */
function tierOf({ serviceTier, trafficType }: JsonObject): string {
  const traffic = typeof trafficType === 'number' ? (NUMBERED_TRAFFIC[trafficType] ?? `${trafficType}`) : trafficType;
  return (asText(traffic) || asText(serviceTier)).toLowerCase().replace(/^(on_demand|traffic_type|service_tier)_/, '');
}

/** Vertex can send the enum as its number. */
function finishOf(reason: Json | undefined): CallResponse['finish'] {
  if (!reason || reason === 'FINISH_REASON_UNSPECIFIED') return undefined;
  if (reason === 'STOP' || reason === 1) return 'stop';
  if (reason === 'MAX_TOKENS' || reason === 2) return 'length';
  return /MALFORMED|UNEXPECTED|TOO_MANY|MISSING/.test(asText(reason)) ? 'error' : 'filtered';
}

/** Vertex can stream a function's arguments as values addressed by JSON path, a string in several pieces. */
const PATH_STEP = /\.([^.[]+)|\[(\d+)\]|\[['"]([^\]]*)['"]\]/g;

function addPartialArgument(args: Json, piece: JsonObject): Json {
  const steps = [...asText(piece.jsonPath).matchAll(PATH_STEP)].map(([, key, index, quoted]) =>
    index === undefined ? (key ?? quoted ?? '') : Number(index),
  );
  if (steps.length === 0 || steps.length > MAX_JSON_DEPTH) return args;
  return update(args, steps, (before) => {
    if (typeof piece.stringValue === 'string') return asText(before) + piece.stringValue;
    return piece.numberValue ?? piece.boolValue ?? ('nullValue' in piece ? null : (before ?? null));
  });
}

function update(value: Json | undefined, steps: (string | number)[], change: (before?: Json) => Json): Json {
  const [step, ...rest] = steps;
  if (step === undefined) return change(value);
  if (typeof step === 'number') {
    const list = Array.isArray(value) ? value : [];
    const position = Math.min(step, list.length);
    return list.toSpliced(position, 1, update(list[position], rest, change));
  }
  const object = isRecord(value) ? value : {};
  return { ...object, [step]: update(Object.hasOwn(object, step) ? object[step] : undefined, rest, change) };
}

/** Protobuf's JSON takes a field in camelCase or snake_case. Only one level is renamed: deeper keys may be the user's. */
function camelFields(value: Json | undefined): JsonObject {
  const camel = (key: string) => key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(asObject(value)).map(([key, field]) => [camel(key), field]));
}
