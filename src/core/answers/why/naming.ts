import type { Piece } from '../../accounting/rows/pieces.ts';

/** A row as a sentence names it. */
export function nameOf({ kind, band, label, toolName }: Piece): string {
  if (kind === 'system') return `the system prompt (${label})`;
  if (kind === 'tool') return `the schema of ${label}`;
  if (band === 'results') return `the result of ${toolName ?? 'a tool'}`;
  if (toolName) return `the arguments of ${toolName}`;
  if (band === 'summary') return 'a summary';
  if (band === 'assistant') return label === 'reasoning' ? 'the model’s reasoning' : 'an answer of the model';
  return band === 'user' ? 'a user message' : 'a system message';
}
