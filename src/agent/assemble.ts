import { SystemMessage } from '@langchain/core/messages';
import type { RunnableConfig } from '@langchain/core/runnables';
import type { StructuredTool, StructuredToolInterface } from '@langchain/core/tools';
import { toJsonSchema } from '@langchain/core/utils/json_schema';
import {
  createDeepAgent,
  createFilesystemMiddleware,
  createPatchToolCallsMiddleware,
  createSubAgent,
  createSubAgentMiddleware,
} from 'deepagents';
import {
  type AgentMiddleware,
  anthropicPromptCachingMiddleware,
  createMiddleware,
  type ReactAgent,
  todoListMiddleware,
} from 'langchain';
import { createBackend } from './backend.ts';
import { type Conversation, compact, compactionMiddleware } from './compaction.ts';
import { memoryMiddleware } from './memory.ts';
import type { AgentOptions } from './options.ts';
import { BASE_PROMPT, FILES_PROMPT, PROMPT_SECTIONS, RESEARCH_PROMPT, subagentsPrompt } from './prompts.ts';
import { repliesMiddleware } from './replies.ts';
import { type Role, rolesOf } from './roles.ts';
import { skillsMiddleware } from './skills.ts';
import { MAIN_AGENT, MEMORY_DIR } from './state.ts';
import { toolResultsMiddleware } from './tool-results.ts';
import { untraced } from './untraced.ts';
import { windowMiddleware } from './window.ts';

export type { AgentOptions } from './options.ts';

export interface ToolInfo {
  name: string;
  description: string;
  /** JSON Schema of its arguments. */
  schema: Record<string, unknown>;
}

export interface AssembledAgent {
  /** Stream it as any LangGraph agent; `agent.graph` is the compiled graph. */
  agent: ReactAgent;
  /** By name, each with its own `graph`. Empty while subagents are off. */
  subagents: Record<string, ReactAgent>;
  /** By agent: `main`, then each subagent. */
  tools: Record<string, ToolInfo[]>;
  sections: typeof PROMPT_SECTIONS;
  options: AgentOptions;
}

/** An update in the name of the first node leaves a turn to run; in the name of the last, nothing. */
const FIRST_NODE = 'FilesystemMiddleware.before_agent';
const LAST_NODE = 'parentNotifierMiddleware.after_agent';

/** A longer tool result is moved to a file. */
const MAX_RESULT_TOKENS = 20_000;
const RESULT_SHARE = 0.25;

function describeTools(role: Pick<Role, 'tools'>, middleware: AgentMiddleware[]): ToolInfo[] {
  const tools = [...role.tools, ...middleware.flatMap((entry) => entry.tools ?? [])] as StructuredToolInterface[];
  return tools.map(({ name, description, schema }) => ({ name, description, schema: { ...toJsonSchema(schema) } }));
}

function planMiddleware(on: boolean): AgentMiddleware {
  const middleware = todoListMiddleware();
  // Switched off, it still declares its channel, so the plan is there when it is switched on again.
  return on ? middleware : { name: middleware.name, stateSchema: middleware.stateSchema };
}

function researchMiddleware(): AgentMiddleware {
  return createMiddleware({
    name: 'ResearchMiddleware',
    wrapModelCall: (request, handler) =>
      handler({ ...request, systemMessage: request.systemMessage.concat(RESEARCH_PROMPT) }),
  });
}

function systemMessage(instructions: string): SystemMessage {
  const texts = instructions.trim() === '' ? [BASE_PROMPT] : [instructions, `\n\n${BASE_PROMPT}`];
  return new SystemMessage({ content: texts.map((text) => ({ type: 'text', text })) });
}

export function assembleAgent(options: AgentOptions): AssembledAgent {
  const { model, parts, windowTokens, guards = () => [] } = options;
  const backend = createBackend(options);
  const { main, subagents: roles } = rolesOf(options);
  const tools: AssembledAgent['tools'] = { [MAIN_AGENT]: [] };

  const filesMiddleware = (role: Pick<Role, 'fileTools'>, systemPrompt?: string): AgentMiddleware =>
    // Moving a long prompt to a file would give the file a random name.
    createFilesystemMiddleware({
      backend,
      systemPrompt,
      tools: role.fileTools,
      humanMessageTokenLimitBeforeEvict: null,
      toolTokenLimitBeforeEvict: Math.min(MAX_RESULT_TOKENS, Math.ceil((windowTokens ?? Infinity) * RESULT_SHARE)),
    });
  // Ahead of the guards, so that nobody is asked to approve a call that cannot run.
  const replies = () => (options.revision === 1 ? [] : [repliesMiddleware(options.server)]);
  const windowCheck = (hasMemory: boolean) => (windowTokens ? [windowMiddleware(windowTokens, hasMemory)] : []);
  const skills = () => (parts.skills ? [skillsMiddleware(backend, options.skills)] : []);

  const subagents = roles.map((role) => {
    const { name, description } = role;
    const middleware: AgentMiddleware[] = [
      filesMiddleware(role),
      compactionMiddleware(options),
      createPatchToolCallsMiddleware(),
      ...replies(),
      ...guards(name),
      toolResultsMiddleware([]),
      ...(role.skills ? skills() : []),
      ...windowCheck(false),
      anthropicPromptCachingMiddleware({ unsupportedModelBehavior: 'ignore', minMessagesToCache: 1 }),
    ];
    tools[name] = describeTools(role, middleware);
    const spec = {
      name,
      description,
      model,
      middleware,
      systemPrompt: role.prompt,
      tools: role.tools as StructuredTool[],
    };
    return { name, description, runnable: createSubAgent(spec) };
  });

  // A middleware with a stock one's name takes its place.
  const middleware: AgentMiddleware[] = [
    filesMiddleware(main, FILES_PROMPT),
    parts.subagents
      ? createSubAgentMiddleware({
          defaultModel: model,
          subagents,
          generalPurposeAgent: false,
          systemPrompt: subagentsPrompt(parts.research),
        })
      : { name: 'subAgentMiddleware' },
    compactionMiddleware(options),
    planMiddleware(parts.plan),
    ...(parts.research ? [researchMiddleware()] : []),
    ...replies(),
    ...guards(MAIN_AGENT),
    toolResultsMiddleware(subagents.map(({ name }) => name)),
    ...skills(),
    ...windowCheck(parts.memory),
    ...(parts.memory ? [memoryMiddleware()] : []),
  ];
  tools[MAIN_AGENT] = describeTools(main, middleware);

  const agent = createDeepAgent({
    model,
    backend,
    middleware,
    subagents,
    tools: main.tools,
    systemPrompt: systemMessage(options.instructions),
    memory: parts.memory ? [MEMORY_DIR] : undefined,
    checkpointer: options.checkpointer,
    store: options.store,
  }) as unknown as ReactAgent;

  const { graph } = agent;
  const stream = graph.stream.bind(graph);
  const updateState = graph.updateState.bind(graph);
  graph.stream = (input, config) => stream(input, untraced(config));
  graph.updateState = (config, values, asNode) => updateState(untraced(config), values, asNode);

  const compiled = Object.fromEntries(subagents.map(({ name, runnable }) => [name, runnable]));
  return { agent, subagents: compiled, tools, sections: PROMPT_SECTIONS, options };
}

/**
 * Compacts the main agent's conversation between turns, keeping only its newest step. Returns
 * undefined when there is nothing older. The result's `config` names the new checkpoint, and
 * `update` is what was written to it.
 */
export async function compactNow(
  { agent: { graph }, options }: AssembledAgent,
  config: RunnableConfig,
): Promise<{ config: RunnableConfig; update: Record<string, unknown> } | undefined> {
  const snapshot = await graph.getState(config);
  const conversation: Conversation = { messages: [], ...(snapshot.values as Partial<Conversation>) };
  const update = await compact(conversation, options, {
    keptTokens: 0,
    isOnDemand: true,
    config: untraced({ signal: config.signal }),
  });
  if (!update) return undefined;
  // A turn that failed or was stopped stays resumable.
  const updated = await graph.updateState(config, update, snapshot.next.length > 0 ? FIRST_NODE : LAST_NODE);
  return { config: updated, update };
}
