/**
 * Deep Agents keeps compacted messages in the state, and beside them an event with a cutoff and the summary that the
 * model is sent instead. This reads the stock event, in JavaScript's or Python's spelling, and our own agent's.
 */
import { asCount, asObject, asObjects, asText } from '../../core/calls/json.ts';
import { messageText } from '../../core/calls/langchain.ts';
import type { EventBodies, Json, JsonObject } from '../../core/log/events.ts';
import type { SafeWriter } from '../../core/log/safe-writer.ts';

export const SUMMARY_KEYS = ['_summarizationEvent', '_summarization_event'];

/** Our own agent's event holds the bare summary, and not the words that it puts around it. */
export interface SummaryWording {
  /** What the summarizer is told, ahead of the conversation. */
  prompt: string;
  message(summary: string, archivePath: string): string;
}

function eventIn(state: JsonObject) {
  const event = asObject(SUMMARY_KEYS.map((key) => state[key]).find(Boolean));
  const cutoff = asCount(event.cutoffIndex ?? event.cutoff_index);
  if (cutoff === undefined) return undefined;
  const [message] = asObjects(event.summaryMessage ?? event.summary_message);
  const text = messageText(message ?? {});
  const summary = asText(event.summary) || (/<summary>([^]*)<\/summary>/.exec(text)?.[1]?.trim() ?? text);
  return { event, cutoff, message, summary, archivePath: asText(event.filePath ?? event.file_path) };
}

/** The messages of a state that the model is sent. */
export function messagesInView(state: JsonObject, own: SummaryWording): JsonObject[] {
  const [messages, found] = [asObjects(state.messages), eventIn(state)];
  if (!found) return messages;
  const message = found.message ?? { type: 'human', content: own.message(found.summary, found.archivePath) };
  return [message, ...messages.slice(found.cutoff)];
}

/** The compaction that a node's `update` made to its input `state`, if it made one. */
export function compactedEvent(
  writer: SafeWriter,
  { update, state }: { update: unknown; state?: unknown },
  own: SummaryWording,
): ({ kind: 'context.compacted' } & EventBodies['context.compacted']) | undefined {
  const [before, after] = [asObject(state as Json), asObject(update as Json)];
  const [previous, found] = [eventIn(before), eventIn(after)];
  if (!found || (found.cutoff === previous?.cutoff && found.summary === previous.summary)) return undefined;
  const { event, cutoff, message, summary, archivePath } = found;
  const archive = asObject(after.files)[archivePath];
  if (!message && !archive) return undefined;
  return {
    kind: 'context.compacted',
    // The stock prompt is the program's to choose, and the state does not say what it was.
    given: message ? undefined : writer.putText(own.prompt + asText(event.excerpts ?? asObject(archive).content)),
    summary: writer.putText(summary),
    replacedMessages: asCount(event.summarizedMessages) ?? Math.max(0, cutoff - (previous?.cutoff ?? 0)),
    keptMessages: asCount(event.keptMessages) ?? asObjects(before.messages).slice(cutoff).length,
    archivePath: archivePath || undefined,
  };
}
