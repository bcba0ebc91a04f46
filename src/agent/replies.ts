/**
 * Stands between the model's replies and the conversation. The harness trusts a reply as it comes: it runs half of a
 * tool call, lets a repeated id overwrite a message, and sends back what the provider then refuses on every later turn.
 */
import { AIMessage, AIMessageChunk, type BaseMessage, type ToolCall, ToolMessage } from '@langchain/core/messages';
import { createMiddleware } from 'langchain';
import { sha256 } from './hash.ts';
import { isStaleReasoning } from './refusals.ts';
import { isJson } from './tool-call-ids.ts';

const CUT =
  'Error: your reply reached the output limit in this call, so it did not run and its arguments were dropped. Make it again with less in it: write a long file in parts.';
const MALFORMED = "Error: this call's arguments were not a whole JSON object, so it did not run. Make it again.";

/** What we note in a reply's metadata, which is never sent. */
interface Notes {
  /** A hash of the server that sent it. */
  server?: string;
  /** The answer to each call that must not run, by the call's id. */
  broken_calls?: Record<string, string>;
}

const notesOf = (message: BaseMessage | undefined) => (message?.response_metadata ?? {}) as Notes;

function changed(reply: AIMessage, fields: Partial<AIMessage>): AIMessage {
  const { id, name, content, tool_calls, additional_kwargs, response_metadata, usage_metadata } = reply;
  const own = { id, name, content, tool_calls, additional_kwargs, response_metadata, usage_metadata };
  return new AIMessage({ ...own, ...fields });
}

function unused(id: string, taken: Set<string | undefined>): string {
  let free = id;
  for (let count = 2; taken.has(free); count++) free = `${id}_${count}`;
  taken.add(free);
  return free;
}

/** The calls in the model's order, each with why it must not run. The stock client has closed any JSON that was open. */
function askedCalls(reply: AIMessage): { call: ToolCall; fault?: string }[] {
  const pieces = (AIMessageChunk.isInstance(reply) && reply.tool_call_chunks) || [];
  const position = ({ id }: { id?: string }) => pieces.findIndex((piece) => piece.id === id);
  const calls = [...(reply.tool_calls ?? []), ...(reply.invalid_tool_calls ?? [])];
  const isCut = reply.response_metadata.normalized_finish_reason === 'length';
  return calls
    .toSorted((a, b) => position(a) - position(b))
    .map(({ id, name = '', args }, index) => {
      const isOpen = pieces.some((piece) => piece.id === id && piece.args?.trim() && !isJson(piece.args));
      const call = { type: 'tool_call' as const, id, name, args: {} };
      if (isCut && index === calls.length - 1) return { call, fault: CUT };
      return isOpen || typeof args !== 'object' ? { call, fault: MALFORMED } : { call: { ...call, args } };
    });
}

/** Each client keeps its own copy of the calls, and would send that. */
function withCalls(reply: AIMessage, calls: ToolCall[]): AIMessage {
  const { content, additional_kwargs, response_metadata } = reply;
  const isCallBlock = ({ type }: { type: string }) => ['tool_use', 'input_json_delta', 'tool_call'].includes(type);
  const items = response_metadata.output as { type: string }[] | undefined;
  const output = items?.length && [
    ...items.filter(({ type }) => type !== 'function_call'),
    ...calls.map(({ id, name, args }, index) => ({
      ...items.filter(({ type }) => type === 'function_call')[index],
      type: 'function_call',
      status: 'completed',
      call_id: id,
      name,
      arguments: JSON.stringify(args),
    })),
  ];
  return changed(reply, {
    tool_calls: calls,
    content: typeof content === 'string' ? content : content.filter((block) => !isCallBlock(block)),
    additional_kwargs: { ...additional_kwargs, tool_calls: undefined },
    response_metadata: { ...response_metadata, ...(output && { output }) },
  });
}

function mend(reply: AIMessage, earlier: BaseMessage[], server: string): AIMessage {
  const asked = askedCalls(reply);
  // The harness takes a call for answered if any result has its id.
  const callIds = new Set(earlier.flatMap((message) => (ToolMessage.isInstance(message) ? message.tool_call_id : [])));
  const calls = asked.map(({ call }) => ({ ...call, id: unused(call.id ?? 'call', callIds) }));
  const broken = calls.flatMap(({ id }, index) => (asked[index]?.fault ? [[id, asked[index].fault] as const] : []));
  const isSound = broken.length === 0 && calls.every(({ id }, index) => id === asked[index]?.call.id);
  const mended = isSound ? reply : withCalls(reply, calls);
  const notes: Notes = { server, ...(broken.length > 0 && { broken_calls: Object.fromEntries(broken) }) };
  return changed(mended, {
    id: reply.id ? unused(reply.id, new Set(earlier.map(({ id }) => id))) : undefined,
    response_metadata: { ...mended.response_metadata, ...notes },
  });
}

/** Leaves out replies that say nothing, and reasoning where it is not welcome. */
function toSend(messages: BaseMessage[], keepsReasoning: (reply: AIMessage) => boolean): BaseMessage[] {
  return messages.flatMap((message) => {
    if (!AIMessage.isInstance(message)) return message;
    const text = message.text.trim() === '' ? '' : message.text;
    if (text === '' && !message.tool_calls?.length) return [];
    if (!keepsReasoning(message))
      return changed(message, { content: text, additional_kwargs: {}, response_metadata: {} });
    if (typeof message.content === 'string')
      return text === message.content ? message : changed(message, { content: text });
    const content = message.content.filter((block) => block.type !== 'text' || String(block.text).trim() !== '');
    return content.length === message.content.length ? message : changed(message, { content });
  });
}

/** `serverName` tells one server from another: reasoning goes back only to the one that sent it. */
export function repliesMiddleware(serverName = '') {
  const server = sha256(serverName).slice(0, 12);
  const isOwn = (reply: AIMessage) => (notesOf(reply).server ?? server) === server;
  return createMiddleware({
    name: 'RepliesMiddleware',

    async wrapModelCall(request, handler) {
      const send = async (keepsReasoning: (reply: AIMessage) => boolean) =>
        handler({ ...request, messages: toSend(request.messages, keepsReasoning) });
      const reply = await send(isOwn).catch((error: unknown) => {
        if (!isStaleReasoning(error)) throw error;
        return send(() => false);
      });
      return mend(reply, request.state.messages, server);
    },

    wrapToolCall(request, handler) {
      const { id = '', name } = request.toolCall;
      const { broken_calls = {} } = notesOf(
        request.state.messages.findLast((message) => AIMessage.isInstance(message)),
      );
      if (!Object.hasOwn(broken_calls, id)) return handler(request);
      return new ToolMessage({ name, tool_call_id: id, status: 'error', content: broken_calls[id] });
    },
  });
}
