import { DECIDED } from '../../../core/session/authorization.ts';
import { formatCalls } from '../../../core/text/calls.ts';
import { formatCost, formatDuration, formatShare, formatTokens, plural } from '../../../core/text/format.ts';
import { whoDid } from '../../../core/text/who.ts';
import type { AnswerEntry, Entry, ToolEntry, TranscriptPage, TranscriptTurn } from '../../../core/views/chat/views.ts';

const SHOWN_FILES = 6;

export type Tone = 'prompt' | 'quiet' | 'warning' | 'plain';

/** Takes untrusted text: whoever writes it to a terminal cleans it first. */
export interface Output {
  /** More of the agent's answer. */
  answer(text: string): void;
  line(text: string, tone: Tone): void;
}

/** A terminal cannot change what it has printed, so each change to the transcript becomes text that follows. */
export class TranscriptPrinter {
  private readonly output: Output;
  private readonly showsPrompts: boolean;
  /** By key: how much of an answer, or which state of anything else. */
  private readonly printed = new Map<string, number | string>();
  private readonly depths = new Map<string, number>();
  private branch?: string;

  constructor(output: Output, { showsPrompts }: { showsPrompts: boolean }) {
    this.output = output;
    this.showsPrompts = showsPrompts;
  }

  print(page: TranscriptPage): void {
    if (this.branch !== undefined && this.branch !== page.branch) {
      this.output.line(`Now on branch ${page.branch}.`, 'warning');
      this.printed.clear();
    }
    this.branch = page.branch;
    for (const turn of page.turns) {
      for (const entry of turn.entries) this.printEntry(entry);
      if (this.isNew(`turn ${turn.id}`, turn.state) && turn.state !== 'running') this.printEnd(turn);
    }
  }

  private isNew(key: string, state: string): boolean {
    const isNew = this.printed.get(key) !== state;
    this.printed.set(key, state);
    return isNew;
  }

  private printEntry(entry: Entry): void {
    const { output } = this;
    if (entry.kind === 'answer') return this.printAnswer(entry);
    if (entry.kind === 'tool') return this.printTool(entry);
    if (!this.isNew(entry.key, 'shown')) return;
    switch (entry.kind) {
      case 'prompt':
        if (this.showsPrompts && !entry.parent) output.line(`${entry.by ?? 'user'}: ${entry.text}`, 'prompt');
        return;
      case 'compaction':
        return output.line(`Compacted ${plural(entry.replacedMessages, 'message')} into a summary.`, 'quiet');
      case 'state':
        return output.line(`State: ${JSON.stringify(entry.values)}`, 'quiet');
      case 'note':
        return output.line(entry.message, entry.level === 'warning' ? 'warning' : 'quiet');
    }
  }

  /** Subagents speak at once and only to their parent, so their tools are shown and their words are not. */
  private printAnswer({ key, text, parent, streaming, problem }: AnswerEntry): void {
    const shown = this.printed.get(key) ?? 0;
    if (parent || typeof shown === 'string') return;
    const ending = streaming || text === '' || text.endsWith('\n') ? '' : '\n';
    if (text.length > shown || ending) this.output.answer(text.slice(shown) + ending);
    if (problem) this.output.line(problem, 'warning');
    this.printed.set(key, streaming ? text.length : 'whole');
  }

  private printTool(tool: ToolEntry): void {
    const depth = tool.parent ? (this.depths.get(tool.parent) ?? 0) + 1 : 0;
    this.depths.set(tool.key, depth);
    const isLong = tool.state === 'running' && tool.subagent !== undefined;
    const isSettled = !['pending', 'waiting', 'running'].includes(tool.state);
    if (!(isLong || isSettled) || !this.isNew(tool.key, tool.state)) return;

    const decided =
      tool.decided &&
      whoDid(tool.isDeclined ? 'declined' : DECIDED[tool.decided.decision.type], tool.decided.by, 'terminal');
    const state = tool.state === 'ok' || (tool.state === 'rejected' && decided) ? undefined : tool.state;
    const facts = [state, decided, tool.durationMs !== undefined && formatDuration(tool.durationMs)].filter(Boolean);
    const mark = isLong ? '…' : tool.state === 'ok' ? '✓' : '✗';
    const text = `${'  '.repeat(depth + 1)}${mark} ${tool.name} ${tool.summary.slice(0, 70)}`.trimEnd();
    this.output.line(facts.length > 0 ? `${text} (${facts.join(', ')})` : text, 'quiet');
  }

  private printEnd({ state, failure, totals, durationMs, files }: TranscriptTurn): void {
    const { output } = this;
    if (failure) output.line([failure.message, failure.detail].filter(Boolean).join('\n'), 'warning');
    if (state === 'cancelled') output.line('Stopped.', 'warning');
    if (state === 'cut') output.line('The turn was cut off when its daemon stopped.', 'warning');
    const paths = files.flatMap(({ path, isDeleted }) => (isDeleted ? [] : [path]));
    const more = paths.length > SHOWN_FILES ? `, and ${paths.length - SHOWN_FILES} more` : '';
    if (paths.length > 0) output.line(`Wrote ${paths.slice(0, SHOWN_FILES).join(', ')}${more}`, 'quiet');
    if (totals.calls === 0) return;
    const unspent = totals.usd && totals.spentUsd === 0 ? ' recorded, nothing spent' : '';
    const cached = totals.cacheShare === null ? '' : ` (${formatShare(totals.cacheShare)} cached)`;
    const figures = [
      formatCalls(totals),
      totals.input > 0 ? `${formatTokens(totals.input)} in${cached}` : 'no usage reported',
      totals.input > 0 && `${formatTokens(totals.output)} out`,
      totals.usd === null ? 'cost unknown' : formatCost(totals) + unspent,
      durationMs !== undefined && formatDuration(durationMs),
    ];
    output.line(figures.filter(Boolean).join(' · '), 'quiet');
  }
}
