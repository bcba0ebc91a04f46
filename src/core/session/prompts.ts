/** What a request adds to its conversation in the user's name. */
import type { CallRequest } from '../calls/call.ts';
import { fingerprintOf } from '../calls/media.ts';
import { textOf } from './outline.ts';

const ENDING_CHARS = 40;

export interface Prompt {
  /** Empty where the request brings tool results, and no prompt. */
  text: string;
  /** How many messages stand before it. */
  earlierMessages: number;
}

export function lastPromptOf(request: CallRequest): Prompt {
  const messages = request.messages.filter(({ role }) => role !== 'system');
  const earlierMessages = messages.findLastIndex(({ role }) => role === 'assistant') + 1;
  const added = messages.slice(earlierMessages);
  // Programs put reminders of their own beside tool results, and nobody typed those.
  const bringsResults = added.some(({ parts }) => parts.some(({ type }) => type === 'tool-result'));
  if (bringsResults) return { text: '', earlierMessages: messages.length };
  const texts = added.map(({ parts }) => textOf(parts)).filter((text) => text !== '');
  return { text: texts.join('\n\n'), earlierMessages };
}

/** Equal for a request and its retry, and empty where there is no prompt, or none after the `summary` that it carries. */
export function promptKeyOf(request: CallRequest, summary?: string): string {
  const { text, earlierMessages } = lastPromptOf(request);
  if (summary !== undefined && endsWith(text, summary)) return '';
  return text && `${earlierMessages} ${fingerprintOf(text)}`;
}

function endsWith(text: string, summary: string): boolean {
  const bare = (each: string) => each.replace(/<\/?[\w-]{1,30}>|[\s"'{}[\]()]/g, '').slice(-ENDING_CHARS);
  return bare(text).endsWith(bare(summary));
}
