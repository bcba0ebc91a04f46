import type { JsonObject } from '../../log/events.ts';
import { asCount, asList, asObject, asObjects, asText, parseJson } from '../json.ts';
import { readOpenAiBlock } from '../openai-content.ts';
import { argumentsText, readContent, toolCall } from '../parts.ts';
import type { Answer } from '../response-reader.ts';

interface PartialCall {
  index: number | undefined;
  id: string;
  name: string;
  argumentsText: string;
}

/** The assistant's message, built from its deltas or from the whole of it. */
export class ChatMessage {
  private text = '';
  private reasoning = '';
  private ranHostedTools = false;
  private readonly calls: PartialCall[] = [];

  get hasOutput(): boolean {
    return this.text !== '' || this.reasoning !== '' || this.calls.length > 0;
  }

  read(): Pick<Answer, 'text' | 'reasoning' | 'toolCalls' | 'ranHostedTools'> {
    const { text, reasoning, ranHostedTools } = this;
    const toolCalls = this.calls.map((call) => toolCall(call.id, call.name, call.argumentsText));
    return { text, reasoning, toolCalls, ...(ranHostedTools && { ranHostedTools }) };
  }

  add(delta: JsonObject, isWhole: boolean): void {
    for (const part of readContent(delta.content, readOpenAiBlock)) {
      if (part.type === 'text') this.text += part.text;
      if (part.type === 'reasoning') this.reasoning += part.text;
    }
    this.text += asText(delta.refusal);
    const details = asObjects(delta.reasoning_details).map((detail) => asText(detail.text) || asText(detail.summary));
    this.reasoning += asText(delta.reasoning_content) || asText(delta.reasoning) || details.join('');
    if (asList(delta.executed_tools).length > 0 || asList(delta.annotations).length > 0) this.ranHostedTools = true;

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
