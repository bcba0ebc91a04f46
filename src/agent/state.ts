/** The agent's graph state as plain types. Nothing here imports LangChain, so it is cheap to load. */

export const MAIN_AGENT = 'main';
export const SKILLS_DIR = '/skills/';
export const MEMORY_DIR = '/memories/';
/** `/memories/a.md` is the store's item `/a.md` in this namespace, and its value is a `StateFile`. */
export const MEMORY_NAMESPACE = ['memories'];

export interface StateFile {
  content: string;
  mimeType: string;
  /** ISO 8601. */
  created_at: string;
  modified_at: string;
}

/** A binary's entry in the listing. Its bytes are in `Assets`, under the same path. */
export interface AssetEntry {
  mimeType: string;
  sizeBytes: number;
}

export interface Source {
  /** An arXiv id without its version, or else an OpenAlex id such as `W123`. */
  id: string;
  title: string;
  authors: string[];
  year?: number;
  url: string;
  doi?: string;
  /** Seen in a search, or read in full. */
  status: 'seen' | 'read';
  /** The text that was read. Its hash shows whether the file has been changed since. */
  text?: { path: string; edition: 'html' | 'pdf'; versionedId: string; sha256: string };
  /** The quotes that `cite` accepted. With none, no reference to this source has been issued. */
  quotes: string[];
}

/** The source registry, by `Source.id`. */
export type Sources = Record<string, Source>;

/** A skill on offer in this turn. */
export interface SkillEntry {
  name: string;
  description: string;
  path: string;
}

/** What every agent shares with its subagents. */
export interface Workspace {
  /** The session's text files. Bundled skills and `/memories/` are not among them. */
  files: Record<string, StateFile>;
  assets: Record<string, AssetEntry>;
  sources: Sources;
}

/** The state's `_summarizationEvent`: Deep Agents' own fields, less the message, and what it takes to explain them. */
export interface CompactionRecord {
  cutoffIndex: number;
  filePath: string;
  summary: string;
  /** What the summarizer read, where the whole archive was too long for it. */
  excerpts?: string;
  summarizedMessages: number;
  keptMessages: number;
}

/** A source never goes back from read to seen and never loses a quote, whichever subagent reports last. */
export function mergeSources(current: Sources = {}, update: Sources = {}): Sources {
  const merged = { ...current };
  for (const [id, next] of Object.entries(update)) {
    const known = merged[id];
    const best = known?.status === 'read' && next.status === 'seen' ? known : { ...known, ...next };
    merged[id] = { ...best, quotes: [...new Set([...(known?.quotes ?? []), ...next.quotes])] };
  }
  return merged;
}

/** Where our agent keeps a thread's binaries in a server's store. An item's key is its path. */
export function assetsNamespace(thread: string): string[] {
  return ['assets', thread];
}

export interface StoredAsset {
  mimeType: string;
  base64: string;
}
