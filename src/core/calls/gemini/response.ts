import type { Json, JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import type { CallResponse, ToolCall, Usage } from '../call.ts';
import { asCount, asObject, asObjects, asText, MAX_JSON_DEPTH } from '../json.ts';
import { errorText, toolCall } from '../parts.ts';
import { type Answer, emptyAnswer, type Fold } from '../response-reader.ts';
import { camelFields } from './fields.ts';

/** A whole response is read as a stream of one chunk. */
export class GeminiFold implements Fold {
  private readonly answer = emptyAnswer();
  private readonly calls: ToolCall[] = [];

  get hasOutput(): boolean {
    return this.answer.text !== '' || this.answer.reasoning !== '' || this.calls.length > 0;
  }

  add(outer: JsonObject): void {
    const chunk = camelFields(isRecord(outer.response) ? outer.response : outer);
    const { answer } = this;
    answer.id ||= asText(chunk.responseId) || undefined;
    answer.model = asText(chunk.modelVersion) || answer.model;
    answer.error = errorText(chunk.error) || answer.error;
    const usage = camelFields(chunk.usageMetadata);
    answer.usage = readUsage(usage) ?? answer.usage;
    if (camelFields(chunk.promptFeedback).blockReason) answer.finish = 'filtered';

    const candidate = camelFields(asObjects(chunk.candidates).find(({ index }) => (asCount(index) ?? 0) === 0));
    for (const part of asObjects(asObject(candidate.content).parts)) this.addPart(camelFields(part));
    if (usage.toolUsePromptTokenCount) answer.ranHostedTools = true;
    answer.finish = finishOf(candidate.finishReason) ?? answer.finish;
    if (answer.finish === 'error') answer.error ??= asText(candidate.finishMessage) || asText(candidate.finishReason);
  }

  read(): Answer {
    return { ...this.answer, toolCalls: this.calls.map((call) => ({ ...call })) };
  }

  private addPart(part: JsonObject): void {
    this.answer[part.thought === true ? 'reasoning' : 'text'] += asText(part.text);
    if (part.executableCode || part.toolCall) this.answer.ranHostedTools = true;
    const piece = camelFields(part.functionCall);
    if (piece.name) this.calls.push(toolCall(piece.id, piece.name, piece.args));
    const call = this.calls.at(-1);
    if (!call) return;
    for (const argument of asObjects(piece.partialArgs)) {
      call.arguments = addPartialArgument(call.arguments, camelFields(argument));
    }
  }
}

function readUsage(usage: JsonObject): Usage | null {
  // Vertex sends `usageMetadata` with no counts in every chunk but the last.
  if (asCount(usage.promptTokenCount, usage.candidatesTokenCount, usage.totalTokenCount) === undefined) return null;
  const count = (field: string) => asCount(usage[field]) ?? 0;
  return {
    input: count('promptTokenCount') + count('toolUsePromptTokenCount'),
    cacheRead: count('cachedContentTokenCount'),
    cacheWrite: 0,
    output: count('candidatesTokenCount') + count('thoughtsTokenCount'),
    reasoning: count('thoughtsTokenCount'),
  };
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
