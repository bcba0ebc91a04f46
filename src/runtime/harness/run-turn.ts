import { setImmediate as nextTask } from 'node:timers/promises';
import { type BaseMessage, HumanMessage } from '@langchain/core/messages';
import { createMiddleware } from 'langchain';
import type { AssembledAgent } from '../../agent/assemble.ts';
import { MAIN_AGENT } from '../../agent/state.ts';
import type { Rule, SessionConfig } from '../../core/log/config.ts';
import type { Failure, JsonObject } from '../../core/log/events.ts';
import { GraphRecorder, recordTopologies, type StreamChunk } from '../../sources/harness/graph-recorder.ts';
import { withScreenshots } from '../browser/tools.ts';
import { SqliteCheckpointer } from '../store/checkpointer.ts';
import type { Turn } from '../../core/session/turn.ts';
import { askUserTool } from './ask-user.ts';
import { Gates } from './gates.ts';
import { LimitGuard } from './limit-guard.ts';
import { loggedBrowserTools } from './logged-browser.ts';
import { type Job, Rigging } from './rigging.ts';
import { savedFiles } from './saved-files.ts';
import { copyHead, threadConfig } from './threads.ts';
import { guardToolCall } from './tool-guard.ts';
import { memoryEntries, noticeEntries, skillEntries } from './turn-start.ts';

export type RunResult =
  | { outcome: 'done'; checkpoint?: string }
  | { outcome: 'paused'; gateIds: string[] }
  | { outcome: 'failed'; failure: Failure };

/** Runs a turn from wherever it stands until it ends, fails or has stopped at gates. */
export async function runTurn(job: Job, turn: Turn): Promise<RunResult> {
  const rigging = new Rigging(job, turn.place);
  try {
    await rigging.findWindow();
    const result = await new TurnRun(job, turn, rigging).run();
    return rigging.departed ? { outcome: 'failed', failure: rigging.departed } : result;
  } catch (error) {
    return { outcome: 'failed', failure: rigging.explain(error) };
  } finally {
    rigging.dispose();
  }
}

class TurnRun {
  private readonly job: Job;
  private readonly turn: Turn;
  private readonly config: SessionConfig;
  private readonly rigging: Rigging;
  private readonly gates: Gates;
  private readonly limits: LimitGuard;
  private readonly skills: Record<string, string>;
  private readonly assembled: AssembledAgent;
  /** Set where the turn is going on rather than beginning. */
  private readonly earlierThread: string | undefined;

  constructor(job: Job, turn: Turn, rigging: Rigging) {
    const { journal, surroundings } = job;
    const { opened } = journal.state.head;
    this.job = job;
    this.turn = turn;
    this.config = journal.state.configOf(turn);
    this.rigging = rigging;
    this.gates = new Gates(journal, turn, rigging.signal);
    this.limits = new LimitGuard(journal, turn, job.prices);
    this.earlierThread = opened?.turn === turn.id ? opened.thread : undefined;
    this.skills = this.earlierThread ? journal.offeredSkills() : surroundings.prepare(turn);
    this.assembled = rigging.assemble({
      config: this.config,
      skills: this.skills,
      now: surroundings.clock(turn),
      extraTools: [
        ...(this.config.parts.questions ? [askUserTool((gate) => this.gates.pass(gate))] : []),
        ...loggedBrowserTools(job, turn, rigging),
      ],
      guards: (agent) => [this.guard(agent)],
    });
  }

  async run(): Promise<RunResult> {
    const { writer, signal } = this.rigging;
    const { graph } = this.assembled.agent;
    const { journal } = this.job;
    // Assembling the agent has held the thread for long enough.
    await nextTask();
    const threadId = this.earlierThread ?? (await this.openThread());
    const config = threadConfig(threadId);
    recordTopologies(writer, this.assembled, journal.state.topologies);

    const prompt = new HumanMessage({ id: this.turn.id, content: this.turn.started.text });
    const saver = new SqliteCheckpointer(journal.store, journal.sessionId);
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
    const recorder = new GraphRecorder(writer, this.turn);
    for await (const chunk of stream) recorder.record(chunk as StreamChunk);
    signal.throwIfAborted();
    await this.limits.review();

    if (this.gates.reached.size > 0) return { outcome: 'paused', gateIds: [...this.gates.reached] };
    const [last] = journal.store.checkpoints(journal.sessionId).list({ threadId, namespace: '', limit: 1 });
    return { outcome: 'done', checkpoint: last?.id };
  }

  private async openThread(): Promise<string> {
    const { journal, surroundings, connection } = this.job;
    const opened = await copyHead(journal, this.assembled.agent.graph, surroundings.clock(this.turn)());
    const files = { ...this.skills, ...Object.fromEntries(await savedFiles(journal, opened.thread)) };
    this.rigging.signal.throwIfAborted();
    journal.write(() =>
      [
        ...skillEntries(journal, this.skills),
        ...(this.config.parts.memory ? memoryEntries(journal, surroundings.memoryScope) : []),
        ...noticeEntries(journal, this.config, connection, files),
        { kind: 'thread.opened' as const, ...opened },
      ].map((entry) => ({ ...entry, ...this.turn.place })),
    );
    return opened.thread;
  }

  private guard(agent: string) {
    const options = {
      turn: this.turn,
      gates: this.gates,
      writer: this.rigging.writer,
      signal: this.rigging.signal,
      ruleFor: this.ruleFor.bind(this),
      schemaOf: (tool: string) =>
        this.assembled.tools[agent]?.find(({ name }) => name === tool)?.schema as JsonObject | undefined,
      isSubagent: (name: string) => agent === MAIN_AGENT && Object.hasOwn(this.assembled.subagents, name),
      beforeStart: (toolCallId: string) => this.job.surroundings.beforeTool?.(this.turn, toolCallId),
    };
    return createMiddleware({
      name: 'PolicyMiddleware',
      wrapToolCall: (request, handler) => guardToolCall(options, request, handler),
      wrapModelCall: async (request, handler) => {
        await this.limits.admit(this.gates);
        const { blobs } = this.job.journal.store;
        return handler({ ...request, messages: withScreenshots(request.messages, (hash) => blobs.get(hash)) });
      },
    });
  }

  /** A risky call asks, unless the policy names its tool. */
  private ruleFor(tool: string, toolCallId: string, isRisky: boolean): Rule {
    const { policy } = this.job.journal.state.config;
    const general = policy['*'] ?? 'allow';
    const named = Object.hasOwn(policy, tool) ? policy[tool] : undefined;
    const rule = named ?? (isRisky && general === 'allow' ? 'ask' : general);
    return this.job.surroundings.ruleFor?.(this.turn, toolCallId) ?? rule;
  }
}
