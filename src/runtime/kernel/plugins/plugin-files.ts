import { lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, UserError } from '../../../core/log/user-error.ts';
import { unicodeEncodingOf } from '../../../sources/files/text.ts';
import { type TextFiles, CONTENT_FOLDERS, MANIFEST_PATHS } from './plugin.ts';

const MAX_ENTRIES = 1000;
const MAX_FILE_BYTES = 1 << 20;
const MAX_TOTAL_BYTES = 8 << 20;
const MAX_DEPTH = 12;

/** Undefined for a binary. Windows PowerShell's `>` writes UTF-16. */
function decode(bytes: Buffer): string | undefined {
  try {
    const text = new TextDecoder(unicodeEncodingOf(bytes), { fatal: true }).decode(bytes);
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

/** Gathers a plugin's files from a folder or a repository, under the same rules. */
export class PluginFiles {
  readonly files: TextFiles = {};
  readonly problems: string[] = [];
  #entries = 0;
  #totalBytes = 0;

  /** Says whether an entry may be read, before any of it is. */
  admit(path: string, kind: 'file' | 'folder' | 'other', sizeBytes = 0): boolean {
    if (++this.#entries > MAX_ENTRIES)
      throw new UserError('invalid', `A plugin may have at most ${MAX_ENTRIES} files.`);
    const segments = path.split('/');
    const isOdd = (segment: string) => /^\.{0,2}$|[\\:\p{Cc}]/u.test(segment);
    if (segments.length > MAX_DEPTH || segments.some(isOdd)) return this.#skip(path, 'its path is not allowed');
    if (kind === 'other') return this.#skip(path, 'links, submodules and special files are never read');
    if (sizeBytes > MAX_FILE_BYTES) return this.#skip(path, `it is larger than ${MAX_FILE_BYTES >> 20} MB`);
    this.#totalBytes += sizeBytes;
    if (this.#totalBytes > MAX_TOTAL_BYTES) {
      throw new UserError('invalid', `A plugin may hold at most ${MAX_TOTAL_BYTES >> 20} MB.`);
    }
    return true;
  }

  add(path: string, bytes: Buffer): void {
    const text = decode(bytes);
    if (text === undefined) this.#skip(path, 'it is not UTF-8 text');
    else this.files[path] = text;
  }

  #skip(path: string, reason: string): false {
    this.problems.push(`${JSON.stringify(path)} was left out: ${reason}.`);
    return false;
  }
}

/** What editors and file managers leave in a folder, such as `.DS_Store`. */
export function isHidden(path: string): boolean {
  return /(^|\/)\.[^./]/.test(path);
}

function collect(root: string, path: string, found: PluginFiles): void {
  const file = join(root, path);
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return;
  if (stats.isFile()) {
    if (found.admit(path, 'file', stats.size)) found.add(path, readFileSync(file));
  } else if (found.admit(path, stats.isDirectory() ? 'folder' : 'other')) {
    for (const name of readdirSync(file).sort()) if (!isHidden(name)) collect(root, `${path}/${name}`, found);
  }
}

/** Reads a plugin's manifest, commands and skills. No link inside `root` is followed. */
export function readFolder(root: string): PluginFiles {
  const found = new PluginFiles();
  try {
    if (!statSync(root).isDirectory()) throw new Error('it is not a folder');
    const hasRealParent = (path: string) =>
      !path.includes('/') || lstatSync(join(root, dirname(path)), { throwIfNoEntry: false })?.isDirectory();
    for (const path of [...MANIFEST_PATHS, ...CONTENT_FOLDERS].filter(hasRealParent)) collect(root, path, found);
  } catch (error) {
    if (error instanceof UserError) throw error;
    const reason = (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'there is no such folder' : messageOf(error);
    throw new UserError('invalid', `Cannot read a plugin from ${root}: ${reason}.`, { cause: error });
  }
  return found;
}
