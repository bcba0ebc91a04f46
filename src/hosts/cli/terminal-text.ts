import { once } from 'node:events';
import { escapedJson } from '../../core/text/escaped-json.ts';

// C0 and C1 controls but for tab and newline, and the marks that reorder text.
// oxlint-disable-next-line no-control-regex
const CONTROLS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Text from a model or a file, made unable to move the cursor, retitle the window or write the clipboard. */
export function terminalText(text: string): string {
  return text.replace(CONTROLS, (control) => (control === '\r' ? '' : '\ufffd'));
}

export function terminalLine(text: string): string {
  return terminalText(text).replace(/\s*[\n\t]\s*/g, ' ');
}

/** One line on stderr, marked as ours among the program's own. */
export function tell(message: string): void {
  process.stderr.write(`agent-xray: ${terminalLine(message)}\n`);
}

/** JSON escapes only the C0 controls by itself. This parses to the same value, and is safe to print. */
export function terminalJson(value: unknown, indent?: number): string {
  return escapedJson(value, CONTROLS, indent);
}

/** Waits for a slow reader, so that a long output is never held whole. */
export async function print(parts: Iterable<string | Uint8Array>): Promise<void> {
  for (const part of parts) if (!process.stdout.write(part)) await once(process.stdout, 'drain');
}

/** The sections that have any lines, with an empty line between them. */
export function paragraphs(sections: string[][]): string[] {
  const filled = sections.filter((lines) => lines.length > 0);
  return filled.map((lines, position) => `${position > 0 ? '\n' : ''}${lines.join('\n')}\n`);
}
