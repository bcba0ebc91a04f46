import type { CallRequest, ContentPart } from '../calls/call.ts';
import type { Packing } from '../log/packing.ts';
import { textOf } from './outline.ts';
import type { CallRecord, ToolRecord } from './records.ts';

type Carried = NonNullable<ToolRecord['carried']>;

/** On the wire, a tool's result is first seen in the request that follows the call that asked for it. */
export function collectResults(call: CallRecord, { messages }: CallRequest, packing: Packing<string>): void {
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
    if (tool) tool.carried = carriedResult(call, textOf(part.content), part.isError ?? false, packing);
  }
}

function carriedResult(call: CallRecord, text: string, isError: boolean, packing: Packing<string>): Carried {
  const read = packing.keep(text, text.length);
  return read ? new PackedResult(call, isError, read) : { call, text, isError };
}

class PackedResult implements Carried {
  readonly call: CallRecord;
  readonly isError: boolean;
  readonly #read: () => string;

  constructor(call: CallRecord, isError: boolean, read: () => string) {
    this.call = call;
    this.isError = isError;
    this.#read = read;
  }

  get text(): string {
    return this.#read();
  }
}
