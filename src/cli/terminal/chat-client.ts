/** The terminal client: it follows one session, and turns each line into a prompt, a decision or a command. */
import { messageOf } from '../../log/user-error.ts';
import type { Client } from '../../protocol/client.ts';
import { formatShare, formatTokens, plural } from '../../protocol/format.ts';
import type { SessionStatus, WaitingGate } from '../../xray/status/queries.ts';
import { countTurns, followSession } from './follow-session.ts';
import { describeGate, gateHint, readDecision } from './gates.ts';
import { readHistory, writeHistory } from './history.ts';
import { withLineBreaks } from './paste.ts';
import { Screen } from './screen.ts';
import { type ChatContext, slashCommands } from './slash-commands.ts';
import { TranscriptPrinter } from './transcript-printer.ts';

const EARLIER_TURNS = 10;

export class ChatClient implements ChatContext {
  readonly client: Client;
  readonly sessionId: string;
  private readonly home: string;
  private readonly leaving = new AbortController();
  private readonly announced = new Set<string>();
  private status?: SessionStatus;
  /** The latest turn has made no call yet. A daemon's first has to load LangChain, which takes some seconds. */
  private isStarting = false;
  /** The gate that a reply decides. It does not change under a reply that is being typed. */
  private asking?: WaitingGate;
  /** Lines are handled one at a time, in order. */
  private handling = Promise.resolve();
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
    const names = [...Object.keys(slashCommands), ...(await client.query('commands.list', {})).map(({ name }) => name)];
    const complete = (line: string) => names.map((name) => `/${name} `).filter((name) => line && name.startsWith(line));
    const screen = new Screen({ history: readHistory(this.home), complete });
    const printer = new TranscriptPrinter(screen, { showsPrompts: true });
    const shown = Promise.withResolvers<void>();
    this.handling = shown.promise;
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
        shown.resolve();
        this.leaveIfFinished();
      }
    } finally {
      screen.dispose();
    }
  }

  private listen(screen: Screen): void {
    const inTurn = (work: () => Promise<unknown>) => {
      this.handling = this.handling.then(work).then(
        () => undefined,
        (error: unknown) => screen.line(messageOf(error), 'warning'),
      );
    };
    screen.input.on('history', (lines) => writeHistory(this.home, lines));
    screen.input.on('line', (line) => {
      const { asking } = this;
      inTurn(() => this.handle(screen, withLineBreaks(line).trim(), process.stdin.isTTY ? asking : this.asking));
    });
    screen.input.on('SIGINT', () => {
      const { client, sessionId } = this;
      if (screen.input.line !== '') return screen.clearInput();
      if (this.status?.state === 'idle') return this.quit();
      client.act('turn.cancel', { sessionId }).catch((error: unknown) => screen.line(messageOf(error), 'warning'));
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
    const [, name = '', argument = ''] = /^\/(\S+)\s*(.*)$/s.exec(line) ?? [];
    const command = Object.hasOwn(slashCommands, name) ? slashCommands[name] : undefined;
    if (command) {
      const text = await command.run(this, argument);
      if (text) screen.line(text, 'plain');
      return;
    }
    const decision = asking && !name ? readDecision(asking.gate, line) : undefined;
    if (asking && decision) await client.act('gate.decide', { sessionId, gateId: asking.gateId, decision });
    else await client.act('turn.send', { sessionId, text: line });
  }

  private async show(screen: Screen, status: SessionStatus): Promise<void> {
    const [gate] = status.gates;
    const announce = (id: string, text: string) => {
      if (!this.announced.has(id)) screen.line(text, 'warning');
      this.announced.add(id);
    };
    this.status = status;
    for (const { promptId, by, text } of status.queue) announce(promptId, `Queued by ${by}: ${text}`);
    if (!screen.input.line || !this.asking) this.asking = gate;
    if (gate) {
      announce(gate.gateId, describeGate(gate));
      const more = status.gates.length > 1 ? ` · ${status.gates.length - 1} more waiting` : '';
      return screen.setStatus(gateHint(gate.gate) + more, 'warning');
    }

    const gauge = await this.client.query('context.gauge', { sessionId: this.sessionId });
    const { outcome } = status.turn ?? {};
    const parts = [
      status.state === 'running'
        ? `${this.isStarting ? 'starting the harness' : 'working'}, Ctrl-C stops`
        : outcome && outcome !== 'done'
          ? '/retry goes on'
          : 'ready',
      gauge &&
        `${gauge.estimated ? '≈' : ''}${formatTokens(gauge.tokens)} / ${gauge.window ? formatTokens(gauge.window) : '?'}`,
      gauge && !gauge.estimated && `${formatShare(gauge.cached / gauge.tokens)} cached`,
      status.queue.length > 0 && `${status.queue.length} queued`,
    ];
    screen.setStatus(parts.filter(Boolean).join(' · '), 'quiet');
  }
}
