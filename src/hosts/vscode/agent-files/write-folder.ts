/** Writes files whose names came from a model or a recording into one folder, and nowhere else. */
import { lstat, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, UserError } from '../../../core/log/user-error.ts';

export interface FolderEntry {
  /** Relative, with forward slashes. */
  name: string;
  read(): Promise<Uint8Array | string>;
}

/** Whether a file is already there. It refuses a name that would lead out of the folder, by itself or by a link. */
async function isTaken(folder: string, name: string): Promise<boolean> {
  const steps = name.split('/');
  if (steps.some((step) => ['', '.', '..'].includes(step) || /[\\:\0]/.test(step))) {
    throw new UserError('invalid', `${JSON.stringify(name)} is not a name inside the folder, so nothing was written.`);
  }
  let path = folder;
  for (const [depth, step] of steps.entries()) {
    path = join(path, step);
    const found = await lstat(path).catch(() => undefined);
    if (!found) return false;
    if (depth === steps.length - 1 ? found.isFile() : found.isDirectory()) continue;
    const what = found.isSymbolicLink() ? 'is a link, which could lead out of the folder' : 'is in the way';
    throw new UserError('invalid', `${path} ${what}, so nothing was written.`);
  }
  return true;
}

/** Every name is checked before the first is written. Returns false if the user would not have files replaced. */
export async function writeFolder(
  folder: string,
  entries: FolderEntry[],
  mayReplace: (names: string[]) => Promise<boolean>,
): Promise<boolean> {
  const taken: string[] = [];
  for (const { name } of entries) if (await isTaken(folder, name)) taken.push(name);
  if (taken.length > 0 && !(await mayReplace(taken))) return false;
  for (const entry of entries) {
    const path = join(folder, entry.name);
    const content = await entry.read();
    try {
      await mkdir(dirname(path), { recursive: true });
      // Writing in place would also change a file elsewhere that is hard-linked to this one.
      if (taken.includes(entry.name)) await rm(path, { force: true });
      await writeFile(path, content, { flag: 'wx' });
    } catch (error) {
      throw new UserError('invalid', `Cannot write ${path}. ${messageOf(error)}`, { cause: error });
    }
  }
  return true;
}
