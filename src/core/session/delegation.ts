/** Finds the parent of a conversation that begins on the wire, if it is a subagent's. */
import type { CallRequest } from '../calls/call.ts';
import { asObject, asText } from '../calls/json.ts';
import { isTwin, type Tail } from './continuation.ts';
import type { Outline } from './outline.ts';
import { countQuoted, SHORTEST_QUOTE_CHARS, transcriptOf } from './quotes.ts';
import type { CallRecord, ToolRecord } from './records.ts';
import { keysOfQuotes, senderKey } from './tail-keys.ts';
import { ANY, type Tails } from './tails.ts';
import type { Origin } from './wire-lanes.ts';
import { choreOf } from './wording.ts';

type RequestOf = (call: CallRecord) => CallRequest;

/** A shorter argument is a subagent's task only if it is most of the subagent's first message. */
const LONG_TASK_CHARS = 80;

export function findParent(
  tails: Tails,
  request: CallRequest,
  outline: Outline,
  requestOf: RequestOf,
): Origin | undefined {
  const { session, agent, parentAgent, role } = outline.sender;
  const tool = findDelegation(tails, request, outline, requestOf);
  if (tool) return { name: asText(asObject(tool.args).subagent_type) || role || tool.name, parent: tool.lane, tool };

  // Of the parent's own calls, those without tools are chores, such as naming the session.
  const isParent = ({ outline: { sender, hasTools } }: Tail) =>
    sender.session === session && sender.agent === parentAgent && !sender.role && hasTools;
  const keys = (agent ?? role) === undefined ? [] : [ANY, senderKey({ session, agent: parentAgent })];
  const parent = tails.find(keys).findLast(isParent);
  return parent && { name: role ?? 'subagent', parent: parent.call.lane };
}

/** A subagent's first message is an argument of a tool call that has no result yet. The longest such one wins. */
function findDelegation(
  tails: Tails,
  request: CallRequest,
  outline: Outline,
  requestOf: RequestOf,
): ToolRecord | undefined {
  const parts = request.messages.flatMap((message) => (message.role === 'user' ? message.parts : []));
  const prompts = parts.flatMap((part) => (part.type === 'text' ? part.text.trim() : []));
  const isTask = (value: string) =>
    prompts.some((text) => (value.length >= LONG_TASK_CHARS || 2 * value.length > text.length) && text.includes(value));
  let best: { tool: ToolRecord; call: CallRecord; task: string } | undefined;
  for (const tail of tails.find([ANY, ...keysOfQuotes(prompts)])) {
    if (tail.call.tools.length === 0 || isTwin(tail.outline, outline)) continue;
    for (const tool of tail.call.tools.filter(({ carried, subLane }) => !carried && !subLane)) {
      for (const value of Object.values(asObject(tool.args)).map((each) => asText(each).trim())) {
        if (value.length > (best?.task.length ?? 0) && isTask(value)) best = { tool, call: tail.call, task: value };
      }
    }
  }
  if (!best || request.tools.length > 0) return best?.tool;
  // A summarizer is sent the whole conversation, in which the text of the latest argument may stand too.
  const rest = transcriptOf(request).replaceAll(best.task, '');
  const isSummarizer = choreOf(rest) === 'summary' && countQuoted(rest, best.call, requestOf, SHORTEST_QUOTE_CHARS) > 0;
  return isSummarizer ? undefined : best.tool;
}
