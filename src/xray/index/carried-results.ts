import type { CallRequest } from '../../dialects/call.ts';
import { textOf } from './outline.ts';
import type { CallRecord } from './records.ts';

/** On the wire, a tool's result is first seen in the request that follows the call that asked for it. */
export function collectResults(call: CallRecord, { messages }: CallRequest): void {
  let asked = call.previous;
  while (asked?.response.toolCalls.length === 0 && asked.response.text === '') asked = asked.previous;
  const waiting = asked?.tools.filter((tool) => !tool.carried) ?? [];
  if (waiting.length === 0) return;

  // Some clients put each call just before its own result, so the results begin after the first of the last calls.
  let start = messages.length;
  for (let calls = 0; start > 0 && calls < (asked?.tools.length ?? 0); ) {
    start -= 1;
    calls += messages[start]?.parts.filter(({ type }) => type === 'tool-call').length ?? 0;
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
