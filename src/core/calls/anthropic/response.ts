import type { Json, JsonObject } from '../../log/events.ts';
import type { CallResponse, Usage } from '../call.ts';
import { asCount, asObject, asObjects, asText } from '../json.ts';
import { errorText, toolCall } from '../parts.ts';
import { type Answer, emptyAnswer, type Fold } from '../response-reader.ts';

const FINISHES = new Map<string, CallResponse['finish']>([
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['refusal', 'filtered'],
]);
const HOSTED_BLOCKS = new Set(['server_tool_use', 'mcp_tool_use', 'compaction']);

interface OpenBlock {
  block: JsonObject;
  growing: string;
}

export class AnthropicFold implements Fold {
  hasOutput = false;
  private readonly answer = emptyAnswer();
  private readonly blocks: OpenBlock[] = [];
  private readonly byIndex = new Map<number | undefined, OpenBlock>();
  private usage: JsonObject = {};

  add(event: JsonObject): void {
    switch (event.type) {
      case 'message_start':
        return this.addMessage(asObject(event.message));
      case 'content_block_start':
        this.byIndex.set(asCount(event.index), this.openBlock(asObject(event.content_block)));
        return;
      case 'content_block_delta':
        return this.addDelta(asCount(event.index), asObject(event.delta));
      case 'message_delta':
        return this.addMessage({ ...asObject(event.delta), usage: event.usage ?? null });
      default:
        return this.addMessage(event);
    }
  }

  read(): Answer {
    const ofType = (type: string) => this.blocks.filter(({ block }) => block.type === type);
    const textsOf = (type: string) => ofType(type).map(({ block, growing }) => asText(block[type]) + growing);
    return {
      ...this.answer,
      text: textsOf('text').join(''),
      reasoning: textsOf('thinking').filter(Boolean).join('\n\n'),
      toolCalls: ofType('tool_use').map(({ block, growing }) => toolCall(block.id, block.name, growing || block.input)),
      ...readBill(this.usage),
    };
  }

  private addMessage(message: JsonObject): void {
    const { answer } = this;
    answer.id ||= asText(message.id) || undefined;
    answer.model = asText(message.model) || answer.model;
    answer.error = errorText(message.error) || answer.error;
    for (const block of asObjects(message.content)) this.openBlock(block);
    const reason = asText(message.stop_reason);
    if (reason) answer.finish = FINISHES.get(reason) ?? 'stop';
    // Counts are running totals, and a later event may leave some out or null.
    const reported = Object.entries(asObject(message.usage)).filter(([, value]) => value !== null);
    this.usage = { ...this.usage, ...Object.fromEntries(reported) };
  }

  private openBlock(block: JsonObject): OpenBlock {
    const open = { block, growing: '' };
    this.blocks.push(open);
    this.hasOutput ||= Boolean(block.text || block.thinking) || block.type === 'tool_use';
    if (HOSTED_BLOCKS.has(asText(block.type))) this.answer.ranHostedTools = true;
    return open;
  }

  private addDelta(index: number | undefined, delta: JsonObject): void {
    const piece = asText(delta.text) || asText(delta.thinking) || asText(delta.partial_json);
    if (!piece) return;
    const open = this.byIndex.get(index) ?? this.openBlock({ type: asText(delta.type).replace(/_delta$/, '') });
    this.byIndex.set(index, open);
    open.growing += piece;
    this.hasOutput = true;
  }
}

type Bill = Pick<Answer, 'usage' | 'cacheUnstated' | 'cacheWriteLongTokens' | 'advisors' | 'lastPassInput'>;

/** The top-level counts leave out a compaction pass, so the passes are summed where they are listed. */
function readBill(reported: JsonObject): Bill {
  if (asCount(reported.input_tokens, reported.output_tokens) === undefined) return { usage: null };
  const iterations = asObjects(reported.iterations);
  const advisors = iterations.filter((pass) => pass.type === 'advisor_message');
  const own = iterations.filter((pass) => pass.type !== 'advisor_message');
  const passes = own.length > 0 ? own : [reported];

  const usage = sumUsage(passes);
  usage.reasoning = thinkingTokens(reported) ?? usage.reasoning;
  const longTokens = sum(passes, (pass) => asObject(pass.cache_creation).ephemeral_1h_input_tokens);
  return {
    usage,
    cacheUnstated: passes.every((pass) => asCount(pass.cache_read_input_tokens) === undefined),
    ...(longTokens > 0 && { cacheWriteLongTokens: longTokens }),
    ...(passes.length > 1 && { lastPassInput: sumUsage(passes.slice(-1)).input }),
    ...(advisors.length > 0 && {
      advisors: advisors.map((pass) => ({ model: asText(pass.model), usage: sumUsage([pass]) })),
    }),
  };
}

function sumUsage(passes: JsonObject[]): Usage {
  const cacheRead = sum(passes, (pass) => pass.cache_read_input_tokens);
  const cacheWrite = sum(passes, (pass) => pass.cache_creation_input_tokens);
  return {
    input: sum(passes, (pass) => pass.input_tokens) + cacheRead + cacheWrite,
    cacheRead,
    cacheWrite,
    output: sum(passes, (pass) => pass.output_tokens),
    reasoning: sum(passes, thinkingTokens),
  };
}

function thinkingTokens(usage: JsonObject): number | undefined {
  return asCount(asObject(usage.output_tokens_details).thinking_tokens);
}

function sum(passes: JsonObject[], pick: (pass: JsonObject) => Json | undefined): number {
  return passes.reduce((total, pass) => total + (asCount(pick(pass)) ?? 0), 0);
}
