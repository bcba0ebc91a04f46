/**
 * The transcript scrolls above a prompt that stays at the bottom. Readline owns the prompt, so the unfinished line of
 * an answer and the status line are drawn as the prompt's first lines, and everything else is printed above them.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { clearScreenDown, createInterface, cursorTo, type Interface, moveCursor } from 'node:readline';
import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { terminalLine, terminalText } from '../terminal-text.ts';
import { withWholePastes } from './paste.ts';
import type { Output, Tone } from './transcript-printer.ts';
import { wrap } from './wrap.ts';

const PROMPT = '› ';
const STYLES = { prompt: 'bold', quiet: 'dim', warning: 'yellow', plain: 'reset' } as const;

export interface ScreenOptions {
  /** Holds the lines entered before, newest first, as readline keeps them. */
  historyFile: string;
  complete(line: string): string[];
}

export class Screen implements Output {
  readonly input: Interface;
  private readonly isTerminal = process.stdin.isTTY && process.stdout.isTTY;
  private unfinished = '';
  private status = '';
  private isClosed = false;
  /** How many rows of the prompt lie above the cursor. */
  private drawnRows = 0;

  constructor(options: ScreenOptions) {
    this.input = createInterface({
      input: this.isTerminal ? withWholePastes(process.stdin, process.stdout) : process.stdin,
      output: this.isTerminal ? process.stdout : undefined,
      terminal: this.isTerminal,
      history: readHistory(options.historyFile),
      historySize: 500,
      removeHistoryDuplicates: true,
      completer: (line: string) => [options.complete(line), line],
      prompt: PROMPT,
    });
    this.input.on('line', (line) => this.eraseEntered(line));
    this.input.on('history', (lines) => writeHistory(options.historyFile, lines));
    this.input.on('close', () => {
      this.isClosed = true;
      process.stdout.off('resize', this.resized);
    });
    if (!this.isTerminal) return;
    process.stdout.prependListener('resize', this.resized);
    process.stdin.on('keypress', () => (this.drawnRows = this.input.getCursorPos().rows));
  }

  answer(text: string): void {
    const whole = this.unfinished + terminalText(text);
    // A paragraph is let go a row at a time, so that the prompt never grows taller than the window.
    const rows = this.rowsOf(whole);
    this.unfinished = rows.pop() ?? '';
    this.draw(rows.map((row) => `${row}\n`).join(''));
  }

  line(text: string, tone: Tone): void {
    const before = this.unfinished && `${this.unfinished}\n`;
    this.unfinished = '';
    this.draw(`${before}${tone === 'prompt' ? '\n' : ''}${styled(this.rowsOf(terminalText(text)).join('\n'), tone)}\n`);
  }

  setStatus(text: string, tone: Tone): void {
    this.status = styled(this.rowsOf(terminalLine(text)).join('\n'), tone);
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
    return Math.max(2, process.stdout.columns || 80);
  }

  /** The last column stays empty, since terminals differ on where the cursor is once it is filled. */
  private rowsOf(text: string): string[] {
    return this.isTerminal ? wrap(text, this.columns - 1) : text.split('\n');
  }

  /** The terminal has rewrapped the prompt, but readline is about to climb as many rows as it had before. */
  private readonly resized = (): void => {
    const { rows } = this.input.getCursorPos();
    this.eraseUp(rows);
    process.stdout.write('\n'.repeat(this.drawnRows));
    this.drawnRows = rows;
  };

  private draw(above: string): void {
    const { stdout } = process;
    if (!this.isTerminal || this.isClosed) return void stdout.write(above);
    const { rows } = this.input.getCursorPos();
    this.eraseUp(rows);
    // Readline will climb the rows that it last drew before it draws again, so they are left blank for it.
    stdout.write(above + '\n'.repeat(rows));
    this.input.setPrompt([this.unfinished, this.status, PROMPT].filter(Boolean).join('\n'));
    this.input.prompt(true);
    this.drawnRows = this.input.getCursorPos().rows;
  }

  /** The transcript prints each prompt itself, once it has been taken. */
  private eraseEntered(line: string): void {
    if (!this.isTerminal || this.isClosed) return;
    this.eraseUp(this.input.getCursorPos().rows + Math.floor(stringWidth(PROMPT + line) / this.columns) + 1);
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

function readHistory(file: string): string[] {
  try {
    return readFileSync(file, 'utf8').split('\n').filter(Boolean);
  } catch {
    return [];
  }
}

function writeHistory(file: string, lines: string[]): void {
  try {
    writeFileSync(file, lines.join('\n'), { mode: 0o600 });
  } catch {
    // Losing the up arrow is no reason to interrupt a chat.
  }
}
