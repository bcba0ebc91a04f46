import type { Band } from '../../../src/core/accounting/rows/views.ts';

const SYSTEM = { kind: 'system', title: 'System' };

/** Each band's colour, as a `data-kind`, and its name in the legend. */
export const BANDS: Record<Band, { kind: string; title: string }> = {
  instructions: SYSTEM,
  base: SYSTEM,
  planning: SYSTEM,
  files: SYSTEM,
  subagents: SYSTEM,
  research: SYSTEM,
  skills: { kind: 'skill', title: 'Skills' },
  memory: { kind: 'memory', title: 'Memory' },
  tools: { kind: 'schema', title: 'Schemas' },
  summary: { kind: 'compaction', title: 'Summary' },
  user: { kind: 'user', title: 'User' },
  assistant: { kind: 'model', title: 'Assistant' },
  results: { kind: 'tool', title: 'Results' },
  overhead: { kind: 'overhead', title: 'Overhead' },
  unseen: { kind: 'unseen', title: 'Unseen' },
};
