/** The attributes that hold prompts, answers, arguments and results. They are sent only when the user has asked. */
import type { ContentPart, ToolCall } from '../../core/calls/call.ts';
import { textOf } from '../../core/session/outline.ts';
import type { CallRecord } from '../../core/session/records.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { finishReasonOf } from './attributes.ts';
import type { SpanNode } from './span-tree.ts';

type Content = Record<string, string | undefined>;

export function contentOf(index: SessionIndex, { subject }: SpanNode): Content {
  switch (subject.type) {
    case 'turn':
      return { 'gen_ai.input.messages': JSON.stringify([{ role: 'user', parts: [textPart(subject.turn.text)] }]) };
    case 'lane':
      return {};
    case 'model':
      return subject.exchange.call ? callContent(index, subject.exchange.call) : {};
    case 'tool': {
      const { tool } = subject;
      // What ran, which a person may have edited.
      const args = tool.started ? index.readText(tool.started.args) : JSON.stringify(tool.args);
      return { 'gen_ai.tool.call.arguments': args, 'gen_ai.tool.call.result': index.resultOf(tool) };
    }
  }
}

function callContent(index: SessionIndex, call: CallRecord): Content {
  const { system, messages, tools } = index.requestOf(call);
  const { reasoning, text, toolCalls } = call.response;
  const answer = [
    ...(reasoning ? [{ type: 'reasoning', content: reasoning }] : []),
    ...(text ? [textPart(text)] : []),
    ...toolCalls.map(toolCallPart),
  ];
  const output = { role: 'assistant', parts: answer, finish_reason: finishReasonOf(call) ?? 'error' };
  return {
    'gen_ai.system_instructions': listOrNothing(system.map((block) => textPart(block.text))),
    'gen_ai.input.messages': listOrNothing(messages.map(({ role, parts }) => ({ role, parts: parts.map(partOf) }))),
    'gen_ai.output.messages': listOrNothing(answer.length > 0 ? [output] : []),
    'gen_ai.tool.definitions': listOrNothing(
      tools.map(({ name, description, parameters }) => ({ type: 'function', name, description, parameters })),
    ),
  };
}

/** A file is named by its type, and its bytes stay here. */
function partOf(part: ContentPart): object {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return { type: part.type, content: part.text };
    case 'tool-call':
      return toolCallPart(part.call);
    case 'tool-result':
      return { type: 'tool_call_response', id: part.toolCallId || undefined, response: textOf(part.content) };
    case 'media':
      return { type: 'media', mime_type: part.mimeType };
    case 'other':
      return { type: part.label };
  }
}

function textPart(content: string) {
  return { type: 'text', content };
}

function toolCallPart({ id, name, arguments: args }: ToolCall) {
  return { type: 'tool_call', id: id || undefined, name, arguments: args };
}

function listOrNothing(items: object[]): string | undefined {
  return items.length > 0 ? JSON.stringify(items) : undefined;
}
