/** The terminal client: it follows one session, and turns each line into a prompt, a decision or a command. */
import { join } from 'node:path';
import PQueue from 'p-queue';
import { messageOf, UserError } from '../../../core/log/user-error.ts';
import type { Client } from '../../../core/protocol/client.ts';
import { compact } from '../../../core/protocol/compaction.ts';
import { commandNameOf, reachable, readLine } from '../../../core/protocol/typed-line.ts';
import { formatShare, formatTokens, plural } from '../../../core/text/format.ts';
import { whoDid } from '../../../core/text/who.ts';
import type { Controls } from '../../../core/views/chat/views.ts';
import type { SessionStatus, WaitingGate } from '../../../core/views/status/queries.ts';
import { countTurns, followSession } from './follow-session.ts';
import { describeGate, gateHint, readDecision } from './gates.ts';
import { withLineBreaks } from './paste.ts';
import { Screen } from './screen.ts';
import { type ChatContext, slashCommands } from './slash-commands.ts';
import { TranscriptPrinter } from './transcript-printer.ts';

const EARLIER_TURNS = 10;
const COMPACTING = 'compacting, Ctrl-C stops';

export class ChatClient {
  private readonly client: Client;
  private readonly sessionId: string;
  private readonly home: string;
  private readonly leaving = new AbortController();
  private readonly announced = new Set<string>();
  private status?: SessionStatus;
  private controls?: Controls;
  /** The compaction that was asked for here. The log shows one only while its request is open. */
  private compaction?: Promise<void>;
  /** The latest turn has made no call yet. A daemon's first has to load LangChain, which takes some seconds. */
  private isStarting = false;
  /** The gate that a reply decides. It does not change under a reply that is being typed. */
  private asking?: WaitingGate;
  /** Lines are handled one at a time, in order, once the session has been shown. */
  private readonly lines = new PQueue({ concurrency: 1, autoStart: false });
  /** Where the log stood once the last line of piped input had been handled. */
  private lastInputSeq = Infinity;

  constructor(client: Client, sessionId: string, home: string) {
    this.client = client;
    this.sessionId = sessionId;
    this.home = home;
  }

  quit(): void {
    this.leaving.abort();
  }

  async run(): Promise<void> {
    const { client, sessionId } = this;
    const from = Math.max(0, (await countTurns(client, sessionId)) - EARLIER_TURNS);
    const plugins = reachable(await client.query('commands.list', {}), slashCommands);
    const names = [...Object.keys(slashCommands), ...plugins.map(({ name }) => name)];
    const complete = (line: string) => names.map((name) => `/${name} `).filter((name) => line && name.startsWith(line));
    const screen = new Screen({ historyFile: join(this.home, 'chat-history'), complete });
    const printer = new TranscriptPrinter(screen, { showsPrompts: true });
    this.listen(screen);
    screen.line(
      `Session ${sessionId}${from > 0 ? `, after ${plural(from, 'earlier turn')}` : ''}. Try /help.`,
      'quiet',
    );
    try {
      for await (const { page, status } of followSession(client, sessionId, from, this.leaving.signal)) {
        if (!this.status && status.scripted) screen.line('The model in this session is scripted.', 'warning');
        printer.print(page);
        if (page.turns.length > 0) this.isStarting = page.turns.at(-1)?.totals.calls === 0;
        await this.show(screen, status);
        this.lines.start();
        this.leaveIfFinished();
      }
      if (this.compaction) await Promise.all([this.compaction, client.act('turn.cancel', { sessionId })]);
    } finally {
      screen.dispose();
    }
  }

  private get isCompacting(): boolean {
    return this.compaction !== undefined || this.controls?.isCompacting === true;
  }

  private listen(screen: Screen): void {
    const warn = (error: unknown) => screen.line(messageOf(error), 'warning');
    const inTurn = (work: () => Promise<unknown>) => void this.lines.add(work).catch(warn);
    screen.input.on('line', (line) => {
      const { asking } = this;
      inTurn(() => this.handle(screen, withLineBreaks(line).trim(), process.stdin.isTTY ? asking : this.asking));
    });
    screen.input.on('SIGINT', () => {
      const { client, sessionId } = this;
      if (screen.input.line !== '') return screen.clearInput();
      if (this.status?.state === 'idle' && !this.isCompacting) return this.quit();
      client.act('turn.cancel', { sessionId }).catch(warn);
    });
    screen.input.on('close', () => {
      if (process.stdin.isTTY || this.leaving.signal.aborted) return this.quit();
      // Piped input ends long before its last answer does.
      inTurn(() => this.finishPiped());
    });
  }

  private async finishPiped(): Promise<void> {
    this.lastInputSeq = (await this.client.query('session.status', { sessionId: this.sessionId })).seq;
    this.leaveIfFinished();
  }

  private leaveIfFinished(): void {
    if (this.status && this.status.seq >= this.lastInputSeq && this.status.state !== 'running') this.quit();
  }

  private async handle(screen: Screen, line: string, asking: WaitingGate | undefined): Promise<void> {
    const { client, sessionId } = this;
    if (line === '') return;
    const looksLikeCommand = commandNameOf(line) !== undefined;
    const typed = readLine(line, slashCommands, looksLikeCommand ? await client.query('commands.list', {}) : []);
    if (typed.kind === 'unknown' || typed.kind === 'misused') throw new UserError('invalid', typed.message);
    if (typed.kind === 'command') {
      const text = await typed.command.run(this.context(screen, asking), typed.argument);
      if (text) screen.line(text, 'plain');
      return;
    }
    const decision = asking && !looksLikeCommand ? readDecision(asking.gate, line) : undefined;
    if (asking && decision) await client.act('gate.decide', { sessionId, gateId: asking.gateId, decision });
    else await client.act('turn.send', { sessionId, text: line });
  }

  private context(screen: Screen, asking: WaitingGate | undefined): ChatContext {
    const { client, sessionId } = this;
    return {
      client,
      sessionId,
      compact: () => this.compact(screen),
      async decline(reason) {
        if (asking?.gate.type !== 'question') throw new UserError('invalid', 'No question is waiting.');
        const decision = { type: 'reject', reason: reason || undefined } as const;
        await client.act('gate.decide', { sessionId, gateId: asking.gateId, decision });
      },
      quit: () => this.quit(),
    };
  }

  private async compact(screen: Screen): Promise<void> {
    if (this.compaction) throw new UserError('busy', 'It is being compacted already.');
    if (this.status?.state === 'idle') screen.setStatus(COMPACTING, 'quiet');
    const compaction = compact(this.client, this.sessionId)
      .catch(messageOf)
      .then(async (said) => {
        this.compaction = undefined;
        if (said) screen.line(said, 'warning');
        if (this.status && !this.leaving.signal.aborted) await this.show(screen, this.status);
      })
      .catch((error: unknown) => screen.line(messageOf(error), 'warning'));
    this.compaction = compaction;
    // A person goes on typing meanwhile, above all `/cancel`. A script means its next line for afterwards.
    if (!process.stdin.isTTY) await compaction;
  }

  private doing({ state }: SessionStatus): string {
    if (state === 'running') return `${this.isStarting ? 'starting the harness' : 'working'}, Ctrl-C stops`;
    if (this.isCompacting) return COMPACTING;
    if (this.controls?.leanRetry)
      return '/lean sends it again with the lean harness · /retry once the window is larger';
    return this.controls?.canResume ? '/retry goes on' : 'ready';
  }

  private async show(screen: Screen, status: SessionStatus): Promise<void> {
    const [gate] = status.gates;
    const announce = (id: string, text: string) => {
      if (!this.announced.has(id)) screen.line(text, 'warning');
      this.announced.add(id);
    };
    this.status = status;
    for (const { promptId, by, text } of status.queue) announce(promptId, `${whoDid('Queued', by)}: ${text}`);
    if (!screen.input.line || !this.asking) this.asking = gate;
    if (gate) {
      announce(gate.gateId, describeGate(gate));
      const more = status.gates.length > 1 ? ` · ${status.gates.length - 1} more waiting` : '';
      return screen.setStatus(gateHint(gate.gate) + more, 'warning');
    }

    const gauge = await this.client.query('context.gauge', { sessionId: this.sessionId });
    this.controls = await this.client.query('transcript.controls', { sessionId: this.sessionId });
    const parts = [
      this.doing(status),
      gauge &&
        `${gauge.estimated ? '≈' : ''}${formatTokens(gauge.tokens)} / ${gauge.window ? formatTokens(gauge.window) : '?'}`,
      gauge && !gauge.estimated && `${formatShare(gauge.cached / gauge.tokens)} cached`,
      status.queue.length > 0 && `${status.queue.length} queued`,
    ];
    screen.setStatus(parts.filter(Boolean).join(' · '), 'quiet');
  }
}
