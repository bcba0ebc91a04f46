import type { CallRequest, ContentPart } from '../calls/call.ts';
import { textOf } from './outline.ts';
import type { CallRecord } from './records.ts';

/** On the wire, a tool's result is first seen in the request that follows the call that asked for it. */
export function collectResults(call: CallRecord, { messages }: CallRequest): void {
  let asked = call.previous;
  while (asked?.response.toolCalls.length === 0 && asked.response.text === '') asked = asked.previous;
  const waiting = asked?.tools.filter((tool) => !tool.carried) ?? [];
  if (waiting.length === 0) return;

  // A client may put each call just before its own result, and may add calls of its own after them.
  const names = asked?.tools.map(({ name }) => name) ?? [];
  const isAsked = (part: ContentPart) => part.type === 'tool-call' && names.includes(part.call.name);
  let start = messages.length;
  for (let found = 0; start > 0 && found < names.length; ) {
    start -= 1;
    found += messages[start]?.parts.filter(isAsked).length ?? 0;
  }
  for (const part of messages.slice(start).flatMap((message) => message.parts)) {
    if (part.type !== 'tool-result') continue;
    const open = waiting.filter((tool) => !tool.carried);
    const tool =
      open.find(({ id }) => id !== '' && id === part.toolCallId) ??
      open.find(({ id, name }) => (id === '' || part.toolCallId === '') && name === (part.name || name));
    if (tool) tool.carried = { call, text: textOf(part.content), isError: part.isError ?? false };
  }
}
