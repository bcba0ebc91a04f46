/**
 * The transcript scrolls above a prompt that stays at the bottom. Readline owns the prompt, so the unfinished line of
 * an answer and the status line are drawn as the prompt's first lines, and everything else is printed above them.
 */
import { clearScreenDown, createInterface, cursorTo, type Interface, moveCursor } from 'node:readline';
import { styleText } from 'node:util';
import { terminalLine, terminalText } from '../terminal-text.ts';
import type { Output, Tone } from './transcript-printer.ts';

const PROMPT = '› ';
const STYLES = { prompt: 'bold', quiet: 'dim', warning: 'yellow', plain: 'reset' } as const;

export interface ScreenOptions {
  history: string[];
  complete(line: string): string[];
}

export class Screen implements Output {
  readonly input: Interface;
  private readonly isTerminal = process.stdin.isTTY && process.stdout.isTTY;
  private unfinished = '';
  private status = '';
  private isClosed = false;

  constructor(options: ScreenOptions) {
    this.input = createInterface({
      input: process.stdin,
      output: this.isTerminal ? process.stdout : undefined,
      terminal: this.isTerminal,
      history: options.history,
      historySize: 500,
      removeHistoryDuplicates: true,
      completer: (line: string) => [options.complete(line), line],
      prompt: PROMPT,
    });
    this.input.on('line', (line) => this.eraseEntered(line));
    this.input.on('close', () => (this.isClosed = true));
  }

  answer(text: string): void {
    const whole = this.unfinished + terminalText(text);
    let cut = whole.lastIndexOf('\n') + 1;
    let finished = whole.slice(0, cut);
    // A paragraph is let go a row at a time, so that the prompt never grows taller than the window.
    while (this.isTerminal && whole.length - cut >= this.columns) {
      const row = whole.slice(cut, cut + this.columns - 1).replace(/[\ud800-\udbff]$/, '');
      const length = row.lastIndexOf(' ') + 1 || row.length;
      finished += `${row.slice(0, length)}\n`;
      cut += length;
    }
    this.unfinished = whole.slice(cut);
    this.draw(finished);
  }

  line(text: string, tone: Tone): void {
    const before = this.unfinished && `${this.unfinished}\n`;
    this.unfinished = '';
    this.draw(`${before}${tone === 'prompt' ? '\n' : ''}${styled(terminalText(text), tone)}\n`);
  }

  setStatus(text: string, tone: Tone): void {
    this.status = styled(terminalLine(text).slice(0, this.columns - 1), tone);
    this.draw('');
  }

  clearInput(): void {
    this.input.write(null, { ctrl: true, name: 'e' });
    this.input.write(null, { ctrl: true, name: 'u' });
  }

  dispose(): void {
    this.input.close();
    process.stdout.write(this.isTerminal ? '\n' : this.unfinished && `${this.unfinished}\n`);
  }

  private get columns(): number {
    return Math.max(20, process.stdout.columns || 80);
  }

  private draw(above: string): void {
    const { stdout } = process;
    if (!this.isTerminal || this.isClosed) return void stdout.write(above);
    const { rows } = this.input.getCursorPos();
    this.eraseUp(rows);
    // Readline will climb the rows that it last drew before it draws again, so they are left blank for it.
    stdout.write(above + '\n'.repeat(rows));
    this.input.setPrompt([this.unfinished, this.status, PROMPT].filter(Boolean).join('\n'));
    this.input.prompt(true);
  }

  /** The transcript prints each prompt itself, once it has been taken. */
  private eraseEntered(line: string): void {
    if (!this.isTerminal || this.isClosed) return;
    this.eraseUp(this.input.getCursorPos().rows + Math.ceil((PROMPT.length + line.length) / this.columns));
    this.input.prompt(true);
  }

  private eraseUp(rows: number): void {
    moveCursor(process.stdout, 0, -rows);
    cursorTo(process.stdout, 0);
    clearScreenDown(process.stdout);
  }
}

function styled(text: string, tone: Tone): string {
  return tone === 'plain' ? text : styleText(STYLES[tone], text);
}
