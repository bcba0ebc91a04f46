import type { JsonObject } from '../../log/events.ts';
import type { CallResponse } from '../call.ts';
import { asCount, asList, asObject, asObjects, asText, parseJson } from '../json.ts';
import { readOpenAiBlock } from '../openai-content.ts';
import { readOpenAiUsage, readStatedCost } from '../openai-usage.ts';
import { argumentsText, errorText, readContent, toolCall } from '../parts.ts';
import { type Answer, emptyAnswer, type Fold } from '../response-reader.ts';

const FINISHES = new Map<string, CallResponse['finish']>([
  ['length', 'length'],
  ['model_length', 'length'],
  ['max_tokens', 'length'],
  ['content_filter', 'filtered'],
  ['error', 'error'],
]);

interface PartialCall {
  index: number | undefined;
  id: string;
  name: string;
  argumentsText: string;
}

/** A whole completion is read as a stream of one chunk, whose `message` is its delta. */
export class ChatFold implements Fold {
  private readonly answer = emptyAnswer();
  private readonly calls: PartialCall[] = [];

  get hasOutput(): boolean {
    return this.answer.text !== '' || this.answer.reasoning !== '' || this.calls.length > 0;
  }

  add(chunk: JsonObject): void {
    const { answer } = this;
    answer.id ||= asText(chunk.id) || undefined;
    answer.model = asText(chunk.model) || answer.model;
    answer.serviceTier = asText(chunk.service_tier) || answer.serviceTier;
    answer.error = errorText(chunk.error) || answer.error;
    const choice = asObjects(chunk.choices).find(({ index }) => (asCount(index) ?? 0) === 0) ?? {};
    const usage = chunk.usage ?? asObject(chunk.x_groq).usage ?? choice.usage;
    answer.usage = readOpenAiUsage(usage) ?? answer.usage;
    Object.assign(answer, readStatedCost(usage));

    if (choice.delta) this.addDelta(asObject(choice.delta), false);
    else this.addDelta(asObject(choice.message), true);
    answer.error = errorText(choice.error) || answer.error;
    const reason = asText(choice.finish_reason);
    if (reason) answer.finish = FINISHES.get(reason) ?? 'stop';
    else if (choice.message && !choice.delta) answer.finish = 'stop';
  }

  read(): Answer {
    return { ...this.answer, toolCalls: this.calls.map((call) => toolCall(call.id, call.name, call.argumentsText)) };
  }

  private addDelta(delta: JsonObject, isWhole: boolean): void {
    const { answer } = this;
    for (const part of readContent(delta.content, readOpenAiBlock)) {
      if (part.type === 'text') answer.text += part.text;
      if (part.type === 'reasoning') answer.reasoning += part.text;
    }
    answer.text += asText(delta.refusal);
    const details = asObjects(delta.reasoning_details).map((detail) => asText(detail.text) || asText(detail.summary));
    answer.reasoning += asText(delta.reasoning_content) || asText(delta.reasoning) || details.join('');
    if (asList(delta.executed_tools).length > 0 || asList(delta.annotations).length > 0) answer.ranHostedTools = true;

    for (const piece of asObjects(delta.tool_calls)) {
      if (piece.function) this.addCallPiece(piece, isWhole);
    }
    const legacy = asObject(delta.function_call);
    if (legacy.name || legacy.arguments) this.addCallPiece({ function: legacy }, isWhole);
  }

  private addCallPiece(source: JsonObject, isWhole: boolean): void {
    const target = asObject(source.function);
    const piece: PartialCall = {
      index: asCount(source.index),
      id: asText(source.id),
      name: asText(target.name),
      argumentsText: argumentsText(target.arguments),
    };
    const call = isWhole ? undefined : this.findContinued(piece);
    if (!call) {
      this.calls.push(piece);
      return;
    }
    call.id ||= piece.id;
    if (piece.name !== call.name) call.name += piece.name;
    call.argumentsText += piece.argumentsText;
  }

  /** Some servers give parallel calls one index or none, and some repeat the id and name in every piece. */
  private findContinued(piece: PartialCall): PartialCall | undefined {
    const sameIndex = (call: PartialCall) => piece.index === undefined || call.index === piece.index;
    const sameId = piece.id && this.calls.findLast((call) => call.id === piece.id && sameIndex(call));
    if (sameId) return sameId;
    const call = this.calls.findLast(sameIndex);
    if (!call || !piece.name || !call.name) return call;
    const hasOwnId = piece.id !== '' && call.id !== '';
    const followsWholeCall = piece.argumentsText !== '' && parseJson(call.argumentsText) !== undefined;
    return hasOwnId || followsWholeCall ? undefined : call;
  }
}
