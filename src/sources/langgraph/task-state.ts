/** Reads a task's input and result as a server sends them, from a JavaScript or a Python graph. */
import type { ToolCall } from '../../core/calls/call.ts';
import { asList, asObject, asObjects, asText } from '../../core/calls/json.ts';
import { roleOf, toolCallsOf } from '../../core/calls/langchain.ts';
import type { Json, JsonObject } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { SUMMARY_KEYS } from '../harness/compaction.ts';
import { eachWrite } from '../harness/plain-update.ts';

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

/** The state with the summary that a task wrote, if it wrote one. */
export function compactedState(state: JsonObject, writes: JsonObject): JsonObject | undefined {
  const key = SUMMARY_KEYS.find((each) => writes[each]);
  return key === undefined ? undefined : { ...state, [key]: eachWrite(writes[key]).at(-1) ?? null };
}

/** The writes with each file as one text. */
export function withWholeFiles(writes: JsonObject): JsonObject {
  const { files } = writes;
  return files === undefined ? writes : { ...writes, files: { $writes: eachWrite(files).map(wholeFiles) } };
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
