/** Reads a task's input and result as a server sends them, from a JavaScript or a Python graph. */
import { AIMessage, type BaseMessage, HumanMessage, SystemMessage, ToolMessage } from '@langchain/core/messages';
import type { ToolCall } from '../../core/calls/call.ts';
import { asList, asObject, asObjects, asText } from '../../core/calls/json.ts';
import { messageText, roleOf, toolCallsOf } from '../../core/calls/langchain.ts';
import type { Json, JsonObject } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { SUMMARY_KEYS } from '../harness/compaction.ts';

/** A prebuilt agent sends each tool call to a task of its own, with the state beside or around it. */
export function stateOf(input: Json | undefined): JsonObject {
  const given = asObject(input);
  return isRecord(given.tool_call) ? asObject(given.state) : given;
}

/** The calls of the state's last assistant message that have no result yet. */
export function pendingToolCalls(state: JsonObject): ToolCall[] {
  const messages = asObjects(state.messages);
  const answered = new Set(messages.map((message) => message.tool_call_id));
  const asking = messages.findLast((message) => roleOf(message) === 'assistant');
  return toolCallsOf(asking ?? {}).filter(({ id }) => !answered.has(id));
}

/** Those that a `tools` task is about to run. */
export function toolCallsRunBy(input: Json | undefined): ToolCall[] {
  const { lg_tool_call: own, tool_call: wrapped } = asObject(input);
  const sent = own ?? wrapped ?? asList(input);
  return asObjects(sent).length > 0 ? toolCallsOf({ tool_calls: sent }) : pendingToolCalls(asObject(input));
}

/** Older servers send a result as a list of pairs. */
export function writesOf(result: Json | undefined): JsonObject {
  if (!Array.isArray(result)) return asObject(result);
  const byKey = Map.groupBy(result.map(asList), ([key]) => asText(key));
  return Object.fromEntries(
    [...byKey].map(([key, pairs]) => [key, { $writes: pairs.map(([, value = null]) => value) }]),
  );
}

function eachWrite(value: Json | undefined): Json[] {
  return isRecord(value) && Array.isArray(value.$writes) ? value.$writes : [value ?? null];
}

/** The messages among a task's writes that its state did not have. */
export function newMessages(writes: JsonObject, state: JsonObject): JsonObject[] {
  const known = new Set(asObjects(state.messages).map(({ id }) => id));
  return eachWrite(writes.messages)
    .flatMap((write) => asObjects(write))
    .filter((message) => roleOf(message) !== undefined && !(message.id && known.has(message.id)));
}

/** The state with the summary that a task wrote, if it wrote one. */
export function compactedState(state: JsonObject, writes: JsonObject): JsonObject | undefined {
  const key = SUMMARY_KEYS.find((each) => writes[each]);
  return key === undefined ? undefined : { ...state, [key]: eachWrite(writes[key]).at(-1) ?? null };
}

/** The writes as a local graph would have streamed them, with only the new messages. */
export function reviveWrites(writes: JsonObject, messages: JsonObject[]): Record<string, unknown> {
  const { files } = writes;
  return {
    ...writes,
    messages: messages.map(reviveMessage),
    ...(files !== undefined && { files: { $writes: eachWrite(files).map(wholeFiles) } }),
  };
}

/** Python's Deep Agents keeps a file as a list of lines. */
export function fileText(file: Json | undefined): string {
  const { content } = asObject(file);
  return Array.isArray(content) ? content.map(asText).join('\n') : asText(content ?? file);
}

function wholeFiles(files: Json): Json {
  if (!isRecord(files)) return files;
  const whole = (file: Json) =>
    isRecord(file) && Array.isArray(file.content) ? { ...file, content: fileText(file) } : file;
  return Object.fromEntries(Object.entries(files).map(([path, file]) => [path, whole(file)]));
}

function reviveMessage(message: JsonObject): BaseMessage {
  const fields = { id: asText(message.id) || undefined, content: messageText(message) };
  const role = roleOf(message);
  if (role === 'user') return new HumanMessage(fields);
  if (role === 'system') return new SystemMessage(fields);
  if (role === 'tool') {
    const status = message.status === 'error' ? 'error' : 'success';
    return new ToolMessage({
      ...fields,
      status,
      name: asText(message.name),
      tool_call_id: asText(message.tool_call_id),
    });
  }
  const asked = toolCallsOf(message).map(({ id, name, arguments: args }) => ({ id, name, args: asObject(args) }));
  return new AIMessage({ ...fields, tool_calls: asked });
}
