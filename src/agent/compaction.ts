/**
 * Compaction leaves `messages` whole and records a cutoff and a summary beside them; only the
 * model's view is shortened. It takes the place of the stock summarization middleware, under its
 * name and state key, because that one puts the time and a random id into the conversation and
 * cannot be run on demand.
 */
import { ContextOverflowError } from '@langchain/core/errors';
import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from '@langchain/core/messages';
import type { RunnableConfig } from '@langchain/core/runnables';
import { Command, StateSchema } from '@langchain/langgraph';
import { computeSummarizationDefaults, filesValue } from 'deepagents';
import { countTokensApproximately, createMiddleware } from 'langchain';
import { z } from 'zod';
import { textFile } from './channels.ts';
import { sha256 } from './hash.ts';
import type { AgentOptions } from './options.ts';
import { SUMMARY_WORDING } from './prompts.ts';
import { isOverflow } from './refusals.ts';
import type { CompactionRecord } from './state.ts';
import { type Summarizer, summarize } from './summarize.ts';

/** The share of the threshold that the newest messages may keep, word for word. */
const KEPT_SHARE = 0.15;
const WINDOW_SHARE = 0.85;

export interface Conversation {
  messages: BaseMessage[];
  _summarizationEvent?: CompactionRecord;
}

interface CompactOptions {
  /** How much of the newest messages stays, beyond the last step. `none` takes that step too. */
  keptTokens: number | 'none';
  isOnDemand?: boolean;
  config?: RunnableConfig;
}

function summaryMessage({ summary, filePath }: CompactionRecord): HumanMessage {
  const content = SUMMARY_WORDING.message(summary, filePath);
  return new HumanMessage({ content, additional_kwargs: { lc_source: 'summarization' } });
}

function modelView(messages: BaseMessage[], record: CompactionRecord | undefined): BaseMessage[] {
  return record ? [summaryMessage(record), ...messages.slice(record.cutoffIndex)] : messages;
}

/** An image's base64 would count as hundreds of thousands of tokens, so only text is measured. */
function estimateTokens(messages: BaseMessage[]): number {
  return countTokensApproximately(messages.map((message) => new HumanMessage(transcribe(message))));
}

function transcribe(message: BaseMessage): string {
  if (ToolMessage.isInstance(message)) return `## Result of ${message.name ?? 'a tool'}\n\n${message.text}`;
  if (!AIMessage.isInstance(message)) return `## User\n\n${message.text}`;
  const calls = (message.tool_calls ?? []).map((call) => `Calls ${call.name} with ${JSON.stringify(call.args)}`);
  return ['## Agent', message.text, ...calls].filter(Boolean).join('\n\n');
}

/** The size of the next request: what the last one was billed, where that still holds, and an estimate of what is new. */
function nextRequestTokens({ messages, _summarizationEvent: record }: Conversation): number {
  const last = messages.findLastIndex((message) => AIMessage.isInstance(message));
  const reply = messages[last];
  const billed = AIMessage.isInstance(reply) ? reply.usage_metadata?.input_tokens : undefined;
  const stale = record !== undefined && last < record.cutoffIndex + record.keptMessages;
  return billed && !stale ? billed + estimateTokens(messages.slice(last)) : estimateTokens(modelView(messages, record));
}

/** Keeps the newest step, and as many before it as fit. A cut never falls on a result, which would part it from its call. */
function findCutoff(messages: BaseMessage[], from: number, keptTokens: number): number {
  let cutoff: number | undefined;
  let tokens = 0;
  for (let index = messages.length - 1; index >= from; index--) {
    tokens += estimateTokens(messages.slice(index, index + 1));
    if (cutoff !== undefined && tokens > keptTokens) break;
    if (!ToolMessage.isInstance(messages[index])) cutoff = index;
  }
  return cutoff ?? from;
}

/** The state update that compacts a conversation, or undefined when nothing is old enough to go. */
export async function compact(
  { messages, _summarizationEvent: previous }: Conversation,
  options: Summarizer & Pick<AgentOptions, 'now'>,
  { keptTokens, isOnDemand = false, config = {} }: CompactOptions,
) {
  const from = previous?.cutoffIndex ?? 0;
  const cutoffIndex = keptTokens === 'none' ? messages.length : findCutoff(messages, from, keptTokens);
  if (cutoffIndex <= from) return undefined;
  const texts = modelView(messages.slice(0, cutoffIndex), previous).map(transcribe);
  const archive = `${texts.join('\n\n')}\n`;
  const written = await summarize({ texts, earlier: previous?.summary }, options, isOnDemand, config);
  // Named by its content, so that parallel subagents cannot collide.
  const filePath = `/conversation_history/messages-${from + 1}-${cutoffIndex}-${sha256(archive).slice(0, 6)}.md`;
  const counts = { summarizedMessages: cutoffIndex - from, keptMessages: messages.length - cutoffIndex };
  return {
    _summarizationEvent: { cutoffIndex, filePath, ...written, ...counts },
    files: { [filePath]: textFile(archive, options.now()) },
  };
}

function thresholdOf({ model, compactAtTokens, windowTokens }: AgentOptions): number {
  if (windowTokens) return Math.min(compactAtTokens ?? Infinity, windowTokens * WINDOW_SHARE);
  const { trigger } = computeSummarizationDefaults(model);
  return (
    compactAtTokens ??
    (trigger.type === 'fraction' ? trigger.value * (model.profile.maxInputTokens ?? 0) : trigger.value)
  );
}

export function compactionMiddleware(options: AgentOptions) {
  const isFirstRevision = options.revision === 1;
  const threshold = thresholdOf(options);
  const keptTokens = threshold * KEPT_SHARE;
  return createMiddleware({
    name: 'SummarizationMiddleware',
    stateSchema: new StateSchema({ files: filesValue, _summarizationEvent: z.custom<CompactionRecord>().optional() }),

    async beforeModel(state) {
      if (nextRequestTokens(state) < threshold) return undefined;
      // Where prompts and schemas alone fill the threshold, a summary before every call would cost more than it saves.
      const from = state._summarizationEvent?.cutoffIndex ?? 0;
      const older = state.messages.slice(from, findCutoff(state.messages, from, keptTokens));
      return estimateTokens(older) < keptTokens ? undefined : compact(state, options, { keptTokens });
    },

    async wrapModelCall(request, handler) {
      const { messages } = request;
      const { _summarizationEvent } = request.state;
      const send = (record?: CompactionRecord) => handler({ ...request, messages: modelView(messages, record) });
      let failure: unknown;
      try {
        return await send(_summarizationEvent);
      } catch (error) {
        failure = error;
      }
      // The window is smaller than the threshold assumed, or one step has filled it. A prompt always stays.
      const mayDropStep = !isFirstRevision && ToolMessage.isInstance(messages.at(-1));
      for (const keptTokens of mayDropStep ? ([0, 'none'] as const) : [0]) {
        if (!(isFirstRevision ? ContextOverflowError.isInstance(failure) : isOverflow(failure))) break;
        const update = await compact({ messages, _summarizationEvent }, options, { keptTokens });
        if (!update) continue;
        try {
          await send(update._summarizationEvent);
          return new Command({ update });
        } catch (error) {
          failure = error;
        }
      }
      throw failure;
    },
  });
}
