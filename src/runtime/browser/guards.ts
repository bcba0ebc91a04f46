/** Checks on values from a model or a page. Inside a batch, each command still reads its own options from its row. */
import { UserError } from '../../core/log/user-error.ts';

const LOCAL_HOST = /^(localhost|[\w-]+\.localhost|\d+(\.\d+){3}|\[[\da-f:]+\])(:\d+)?([/?#]|$)/i;
const SCHEME = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i;
const NAMED_KEYS =
  /^(Enter|Tab|Escape|Backspace|Delete|Insert|Space|Home|End|Page(Up|Down)|Arrow(Up|Down|Left|Right)|F([1-9]|1[0-2]))$/;

export function refuse(message: string): never {
  throw new UserError('invalid', message);
}

export function isWebUrl(text: string): boolean {
  return /^https?:\/\//i.test(text);
}

/** The address as Chrome will read it. Without a scheme it gets https, or http where it is local. */
export function webUrl(text: string): string {
  const given = text.trim();
  const isOdd = /^[-/\\.~]|[\t\r\n]/.test(given);
  const whole = SCHEME.test(given) ? given : `${LOCAL_HOST.test(given) ? 'http' : 'https'}://${given}`;
  const href = isOdd || !URL.canParse(whole) ? '' : new URL(whole).href;
  return isWebUrl(href) ? href : refuse(`Only http and https addresses can be opened, and ${quote(text)} is not one.`);
}

export function selector(text: string | undefined, what = 'target'): string {
  const trimmed = text?.trim() ?? '';
  if (trimmed === '') refuse(`This needs a ${what}: a reference such as @e3, or a CSS selector.`);
  if (trimmed.startsWith('-')) refuse(`A ${what} cannot start with "-".`);
  return /^e\d+$/.test(trimmed) ? `@${trimmed}` : trimmed;
}

/** The CLI reports success for any name at all. */
export function keyChord(text: string): string {
  const key = text.replace(/^((Control|Alt|Shift|Meta)\+)+(?=.)/, '');
  if (NAMED_KEYS.test(key) || /^\S$/u.test(key)) return text;
  return refuse(`${quote(text)} is not a key. Write one such as Enter, Tab, ArrowDown, a or Control+a.`);
}

export function quote(text: string, maxChars = 200): string {
  return JSON.stringify(text.length > maxChars ? `${text.slice(0, maxChars).toWellFormed()}…` : text);
}

/** Cuts at a line where there is one, and says so. The whole, with that note, fits in `maxBytes`. */
export function cutOutput(text: string, maxBytes: number, keep: 'start' | 'end' = 'start'): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= maxBytes) return text.toWellFormed();
  const note = (shown: number) =>
    `[Cut: ${keep === 'start' ? 'the first' : 'the last'} ${shown} of ${bytes.length} bytes are shown. Ask for less, such as one selector.]`;
  const room = maxBytes - note(maxBytes).length - 1;
  if (keep === 'start') {
    const lineEnd = bytes.lastIndexOf('\n', room);
    const kept = new TextDecoder().decode(bytes.subarray(0, lineEnd > 0 ? lineEnd : room), { stream: true });
    return `${kept}\n${note(Buffer.byteLength(kept))}`;
  }
  const from = bytes.length - room;
  const lineStart = bytes.indexOf('\n', from - 1) + 1;
  const tail = bytes.subarray(lineStart > 0 && lineStart < bytes.length ? lineStart : from);
  const kept = tail.toString().replace(/^\uFFFD+/, '');
  return `${note(Buffer.byteLength(kept))}\n${kept}`;
}
