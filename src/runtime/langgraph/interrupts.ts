/** A server's interrupts as gates, and decisions at those gates as the values that resume them. */
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { asList, asObject, asObjects, asText, parseJson } from '../../core/calls/json.ts';
import { type Gate, type Json, type JsonObject, MAIN_LANE } from '../../core/log/events.ts';
import type { GateRecord } from '../../core/session/records.ts';
import type { Turn } from '../../core/session/turn.ts';
import type { Task } from '../../sources/langgraph/call-recorder.ts';
import { pendingToolCalls } from '../../sources/langgraph/task-state.ts';
import type { Entry } from '../turns/session-log.ts';
import type { Snapshot } from './history.ts';

/** LangChain's human-in-the-loop middleware asks about several tool calls in one interrupt. Anything else is data. */
function gatesOf(value: Json, state: JsonObject): Gate[] {
  const request = asObject(value);
  const actions = asObjects(request.actionRequests ?? request.action_requests);
  const reviews = asObjects(request.reviewConfigs ?? request.review_configs);
  if (actions.length === 0 || reviews.length === 0) return [{ type: 'interrupt', value }];
  const unmatched = pendingToolCalls(state);
  return actions.map((action): Gate => {
    const [tool, args] = [asText(action.name), asObject(action.args ?? action.arguments)];
    const position = unmatched.findIndex((call) => call.name === tool && isDeepStrictEqual(call.arguments, args));
    const [call] = position < 0 ? [] : unmatched.splice(position, 1);
    const review = reviews.find((each) => (each.actionName ?? each.action_name) === tool) ?? {};
    const allowed = asList(review.allowedDecisions ?? review.allowed_decisions).map(asText);
    // The stock description only repeats the name and the arguments.
    const why =
      asText(action.description).replace(/(^Tool execution requires approval)?\n*Tool: [^]*/, '') || undefined;
    return { type: 'approval', toolCallId: call?.id ?? randomUUID(), tool, args, why, allowed };
  });
}

/** Opens a gate for whatever the thread waits on and no gate shows yet. `isStopped` says that no run was cut short. */
export function gateEntries(
  turn: Turn,
  snapshot: Snapshot,
  askers: ReadonlyMap<string, Task>,
  isStopped: boolean,
): Entry[] {
  const shown = new Set(turn.waiting.map(({ opened }) => opened.interrupt?.id));
  const open = (gate: Gate, fields: object): Entry => ({
    kind: 'gate.opened',
    ...turn.place,
    gateId: randomUUID(),
    gate,
    ...fields,
  });
  // The state still lists an interrupt that was answered, on a task that has its result.
  const waiting = snapshot.tasks.filter(({ result }) => result === null);
  const interrupts = waiting.flatMap((task) => task.interrupts.map((interrupt) => ({ task, ...interrupt })));
  if (interrupts.length === 0) {
    const isAtBreakpoint = isStopped && snapshot.next.length > 0;
    return isAtBreakpoint ? [open({ type: 'interrupt', value: null, before: snapshot.next }, { lane: MAIN_LANE })] : [];
  }
  return interrupts.flatMap(({ task, id, value }) => {
    if (shown.has(id)) return [];
    const asker = askers.get(id) ?? { id: task.id, lane: MAIN_LANE, state: snapshot.values };
    const interrupt = { id, ...('action_requests' in asObject(value) && { isPython: true }) };
    return gatesOf(value, asker.state).map((gate) => open(gate, { lane: asker.lane, taskId: asker.id, interrupt }));
  });
}

export interface Answers {
  gateIds: string[];
  /** By interrupt id. Empty for a breakpoint, which takes no value. */
  resume: JsonObject;
}

/** The interrupts whose every gate is decided, less those that `sent` has answered. */
export function dueAnswers(turn: Turn, sent: ReadonlySet<string>): Answers {
  const unsent = [...turn.gates.values()].filter(({ opened, lapsed }) => !lapsed && !sent.has(opened.gateId));
  const answers: Answers = { gateIds: [], resume: {} };
  for (const [id, gates] of Map.groupBy(unsent, ({ opened }) => opened.interrupt?.id)) {
    // Where a stop made some of an interrupt's gates lapse, the decisions of the others are void too.
    const lapsedSeq = [...turn.gates.values()].findLast(({ lapsed, opened }) => lapsed && opened.interrupt?.id === id)
      ?.opened.seq;
    const siblings = gates.filter(({ opened }) => opened.seq > (lapsedSeq ?? 0));
    if (siblings.length === 0 || !siblings.every(({ decided }) => decided)) continue;
    answers.gateIds.push(...gates.map(({ id }) => id));
    if (id !== undefined) answers.resume[id] = resumeValue(siblings);
  }
  return answers;
}

function resumeValue(gates: GateRecord[]): Json {
  const decision = gates[0]?.decided?.decision;
  if (decision?.type !== 'answer') return { decisions: gates.map(reviewOf) };
  const json = parseJson(decision.text);
  return json === undefined ? decision.text : json;
}

function reviewOf({ opened: { gate, interrupt }, decided }: GateRecord): Json {
  const decision = decided?.decision;
  if (decision?.type === 'reject') return { type: 'reject', ...(decision.reason && { message: decision.reason }) };
  if (decision?.type !== 'edit' || gate.type !== 'approval') return { type: 'approve' };
  return {
    type: 'edit',
    [interrupt?.isPython ? 'edited_action' : 'editedAction']: { name: gate.tool, args: decision.args },
  };
}
