import type { RowKind } from '../../src/core/views/events/views.ts';

/** Each kind's name and icon. Its colour is in theme.css, under the same key. */
export const KINDS: Record<RowKind, { title: string; icon: string }> = {
  user: { title: 'Prompts', icon: 'account' },
  model: { title: 'Model calls', icon: 'sparkle' },
  tool: { title: 'Tools', icon: 'tools' },
  subagent: { title: 'Subagents', icon: 'hubot' },
  skill: { title: 'Skills', icon: 'book' },
  gate: { title: 'Gates', icon: 'shield' },
  memory: { title: 'Memory', icon: 'database' },
  compaction: { title: 'Compactions', icon: 'fold' },
  file: { title: 'Files', icon: 'file' },
  http: { title: 'Other HTTP', icon: 'globe' },
  notice: { title: 'Notices', icon: 'info' },
  session: { title: 'Session', icon: 'circle-small' },
  graph: { title: 'Graph steps', icon: 'circuit-board' },
};
