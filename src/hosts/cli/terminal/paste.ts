/** Readline takes each line of a paste for a press of Enter. This stands between it and the keyboard. */
import { emitKeypressEvents, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';
import type { ReadStream } from 'node:tty';

/** A line break in the one line that readline edits. */
const BREAK = '␤';
const BRACKETED_PASTE = { on: '\u001b[?2004h', off: '\u001b[?2004l' };

/** An input for readline on which a paste arrives as one key, with its line breaks marked. */
export function withWholePastes(keyboard: ReadStream, display: NodeJS.WritableStream): NodeJS.ReadableStream {
  const input = Object.assign(new PassThrough(), {
    // Readline leaves raw mode when it closes and at Ctrl-Z, which is when the shell must get its terminal back.
    setRawMode(isRaw: boolean) {
      keyboard.setRawMode(isRaw);
      if (isRaw) keyboard.resume();
      else keyboard.pause();
      display.write(isRaw ? BRACKETED_PASTE.on : BRACKETED_PASTE.off);
    },
  });
  let pasted: string | undefined;
  emitKeypressEvents(keyboard);
  keyboard.on('end', () => input.end());
  keyboard.on('keypress', (text: string | undefined, key: Key) => {
    if (key.name === 'paste-start') pasted = '';
    else if (pasted === undefined) input.emit('keypress', text, key);
    else if (key.name !== 'paste-end') pasted += text ?? '';
    else {
      input.emit('keypress', pasted.replace(/\r\n?|\n/g, BREAK), {});
      pasted = undefined;
    }
  });
  return input;
}

export function withLineBreaks(line: string): string {
  return line.replaceAll(BREAK, '\n');
}
