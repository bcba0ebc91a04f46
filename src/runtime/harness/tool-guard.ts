/** Authorizes each tool call of every agent in a turn. It changes nothing that is sent unless a person or rule says no. */
import { setImmediate as nextTask } from 'node:timers/promises';
import { ToolMessage } from '@langchain/core/messages';
import { Command, isCommand } from '@langchain/langgraph';
import type { ToolCallHandler, ToolCallRequest } from 'langchain';
import type { Rule } from '../../core/log/config.ts';
import type { Decision, JsonObject } from '../../core/log/events.ts';
import type { SafeWriter } from '../../core/log/safe-writer.ts';
import { SUBAGENT_TOOL, type Turn, toolKey } from '../../core/session/turn.ts';
import { currentTask } from '../../sources/harness/current-task.ts';
import { approvalReason } from '../browser/allowlist.ts';
import { ASK_USER, type Gates } from './gates.ts';

export interface ToolGuardOptions {
  turn: Turn;
  gates: Gates;
  writer: SafeWriter;
  signal: AbortSignal;
  /** Asked at each call, so a change of policy binds a running turn. */
  ruleFor: (tool: string, toolCallId: string, isRisky: boolean) => Rule;
  schemaOf: (tool: string) => JsonObject | undefined;
  isSubagent: (name: string) => boolean;
  beforeStart: (toolCallId: string) => void;
}

interface GuardedCall {
  toolCallId: string;
  tool: string;
  args: JsonObject;
}

type ToolResult = ToolMessage | Command;

export async function guardToolCall(
  options: ToolGuardOptions,
  request: ToolCallRequest,
  handler: ToolCallHandler,
): Promise<ToolResult> {
  // The harness itself tells the model that there is no such tool.
  if (!request.tool) return handler(request);
  // The start of this graph task is still on its way through the stream, and belongs in the log first.
  await nextTask();
  options.signal.throwIfAborted();
  const { id: toolCallId = '', name: tool, args } = request.toolCall;
  const refuse = (content: string) =>
    new ToolMessage({ name: tool, tool_call_id: toolCallId, status: 'error', content });

  const decision = authorize(options, { toolCallId, tool, args });
  if (decision === 'deny') return refuse(`The user's policy does not allow ${tool}, so it did not run.`);
  if (decision.type === 'reject') return refuse(`The user rejected this call, so it did not run.${reasonOf(decision)}`);

  const call = { toolCallId, tool, args: decision.type === 'edit' ? decision.args : args };
  const again = confirmRerun(options, call);
  if (again?.type === 'reject') {
    return refuse(`This call was interrupted and may have taken effect. It was not run again.${reasonOf(again)}`);
  }
  options.beforeStart(toolCallId);
  noteStart(options, call);
  if (decision.type !== 'edit') return handler(request);
  const result = await handler({ ...request, toolCall: { ...request.toolCall, args: call.args } });
  return withNote(result, `The user edited this call before it ran. Its arguments were ${JSON.stringify(call.args)}`);
}

function authorize({ turn, gates, writer, ruleFor, schemaOf }: ToolGuardOptions, call: GuardedCall): Decision | 'deny' {
  const { lane, taskId } = currentTask();
  const { toolCallId, tool } = call;
  const asked = gates.find('approval');
  // A subagent or question that is under way was authorized when it began. Its own calls are ruled on one by one.
  if (isResumable(tool) && turn.starts.has(taskId)) return asked?.decided?.decision ?? { type: 'approve' };

  const why = tool === 'browser_run' ? approvalReason(call.args.command) : undefined;
  const rule = ruleFor(tool, toolCallId, why !== undefined);
  // A card that is showing gets its answer, even where the policy has changed since. Only then does a deny prevail.
  if (asked || (rule === 'ask' && tool !== ASK_USER)) {
    const decision = gates.pass({ type: 'approval', ...call, schema: schemaOf(tool), ...(why && { why }) });
    if (rule !== 'deny' || decision.type === 'reject') return decision;
  }
  const ruled = rule === 'deny' ? 'deny' : 'allow';
  if (!turn.has('ruled', `${taskId} ${ruled}`)) {
    writer.note("The policy's ruling", () => [{ kind: 'tool.ruled', lane, taskId, toolCallId, tool, rule: ruled }]);
  }
  return ruled === 'deny' ? ruled : { type: 'approve' };
}

/** Entering these again goes on from a checkpoint or a gate, and repeats nothing. */
function isResumable(tool: string): boolean {
  return tool === SUBAGENT_TOOL || tool === ASK_USER;
}

/** LangGraph does not enter a task whose result it saved, so a call that started before was stopped on the way. */
function confirmRerun({ turn, gates }: ToolGuardOptions, call: GuardedCall): Decision | undefined {
  const start = turn.starts.get(currentTask().taskId);
  return start && !isResumable(call.tool) ? gates.pass({ type: 'rerun', ...call }, start.seq) : undefined;
}

function noteStart({ turn, writer, isSubagent }: ToolGuardOptions, { toolCallId, tool, args }: GuardedCall): void {
  const { lane, taskId } = currentTask();
  writer.note(`The start of ${tool}`, function* () {
    const isUnderWay = isResumable(tool) && turn.openTools.has(toolKey({ lane, toolCallId }));
    if (isUnderWay) return;
    yield { kind: 'tool.started', lane, taskId, toolCallId, tool, args: writer.putText(JSON.stringify(args)) };
    const name = args.subagent_type;
    if (tool !== SUBAGENT_TOOL || typeof name !== 'string' || !isSubagent(name) || turn.has('lane', taskId)) return;
    yield { kind: 'lane.opened', lane: taskId, parent: lane, name, toolCallId };
  });
}

function reasonOf({ reason }: { reason?: string }): string {
  return reason?.trim() ? ` Their reason: ${reason}` : '';
}

/** The model's own message keeps the arguments that it wrote, so its result has to say what really ran. */
function withNote(result: ToolResult, note: string): ToolResult {
  const annotate = (message: unknown) => {
    if (!ToolMessage.isInstance(message)) return message;
    const { id, name, tool_call_id, status, content: old } = message;
    const content = typeof old === 'string' ? `${note}\n\n${old}` : [{ type: 'text', text: note }, ...old];
    return new ToolMessage({ id, name, tool_call_id, status, content, artifact: message.artifact as unknown });
  };
  if (!isCommand(result)) return annotate(result) as ToolMessage;
  const update = result.update as { messages?: unknown[] } | undefined;
  return new Command({ update: { ...update, messages: update?.messages?.map(annotate) ?? [] } });
}
