import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, type BaseMessage, HumanMessage, type ToolCall, ToolMessage } from '@langchain/core/messages';
import { Command, isCommand, isGraphBubbleUp } from '@langchain/langgraph';
import { createMiddleware } from 'langchain';
import { type WorkspaceUpdate, workspaceOf, workspaceSchema } from './channels.ts';
import { checkSkill, isSkillFile } from './check-skill.ts';
import type { Workspace } from './state.ts';

type Update = WorkspaceUpdate & { messages?: BaseMessage[] };

const FILE_CHANGERS = ['write_file', 'edit_file', 'write_bibliography'];

function withContent(result: ToolMessage, content: string): ToolMessage {
  const { id, name, tool_call_id, status, metadata } = result;
  return new ToolMessage({ id, name, tool_call_id, status, metadata, content, artifact: result.artifact as unknown });
}

function changes<Value>(before: Record<string, Value>, after: Record<string, Value>): Record<string, Value> {
  const changed = ([key, value]: [string, Value]) => JSON.stringify(value) !== JSON.stringify(before[key]);
  return Object.fromEntries(Object.entries(after).filter(changed));
}

/** A subagent hands back its whole copy of the state, whose stale files would undo the work of one beside it. */
function onlyChanges(before: Workspace, update: Update): Update {
  const after = workspaceOf(update);
  const deleted = Object.keys(before.files).filter((path) => !(path in after.files));
  return {
    ...update,
    files: { ...changes(before.files, after.files), ...Object.fromEntries(deleted.map((path) => [path, null])) },
    assets: changes(before.assets, after.assets),
    sources: changes(before.sources, after.sources),
  };
}

/** Tells the agent at once when a skill that it wrote will not load. */
function withSkillProblems(update: Update): Update {
  const problems = Object.entries(update.files ?? {}).flatMap(([path, file]) => {
    const check = file && isSkillFile(path) ? checkSkill(path, file.content) : undefined;
    return check?.ok === false ? [`The skill ${path} will not be offered. ${check.cause}`] : [];
  });
  const [result] = update.messages ?? [];
  if (problems.length === 0 || !ToolMessage.isInstance(result)) return update;
  return { ...update, messages: [withContent(result, [result.text, ...problems].join('\n'))] };
}

/** The calls of one reply all start from the same files, so a second change to one would silently undo the first. */
function refuseSecondEdit({ id, name, args }: ToolCall, messages: BaseMessage[]): void {
  if (!FILE_CHANGERS.includes(name)) return;
  const siblings = messages.findLast((message) => AIMessage.isInstance(message))?.tool_calls ?? [];
  const pathOf = (values: ToolCall['args']) => String(values.file_path ?? values.path);
  const first = siblings.find((call) => FILE_CHANGERS.includes(call.name) && pathOf(call.args) === pathOf(args));
  if (first && first.id !== id) {
    throw new Error(`Another call in the same reply changes ${pathOf(args)}, so this one was not run. Make it again.`);
  }
}

/** Chat Completions takes only text in a tool result, so its images follow the results in a user message. */
function liftImages(messages: BaseMessage[]): BaseMessage[] {
  const images: ToolMessage['contentBlocks'] = [];
  return messages.flatMap((message, index) => {
    if (!ToolMessage.isInstance(message)) return [message];
    const own = message.contentBlocks.filter((block) => block.type === 'image');
    images.push(...own);
    const result = own.length > 0 ? withContent(message, `${message.text}\n(The image follows.)`.trim()) : message;
    if (images.length === 0 || ToolMessage.isInstance(messages[index + 1])) return [result];
    const label = { type: 'text' as const, text: 'Images from the tool results above:' };
    return [result, new HumanMessage({ contentBlocks: [label, ...images.splice(0)] })];
  });
}

/** Makes whatever a tool does into a result that the model can use. It also declares the shared state. */
export function toolResultsMiddleware(subagentNames: string[]) {
  return createMiddleware({
    name: 'ToolResultsMiddleware',
    stateSchema: workspaceSchema,

    wrapModelCall(request, handler) {
      const textOnly = (request.model as Partial<BaseChatModel>).profile?.imageToolMessage === false;
      return handler(textOnly ? { ...request, messages: liftImages(request.messages) } : request);
    },

    async wrapToolCall(request, handler) {
      const { id = '', name, args } = request.toolCall;
      const delegated = name === 'task' && subagentNames.includes(String(args.subagent_type));
      try {
        refuseSecondEdit(request.toolCall, request.state.messages);
        const result = await handler(request);
        if (isCommand(result)) {
          const update = result.update as Update | undefined;
          if (!update?.files) return result;
          const changed = delegated ? onlyChanges(workspaceOf(request.state), update) : update;
          return new Command({ update: { ...withSkillProblems(changed) } });
        }
        // The Responses client would send a list of text blocks as escaped JSON.
        const textBlocks = Array.isArray(result.content) && result.content.every((block) => block.type === 'text');
        return textBlocks ? withContent(result, result.text) : result;
      } catch (error) {
        // A subagent fails only when its model does. That ends the turn, which can then be retried from where it stopped.
        const subagentFailed = delegated && typeof args.description === 'string';
        if (isGraphBubbleUp(error) || request.runtime.signal?.aborted || subagentFailed) throw error;
        return new ToolMessage({ name, tool_call_id: id, status: 'error', content: describeFailure(error) });
      }
    },
  });
}

/** LangChain puts a stack trace, with this machine's paths, into its message about bad arguments. */
function describeFailure(error: unknown): string {
  const cause = error instanceof Error && 'toolError' in error ? error.toolError : error;
  const message = cause instanceof Error ? cause.message : String(cause);
  return message.startsWith('Error') ? message : `Error: ${message}`;
}
