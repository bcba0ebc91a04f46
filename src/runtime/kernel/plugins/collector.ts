import { UserError } from '../../../core/log/user-error.ts';
import { unicodeEncodingOf } from '../../../sources/files/text.ts';
import type { TextFiles } from './plugin.ts';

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
export class Collector {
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
