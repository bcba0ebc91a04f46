import {
  CompositeBackend,
  type DeleteResult,
  type EditResult,
  type FileData,
  StateBackend,
  StoreBackend,
  type WriteResult,
} from 'deepagents';
import { textFile, workspaceOf } from './channels.ts';
import type { AgentOptions } from './options.ts';
import { MEMORY_DIR, MEMORY_NAMESPACE, type StateFile, type Workspace } from './state.ts';

/** The session's files as the agent sees them: its own, over the bundled skills, beside a note for each binary. */
class SessionFiles extends StateBackend {
  readonly #workspace: Workspace;
  readonly #now: () => number;

  constructor(workspace: Workspace, bundled: Record<string, StateFile>, now: () => number) {
    const notes = Object.entries(workspace.assets).map(([path, { mimeType }]): [string, StateFile] => [
      path,
      textFile(`This is a binary file (${mimeType}). Refer to it by its path, as in ![caption](${path}).`, 0),
    ]);
    super({ state: { files: { ...bundled, ...Object.fromEntries(notes), ...workspace.files } } });
    this.#workspace = workspace;
    this.#now = now;
  }

  override ls(path: string) {
    // A binary's size is left out: a figure lifted from a PDF is compressed differently from one machine to the next.
    const files = super.ls(path).files?.map((file) => (this.#isBinary(file.path) ? { ...file, size: 0 } : file));
    return { files };
  }

  override write(path: string, content: string): WriteResult {
    return this.#refusal(path) ?? this.#dated(super.write(path, content));
  }

  override edit(path: string, oldString: string, newString: string, replaceAll?: boolean): EditResult {
    return this.#refusal(path) ?? this.#dated(super.edit(path, oldString, newString, replaceAll));
  }

  override delete(path: string): DeleteResult {
    // It would take the long-term memory with it.
    if (/^\/*$/.test(path)) return { error: 'Error: the root cannot be deleted. Name a file or a folder.' };
    const result = super.delete(path);
    const own = Object.keys(result.filesUpdate ?? {}).filter((deleted) => deleted in this.#workspace.files);
    if (result.error) return result;
    if (own.length === 0) return { error: `Error: '${path}' is a bundled skill or a binary, and cannot be deleted.` };
    return { ...result, filesUpdate: Object.fromEntries(own.map((deleted) => [deleted, null])) };
  }

  #isBinary(path: string): boolean {
    return Object.hasOwn(this.#workspace.assets, path);
  }

  #refusal(path: string): { error: string } | undefined {
    const [root, ...names] = path.split('/');
    if (root !== '' || names.length === 0 || names.some((name) => ['', '.', '..'].includes(name))) {
      return { error: `Error: '${path}' is not a plain absolute path, such as /notes/idea.md.` };
    }
    if (this.#isBinary(path)) return { error: `Error: '${path}' is a binary file and cannot be changed.` };
    return undefined;
  }

  /** The stock backend reads the system clock. */
  #dated<Result extends { filesUpdate?: Record<string, FileData> | null }>(result: Result): Result {
    if (!result.filesUpdate) return result;
    const date = new Date(this.#now()).toISOString();
    const dated = Object.entries(result.filesUpdate).map(([path, file]): [string, FileData] => [
      path,
      { ...file, created_at: this.#workspace.files[path]?.created_at ?? date, modified_at: date },
    ]);
    return { ...result, filesUpdate: Object.fromEntries(dated) };
  }
}

function byPath<Entry extends { path: string }>(entries: Entry[] | undefined): Entry[] | undefined {
  return entries?.toSorted((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
}

/** The stock order follows the machine's locale, and a replay elsewhere would depart from its recording. */
class OrderedFiles extends CompositeBackend {
  override async ls(path: string) {
    const result = await super.ls(path);
    return { ...result, files: byPath(result.files) };
  }

  override async glob(pattern: string, path?: string) {
    const result = await super.glob(pattern, path);
    return { ...result, files: byPath(result.files) };
  }
}

export function memoryBackend(): StoreBackend {
  return new StoreBackend({ namespace: MEMORY_NAMESPACE });
}

export function createBackend({ skills, parts, now }: AgentOptions): (runtime: { state: unknown }) => CompositeBackend {
  const offered = parts.skills ? Object.entries(skills) : [];
  const bundled = Object.fromEntries(offered.map(([path, text]) => [path, textFile(text, 0)]));
  return ({ state }) =>
    new OrderedFiles(
      new SessionFiles(workspaceOf(state), bundled, now),
      parts.memory ? { [MEMORY_DIR]: memoryBackend() } : {},
    );
}
