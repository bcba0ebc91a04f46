import { randomBytes } from 'node:crypto';
import { createWriteStream, rmSync } from 'node:fs';
import { access, chmod, constants, readlink, realpath, rename, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { onExit } from 'signal-exit';

/** Names for a file that is open already, such as the one that the shell made our stdout. */
const DESCRIPTOR = /^\/(?:dev\/(?:stdout$|stderr$|fd\/)|proc\/)/;
const MAX_LINKS = 40;

export type Content = Iterable<Uint8Array | string>;

/**
 * Writes beside the file and then renames, so that a failure leaves the file that was there as it was. A link stays a
 * link, and a file keeps its permissions. A device or a pipe is written to as it is.
 */
export async function replaceFile(path: string, content: Content): Promise<void> {
  const target = await followLinks(resolve(path));
  const existing = await stat(target).catch(() => undefined);
  const isReplaceable = !existing || (existing.isFile() && (await isWritable(dirname(target))));
  if (DESCRIPTOR.test(target) || !isReplaceable) return pipeline(content, createWriteStream(path));

  const draft = join(dirname(target), `.agent-xray-${randomBytes(6).toString('hex')}.part`);
  const file = createWriteStream(draft, { flags: 'wx', mode: existing?.mode, flush: true });
  const closed = new Promise<void>((done) => file.once('close', done));
  // The draft holds prompts, so it goes even if a signal ends the process.
  const forget = onExit(() => rmSync(draft, { force: true }));
  try {
    await pipeline(content, file);
    // Some file systems have no permissions to set.
    if (existing) await chmod(draft, existing.mode).catch(() => {});
    await rename(draft, target);
  } catch (error) {
    await closed;
    rmSync(draft, { force: true });
    if (error instanceof Error) error.message = error.message.replaceAll(draft, path);
    throw error;
  } finally {
    forget();
  }
}

/** Not `realpath` alone, which fails where the last link leads to a file that is yet to be made. */
async function followLinks(path: string): Promise<string> {
  let target = path;
  for (let links = 0; links < MAX_LINKS && !DESCRIPTOR.test(target); links++) {
    const next = await readlink(target).catch(() => undefined);
    if (next === undefined) break;
    target = resolve(await realpath(dirname(target)), next);
  }
  return target;
}

function isWritable(folder: string): Promise<boolean> {
  return access(folder, constants.W_OK).then(
    () => true,
    () => false,
  );
}
