/** Traffic seen only on the wire has no turns, so they are found in what each request adds to its conversation. */
import { textOf } from '../../session/conversations.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';

interface Opening {
  text: string;
  /** How many messages the request already held, where it is the first of its conversation to be seen. */
  earlierMessages: number;
}

/** The prompt that this call is the first to carry. A retry, or a call that brings tool results, has none. */
export function openingOf(index: SessionIndex, call: CallRecord): Opening | undefined {
  const opening = lastPrompt(index, call);
  const { previous } = call;
  if (!previous) return opening;
  if (opening.text === '') return undefined;
  const retried = lastPrompt(index, previous);
  const isRetry = retried.text === opening.text && retried.earlierMessages === opening.earlierMessages;
  return isRetry && !wasAnswered(previous) ? undefined : { ...opening, earlierMessages: 0 };
}

function wasAnswered({ response }: CallRecord): boolean {
  return response.finish !== undefined && response.finish !== 'error';
}

function lastPrompt(index: SessionIndex, call: CallRecord): Opening {
  const messages = index.requestOf(call).messages.filter(({ role }) => role !== 'system');
  const earlierMessages = messages.findLastIndex(({ role }) => role === 'assistant') + 1;
  const added = messages.slice(earlierMessages);
  // Programs put reminders of their own beside tool results, and nobody typed those.
  const bringsResults = added.some(({ parts }) => parts.some(({ type }) => type === 'tool-result'));
  if (bringsResults) return { text: '', earlierMessages: messages.length };
  const texts = added.map(({ parts }) => textOf(parts)).filter((text) => text !== '');
  return { text: texts.join('\n\n'), earlierMessages };
}
