/** What a Deep Agent's state holds, as `graph.update` events store it. It is part of the format, like the events. */

export const MAIN_AGENT = 'main';
export const MEMORY_DIR = '/memories/';

export interface Todo {
  content: string;
  status: 'pending' | 'in_progress' | 'completed';
}

/** A paper that was seen in a search or read in full, with the quotes that `cite` accepted from it. */
export interface Source {
  id: string;
  title: string;
  authors: string[];
  year?: number;
  url: string;
  doi?: string;
  status: 'seen' | 'read';
  text?: { path: string; edition: 'html' | 'pdf'; versionedId: string; sha256: string };
  quotes: string[];
}

export type Sources = Record<string, Source>;

/** An update holds only the sources that changed. None goes back from read to seen, or loses a quote. */
export function mergeSources(current: Sources, update: Sources): Sources {
  const merged = { ...current };
  for (const [id, next] of Object.entries(update)) {
    const known = merged[id];
    const best = known?.status === 'read' && next.status === 'seen' ? known : { ...known, ...next };
    merged[id] = { ...best, quotes: [...new Set([...(known?.quotes ?? []), ...next.quotes])] };
  }
  return merged;
}

/** The agent's own verdicts on its files. A host that has the agent hands them in; without them none is given. */
export interface AgentChecks {
  isSkillFile(path: string): boolean;
  checkSkill(
    path: string,
    text: string,
  ): { ok: true; skill: { name: string; description: string }; warnings: string[] } | { ok: false; cause: string };
  findUnissuedReferences(
    text: string,
    sources: Sources,
  ): { start: number; end: number; text: string; reason: string }[];
}

/** The harness writes no other kind, and no other kind can be shown as a tree. */
export function isPlainPath(path: string): boolean {
  const [root, ...names] = path.split('/');
  return root === '' && names.length > 0 && names.every((name) => !['', '.', '..'].includes(name));
}
