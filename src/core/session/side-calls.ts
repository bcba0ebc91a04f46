/** Calls that a program makes beside its agent's conversation: for a title, a guard, a summary or some other chore. */
import { Memo } from './memo.ts';
import { textOf } from './outline.ts';
import type { CallRecord, Chore } from './records.ts';
import type { SessionIndex } from './session-index.ts';
import { choreOf } from './wording.ts';

/** `tool` is a call that a tool made for itself. */
export type SideCall = Chore | 'tool' | 'embedding';

const stated = new Memo<CallRecord, Chore | undefined>();

/** What the call is for, or undefined for a step of an agent or a subagent. Later calls may change the answer. */
export function sideCallOf(index: SessionIndex, call: CallRecord): SideCall | undefined {
  if (call.exchange.purpose) return call.exchange.purpose;
  if (call.wire) return index.choreOf(call);
  const chore = statedChoreOf(index, call);
  return chore && index.calls.some((other) => !statedChoreOf(index, other)) ? chore : undefined;
}

/** The step before a call in its conversation. */
export function stepBefore(index: SessionIndex, call: CallRecord): CallRecord | undefined {
  let step = call.previous;
  while (step && sideCallOf(index, step)) step = step.previous;
  return step;
}

/** A trace or a graph gives each call a lane and may leave out its tools, so there only the words of a lone request tell. */
function statedChoreOf(index: SessionIndex, call: CallRecord): Chore | undefined {
  const { seen, reader, exchange, response, lane } = call;
  if (seen !== 'messages' || reader.isAgentLog || response.toolCalls.length > 0 || index.lanes.get(lane)?.parent)
    return undefined;
  const read = () => {
    const { system, tools, messages } = index.requestOf(call);
    if (tools.length > 0 || messages.length !== 1) return undefined;
    const chore = choreOf(system[0]?.text ?? textOf(messages[0]?.parts ?? []));
    return chore === 'title' || chore === 'guard' ? chore : undefined;
  };
  return stated.get(call, read, exchange.body);
}
