import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const fileOf = (home: string) => join(home, 'chat-history');

/** Newest first, as readline keeps it. */
export function readHistory(home: string): string[] {
  try {
    return readFileSync(fileOf(home), 'utf8').split('\n').filter(Boolean);
  } catch {
    return [];
  }
}

export function writeHistory(home: string, lines: string[]): void {
  try {
    writeFileSync(fileOf(home), lines.join('\n'), { mode: 0o600 });
  } catch {
    // Losing the up arrow is no reason to interrupt a chat.
  }
}
