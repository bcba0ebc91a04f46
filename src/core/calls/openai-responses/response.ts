import type { JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import type { CallResponse } from '../call.ts';
import { asCount, asObject, asObjects, asText } from '../json.ts';
import { readOpenAiUsage, readStatedCost } from '../openai-usage.ts';
import { errorText, toolCall } from '../parts.ts';
import { type Answer, emptyAnswer, type Fold } from '../response-reader.ts';
import { readItem, reasoningText } from './items.ts';

const HOSTED_ITEM = /^(web_search|file_search|code_interpreter|image_generation|tool_search|mcp)_/;

/** An output item while it streams. `growing` is what its deltas have brought. */
interface OpenItem {
  item: JsonObject;
  growing: string;
  summaryIndex?: number;
}

/** Deltas build the items; a finished item, and then the finished response, replace what they built. */
export class ResponsesFold implements Fold {
  hasOutput = false;
  private readonly answer = emptyAnswer();
  private items = new Map<number | string, OpenItem>();

  add(event: JsonObject): void {
    const type = asText(event.type);
    if (type === 'error') this.answer.error = errorText(event.error ?? event);
    else if (isRecord(event.response)) this.addResponse(event.response, true);
    else if (!type.startsWith('response.')) this.addResponse(event, false);
    else if (isRecord(event.item)) this.setItem(keyOf(event), event.item);
    else if (type.endsWith('.delta')) this.addDelta(type, event);
  }

  read(): Answer {
    const items = [...this.items.values()].map(settle);
    const ofType = (type: string) => items.filter((item) => item.type === type);
    const blocks = ofType('message').flatMap((item) => asObjects(item.content));
    return {
      ...this.answer,
      text: blocks.map((block) => (block.type === 'refusal' ? asText(block.refusal) : asText(block.text))).join(''),
      reasoning: ofType('reasoning').map(reasoningText).filter(Boolean).join('\n\n'),
      toolCalls: ofType('function_call').map((item) => toolCall(item.call_id ?? item.id, item.name, item.arguments)),
      ...(items.some((item) => HOSTED_ITEM.test(asText(item.type))) && { ranHostedTools: true }),
      stored: items.map(readItem),
    };
  }

  private addResponse(response: JsonObject, isStreamed: boolean): void {
    const { answer } = this;
    answer.id = asText(response.id) || answer.id;
    answer.model = asText(response.model) || answer.model;
    answer.serviceTier = asText(response.service_tier) || answer.serviceTier;
    Object.assign(answer, readOpenAiUsage(response.usage), readStatedCost(response.usage));
    answer.error = errorText(response.error) || answer.error;
    answer.finish = finishOf(response, isStreamed) ?? answer.finish;
    // Some backends close a stream with an empty `output`.
    const output = asObjects(response.output);
    if (output.length > 0) this.items = new Map();
    for (const [position, item] of output.entries()) this.setItem(position, item);
  }

  private setItem(key: number | string, item: JsonObject): void {
    const isEmpty = !item.arguments && asObjects(item.content).length + asObjects(item.summary).length === 0;
    this.items.set(key, { item, growing: isEmpty ? (this.items.get(key)?.growing ?? '') : '' });
    this.hasOutput ||= !isEmpty || item.type === 'function_call';
  }

  private addDelta(type: string, event: JsonObject): void {
    const itemType = itemTypeOf(type);
    const delta = asText(event.delta);
    if (!itemType || !delta) return;
    const open = this.items.get(keyOf(event)) ?? { item: { type: itemType, role: 'assistant' }, growing: '' };
    const summaryIndex = asCount(event.summary_index);
    if (open.growing && summaryIndex !== open.summaryIndex) open.growing += '\n\n';
    open.summaryIndex = summaryIndex;
    open.growing += delta;
    this.items.set(keyOf(event), open);
    this.hasOutput = true;
  }
}

function keyOf(event: JsonObject): number | string {
  return asCount(event.output_index) ?? (asText(event.item_id) || asText(asObject(event.item).id));
}

function itemTypeOf(deltaType: string): string | undefined {
  if (deltaType === 'response.output_text.delta' || deltaType === 'response.refusal.delta') return 'message';
  if (deltaType === 'response.function_call_arguments.delta') return 'function_call';
  return deltaType.startsWith('response.reasoning') ? 'reasoning' : undefined;
}

function settle({ item, growing }: OpenItem): JsonObject {
  if (!growing) return item;
  if (item.type === 'function_call') return { ...item, arguments: growing };
  if (item.type === 'reasoning') return { ...item, summary: [{ text: growing }] };
  return { ...item, content: [{ type: 'output_text', text: growing }] };
}

function finishOf(response: JsonObject, isStreamed: boolean): CallResponse['finish'] {
  switch (response.status) {
    case 'queued':
    case 'in_progress':
      return response.background === true || !isStreamed ? 'pending' : undefined;
    case 'incomplete':
      return asObject(response.incomplete_details).reason === 'content_filter' ? 'filtered' : 'length';
    case 'failed':
    case 'cancelled':
      return 'error';
    case 'completed':
      return 'stop';
    default:
      return asObjects(response.output).length > 0 ? 'stop' : undefined;
  }
}
