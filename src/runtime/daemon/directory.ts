/** Daemons find each other by a file each in `daemons/`, which only the user can read, since it holds the token. */
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';

const listing = z.object({
  id: z.string(),
  pid: z.int().positive(),
  role: z.enum(['serve', 'editor', 'terminal']),
  address: z.string(),
  token: z.string(),
  version: z.int(),
});
export type Listing = z.infer<typeof listing>;
export type Role = Listing['role'];

const folderOf = (home: string) => join(home, 'daemons');
const fileOf = (home: string, id: string) => join(folderOf(home), `${id}.json`);

export function addListing(home: string, entry: Listing): void {
  mkdirSync(folderOf(home), { recursive: true, mode: 0o700 });
  const file = fileOf(home, entry.id);
  writeFileSync(`${file}.new`, JSON.stringify(entry), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

export function removeListing(home: string, id: string): void {
  rmSync(fileOf(home, id), { force: true });
  rmSync(join(folderOf(home), `${id}.sock`), { force: true });
}

/** The daemons whose processes exist. What a killed one left behind is removed on the way. */
export function readListings(home: string): Listing[] {
  mkdirSync(folderOf(home), { recursive: true, mode: 0o700 });
  return readdirSync(folderOf(home)).flatMap((name) => {
    const entry = name.endsWith('.json') ? readListing(join(folderOf(home), name)) : undefined;
    if (!entry) return [];
    if (isRunning(entry.pid)) return [entry];
    removeListing(home, name.slice(0, -'.json'.length));
    return [];
  });
}

function readListing(file: string): Listing | undefined {
  try {
    return listing.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    // Its daemon has just left, or it is not one of ours.
    return undefined;
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
