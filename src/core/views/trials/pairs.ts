import type { ContentPart, Message } from '../../calls/call.ts';

/** The tool call that each result answers: by its id, or else the oldest open call of its name, as Gemini has it. */
export function callsByResult(messages: Message[]): Map<ContentPart, ContentPart> {
  const pairs = new Map<ContentPart, ContentPart>();
  const open: Extract<ContentPart, { type: 'tool-call' }>[] = [];
  for (const part of messages.flatMap(({ parts }) => parts)) {
    if (part.type === 'tool-call') open.push(part);
    if (part.type !== 'tool-result') continue;
    const { toolCallId, name } = part;
    const byId = toolCallId ? open.findIndex(({ call }) => call.id === toolCallId) : -1;
    const isLikely = ({ call }: (typeof open)[number]) => !(call.id && toolCallId) && (!name || call.name === name);
    const at = byId >= 0 ? byId : open.findIndex(isLikely);
    const [call] = at < 0 ? [] : open.splice(at, 1);
    if (call) pairs.set(part, call);
  }
  return pairs;
}
