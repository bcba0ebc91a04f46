/** A request that repeats a conversation under another system prompt: a handoff, a side call, or the same agent told otherwise. */
import type { CallRequest } from '../calls/call.ts';
import { isSameRequest, type Tail } from './continuation.ts';
import { lastPromptOf } from './prompts.ts';
import type { CallRecord, Chore } from './records.ts';
import { choreOf, handoffTargetOf } from './wording.ts';

/** The agent that the call's answer hands over to. It is empty where the tool call does not say. */
export function handoffAskedBy(call: CallRecord): string | undefined {
  return call.tools.map(handoffTargetOf).find((target) => target !== undefined);
}

export function isHandoff(before: Tail, next: Tail): boolean {
  const [from, to] = [before.call.wire?.speaker, next.call.wire?.speaker];
  if (!from || !to || (from === to && before.outline.timeless === next.outline.timeless)) return false;
  if (handoffAskedBy(before.call) !== undefined) return true;
  if (to.chore) return false;
  if (from.name && to.name) return from.name !== to.name;
  return from.opening !== to.opening && from.tools !== to.tools && from.tools !== '' && to.tools !== '';
}

/** This is a first judgement, which stands until the call's answer comes back as history. `known` is that of its speaker's earlier calls. */
export function choreBeside(before: Tail, next: Tail, request: CallRequest, known?: Chore): Chore | undefined {
  const [from, to] = [before.call.wire?.speaker, next.call.wire?.speaker];
  if (!from || !to || to.isAgent || from.prompt === to.prompt) return undefined;
  // A guard that runs beside the agent is sent the same messages, and knows nothing of the tools that it then asked for.
  const followsTools = before.call.tools.length > 0 && !isSameRequest(before.outline, next.outline);
  if (followsTools && handoffAskedBy(before.call) !== undefined) return undefined;
  const stated = to.chore ?? choreOf(lastPromptOf(request).text) ?? known;
  if (stated || followsTools) return stated;
  const asksNothing = request.messages.at(-1)?.role === 'assistant';
  return asksNothing || from.tools !== to.tools || before.outline.model !== next.outline.model ? 'other' : undefined;
}

/** The call was taken for a step, but the conversation went on from before it, as if it had not been made. */
export function wasPassedOver(
  { call, answer = [] }: Tail,
  next: Tail,
  requestOf: (call: CallRecord) => CallRequest,
): Chore | undefined {
  const { previous, wire } = call;
  if (!previous || !wire || answer.length === 0 || answer.some((key) => next.outline.keys.has(key))) return undefined;
  const prompt = previous.wire?.speaker.prompt;
  if (next.outline.heldId !== undefined || prompt !== next.call.wire?.speaker.prompt) return undefined;
  const stated = choreOf(lastPromptOf(requestOf(call)).text);
  return wire.speaker.prompt === prompt ? (stated === 'title' ? stated : undefined) : (stated ?? 'other');
}
