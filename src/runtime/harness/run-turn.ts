import { setImmediate as nextTask } from 'node:timers/promises';
import { type BaseMessage, HumanMessage } from '@langchain/core/messages';
import { createMiddleware } from 'langchain';
import { hashOf } from '#bytes';
import { type AssembledAgent, compactNow } from '../../agent/assemble.ts';
import { checkSkill, isSkillFile } from '../../agent/check-skill.ts';
import { SUMMARY_WORDING } from '../../agent/prompts.ts';
import { MAIN_AGENT } from '../../agent/state.ts';
import type { Connection, Rule, SessionConfig } from '../../core/log/config.ts';
import { type JsonObject, MAIN_LANE, type Topology } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { Turn } from '../../core/session/turn.ts';
import { compactedEvent } from '../../sources/harness/compaction.ts';
import { GraphRecorder, type StreamChunk, updateEvent } from '../../sources/harness/graph-recorder.ts';
import { withScreenshots } from '../browser/tools.ts';
import { SqliteCheckpointer } from '../store/checkpointer.ts';
import { Memory } from '../store/memory.ts';
import type { Entry, SessionLog } from '../turns/session-log.ts';
import { memoryEntries, topologyEntries } from '../turns/turn-entries.ts';
import type { RunResult } from '../turns/turn-loop.ts';
import { AgentRun, type Job } from './agent-run.ts';
import { askUserTool, Gates } from './gates.ts';
import { LimitGuard } from './limit-guard.ts';
import { loggedBrowserTools } from './logged-browser.ts';
import { savedFiles } from './saved-files.ts';
import { copyHead, threadConfig } from './threads.ts';
import { guardToolCall } from './tool-guard.ts';

/** Runs a turn from wherever it stands until it ends, fails or has stopped at gates. */
export async function runTurn(job: Job, turn: Turn): Promise<RunResult> {
  const agentRun = new AgentRun(job, turn.place);
  try {
    await agentRun.findWindow();
    const result = await new TurnRun(job, turn, agentRun).run();
    return agentRun.departure ? { outcome: 'failed', failure: agentRun.departure } : result;
  } catch (error) {
    return { outcome: 'failed', failure: agentRun.explain(error) };
  } finally {
    agentRun.dispose();
  }
}

class TurnRun {
  private readonly job: Job;
  private readonly turn: Turn;
  private readonly config: SessionConfig;
  private readonly agentRun: AgentRun;
  private readonly gates: Gates;
  private readonly limits: LimitGuard;
  private readonly skills: Record<string, string>;
  private readonly assembled: AssembledAgent;
  /** Set where the turn is going on rather than beginning. */
  private readonly earlierThread: string | undefined;

  constructor(job: Job, turn: Turn, agentRun: AgentRun) {
    const { log, inputs } = job;
    const { opened } = log.state.head;
    this.job = job;
    this.turn = turn;
    this.config = log.state.configOf(turn);
    this.agentRun = agentRun;
    this.gates = new Gates(log, turn, agentRun.signal);
    this.limits = new LimitGuard(log, turn, job.prices);
    this.earlierThread = opened?.turn === turn.id ? opened.thread : undefined;
    this.skills = this.earlierThread ? log.offeredSkills() : inputs.prepare(turn);
    this.assembled = agentRun.assemble({
      config: this.config,
      skills: this.skills,
      now: inputs.clock(turn),
      extraTools: [
        ...(this.config.parts.questions ? [askUserTool((gate) => this.gates.pass(gate))] : []),
        ...loggedBrowserTools(job, turn, agentRun),
      ],
      guards: (agent) => [this.guard(agent)],
    });
  }

  async run(): Promise<RunResult> {
    const { writer, signal } = this.agentRun;
    const { graph } = this.assembled.agent;
    const { log } = this.job;
    // Assembling the agent has held the thread for long enough.
    await nextTask();
    const threadId = this.earlierThread ?? (await this.openThread());
    const config = threadConfig(threadId);
    writer.note("The graph's topology", () => topologyEntries(log.state, topologiesOf(this.assembled)));

    const prompt = new HumanMessage({ id: this.turn.id, content: this.turn.started.text });
    const saver = new SqliteCheckpointer(log.store, log.sessionId);
    const saved = this.earlierThread === undefined ? undefined : await saver.getTuple(config);
    const messages = (saved?.checkpoint.channel_values.messages ?? []) as BaseMessage[];
    const hasPrompt = messages.some(({ id }) => id === prompt.id);
    const stream = await graph.stream(hasPrompt ? null : { messages: [prompt] }, {
      // As an option, durability would not reach subagents, whose tools could then start before their step is saved.
      configurable: { ...config.configurable, __pregel_durability: 'sync' },
      streamMode: ['tasks', 'updates'],
      subgraphs: true,
      signal,
    });
    const recorder = new GraphRecorder(writer, this.turn, SUMMARY_WORDING);
    for await (const chunk of stream) recorder.record(chunk as StreamChunk);
    signal.throwIfAborted();
    await this.limits.review();

    if (this.gates.reached.size > 0) return { outcome: 'paused', gateIds: [...this.gates.reached] };
    const [last] = log.store.checkpoints(log.sessionId).list({ threadId, namespace: '', limit: 1 });
    return { outcome: 'done', checkpoint: last?.id };
  }

  private async openThread(): Promise<string> {
    const { log, inputs, connection } = this.job;
    const opened = await copyHead(log, this.assembled.agent.graph, inputs.clock(this.turn)());
    const files = { ...this.skills, ...Object.fromEntries(await savedFiles(log, opened.thread)) };
    const memory = () =>
      new Map(new Memory(log.store, inputs.memoryScope).files().map((file) => [file.path, file.content]));
    this.agentRun.signal.throwIfAborted();
    log.write(() =>
      [
        ...skillEntries(log, this.skills),
        ...(this.config.parts.memory ? memoryEntries(log, memory(), { found: true }) : []),
        ...noticeEntries(log, this.config, connection, files),
        { kind: 'thread.opened' as const, ...opened },
      ].map((entry) => ({ ...entry, ...this.turn.place })),
    );
    return opened.thread;
  }

  private guard(agent: string) {
    const options = {
      turn: this.turn,
      gates: this.gates,
      writer: this.agentRun.writer,
      signal: this.agentRun.signal,
      ruleFor: this.ruleFor.bind(this),
      schemaOf: (tool: string) =>
        this.assembled.tools[agent]?.find(({ name }) => name === tool)?.schema as JsonObject | undefined,
      isSubagent: (name: string) => agent === MAIN_AGENT && Object.hasOwn(this.assembled.subagents, name),
      beforeStart: (toolCallId: string) => this.job.inputs.beforeTool?.(this.turn, toolCallId),
    };
    return createMiddleware({
      name: 'PolicyMiddleware',
      wrapToolCall: (request, handler) => guardToolCall(options, request, handler),
      wrapModelCall: async (request, handler) => {
        await this.limits.admit(this.gates);
        const { blobs } = this.job.log.store;
        return handler({ ...request, messages: withScreenshots(request.messages, (hash) => blobs.get(hash)) });
      },
    });
  }

  /** A risky call asks, unless the policy names its tool. */
  private ruleFor(tool: string, toolCallId: string, isRisky: boolean): Rule {
    const { policy } = this.job.log.state.config;
    const general = policy['*'] ?? 'allow';
    const named = Object.hasOwn(policy, tool) ? policy[tool] : undefined;
    const rule = named ?? (isRisky && general === 'allow' ? 'ask' : general);
    return this.job.inputs.ruleFor?.(this.turn, toolCallId) ?? rule;
  }
}

/** The compiled graph of the main agent and of each subagent. */
function topologiesOf({ agent, subagents, tools, sections }: AssembledAgent): Map<string, Topology> {
  const topologies = new Map<string, Topology>();
  for (const [name, { graph }] of Object.entries({ [MAIN_AGENT]: agent, ...subagents })) {
    const { nodes, edges } = graph.getGraph();
    topologies.set(name, {
      nodes: Object.keys(nodes),
      edges: edges.map(({ source, target, conditional = false }) => ({ from: source, to: target, conditional })),
      tools: (tools[name] ?? []).map((tool) => ({ name: tool.name, description: tool.description })),
      ...(name === MAIN_AGENT && { sections }),
    });
  }
  return topologies;
}

/** Compacts a copy of the branch's state. The entries that it returns make that copy the branch's own. */
export async function runCompaction(job: Job, by: string): Promise<() => Entry[]> {
  const { log, inputs, connection } = job;
  const { branches, config, lastTurn } = log.state;
  const agentRun = new AgentRun(job, { branch: branches.current });
  const now = inputs.clock(lastTurn);
  try {
    await agentRun.findWindow();
    const assembled = agentRun.assemble({ config, skills: {}, now });
    const opened = await copyHead(log, assembled.agent.graph, now());
    const compaction = await compactNow(assembled, { ...threadConfig(opened.thread), signal: agentRun.signal }).catch(
      (error: unknown) => {
        throw new UserError('unavailable', `Nothing was compacted. ${agentRun.explain(error).message}`);
      },
    );
    if (!compaction) throw new UserError('invalid', 'There is nothing to compact yet.');
    const checkpoint = compaction.config.configurable?.checkpoint_id as string | undefined;
    return () => {
      const compacted = compactedEvent(agentRun.writer, compaction, SUMMARY_WORDING);
      return [
        { kind: 'thread.opened', ...opened },
        { ...updateEvent(agentRun.writer, 'compact', compaction.update), lane: MAIN_LANE },
        ...(compacted ? [{ ...compacted, lane: MAIN_LANE, checkpoint, connection, by }] : []),
      ];
    };
  } finally {
    agentRun.dispose();
  }
}

/** The skills on offer, where they have changed: panels and replays have no other way to learn of them. */
function skillEntries(log: SessionLog, skills: Record<string, string>): Entry[] {
  const logged = new Map(log.state.skills.map(({ path, content }) => [path, content.hash]));
  const offered = Object.entries(skills);
  const isSame = offered.length === logged.size && offered.every(([path, text]) => logged.get(path) === hashOf(text));
  if (isSame) return [];
  return [{ kind: 'skills.offered', files: offered.map(([path, text]) => ({ path, content: log.putText(text) })) }];
}

/** `files` are all that the agent can see. Each notice is given once in a session. */
function noticeEntries(
  log: SessionLog,
  { parts }: SessionConfig,
  connection: Connection,
  files: Record<string, string>,
): Entry[] {
  const notices: (Entry & { kind: 'notice' })[] = [];
  if (parts.images && !connection.offers.includes('images')) {
    const message = `generate_image is off, because the connection ${connection.name} does not offer images.`;
    notices.push({ kind: 'notice', level: 'info', message });
  }
  for (const [path, text] of parts.skills ? Object.entries(files) : []) {
    const check = isSkillFile(path) ? checkSkill(path, text) : undefined;
    if (check?.ok !== false) continue;
    notices.push({ kind: 'notice', level: 'warning', message: `The skill ${path} is not offered. ${check.cause}` });
  }
  return notices.filter(({ message }) => !log.state.notices.has(message));
}
