import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import { MAX_FILE_BYTES } from '../../core/log/recording.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { importBytes } from './readers.ts';

/** The one way from a disk to the readers, which need no Node. Throws a `UserError` that names the file. */
export async function importFile(path: string): Promise<MemoryLog> {
  try {
    return importBytes(await readWithinLimit(path), basename(path));
  } catch (error) {
    if (error instanceof UserError) {
      throw new UserError(error.code, `Cannot read ${path}. ${error.message}`, { cause: error });
    }
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw new UserError('not-found', `Cannot read ${path}. There is no such file.`);
    throw syscall ? new UserError('invalid', `Cannot read ${path}. ${messageOf(error)}`, { cause: error }) : error;
  }
}

async function readWithinLimit(path: string): Promise<Uint8Array> {
  const tooLarge = new UserError('invalid', `It is larger than the limit of ${MAX_FILE_BYTES / 2 ** 20} MB.`);
  const stats = await stat(path);
  if (stats.isDirectory()) throw new UserError('invalid', 'It is a folder.');
  if (stats.size > MAX_FILE_BYTES) throw tooLarge;
  // A pipe has no size until it has been read.
  const bytes = await (stats.isFile() ? readFile(path) : buffer(createReadStream(path, { end: MAX_FILE_BYTES })));
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge;
  return bytes;
}
