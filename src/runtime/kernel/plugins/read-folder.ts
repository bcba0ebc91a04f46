import { lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, UserError } from '../../../core/log/user-error.ts';
import { Collector, isHidden } from './collector.ts';
import { CONTENT_FOLDERS, MANIFEST_PATHS } from './plugin.ts';

function collect(root: string, path: string, collector: Collector): void {
  const file = join(root, path);
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return;
  if (stats.isFile()) {
    if (collector.admit(path, 'file', stats.size)) collector.add(path, readFileSync(file));
  } else if (collector.admit(path, stats.isDirectory() ? 'folder' : 'other')) {
    for (const name of readdirSync(file).sort()) if (!isHidden(name)) collect(root, `${path}/${name}`, collector);
  }
}

/** Reads a plugin's manifest, commands and skills. No link inside `root` is followed. */
export function readFolder(root: string): Collector {
  const collector = new Collector();
  try {
    if (!statSync(root).isDirectory()) throw new Error('it is not a folder');
    const hasRealParent = (path: string) =>
      !path.includes('/') || lstatSync(join(root, dirname(path)), { throwIfNoEntry: false })?.isDirectory();
    for (const path of [...MANIFEST_PATHS, ...CONTENT_FOLDERS].filter(hasRealParent)) collect(root, path, collector);
  } catch (error) {
    if (error instanceof UserError) throw error;
    const reason = (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'there is no such folder' : messageOf(error);
    throw new UserError('invalid', `Cannot read a plugin from ${root}: ${reason}.`, { cause: error });
  }
  return collector;
}
