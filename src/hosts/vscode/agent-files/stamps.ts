/**
 * The editor reloads a file when its time advances, and reports a save conflict only when the time has advanced and
 * the size differs too. A rewind brings back older times, and an agent that mends one digit keeps the size. So each
 * new content gets a later time, and a size that is raised by a byte or so if this file has had that size before.
 */
export interface Stamp {
  hash: string;
  mtime: number;
  size: number;
}

export class Stamps {
  private readonly known = new Map<string, { latest: Stamp; sizes: Set<number> }>();

  /** `restored` has the stamps of files whose unsaved text outlived a reload of the window. */
  constructor(restored: Record<string, Stamp> = {}) {
    for (const [key, latest] of Object.entries(restored))
      this.known.set(key, { latest, sizes: new Set([latest.size]) });
  }

  /** What the editor was last told of a file. */
  latest(key: string): Stamp | undefined {
    return this.known.get(key)?.latest;
  }

  of(key: string, file: { hash: string; at: number; sizeBytes: number }): Stamp {
    const { latest, sizes = new Set<number>() } = this.known.get(key) ?? {};
    if (latest?.hash === file.hash) return latest;
    const stamp = { hash: file.hash, mtime: Math.max(file.at, (latest?.mtime ?? 0) + 1), size: file.sizeBytes };
    while (sizes.has(stamp.size)) stamp.size += 1;
    this.known.set(key, { latest: stamp, sizes: sizes.add(stamp.size) });
    return stamp;
  }
}
