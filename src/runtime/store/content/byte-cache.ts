/** The most recently used entries, within a count and a total size. The newest two stay whatever their size. */
export class ByteCache<Entry extends { id: number; bytes: Buffer }> {
  readonly #entries = new Map<number, Entry>();
  readonly #maxEntries: number;
  readonly #maxBytes: number;
  #sizeBytes = 0;

  constructor(maxEntries: number, maxBytes: number) {
    this.#maxEntries = maxEntries;
    this.#maxBytes = maxBytes;
  }

  get(id: number): Entry | undefined {
    return this.#entries.get(id);
  }

  newestFirst(): Entry[] {
    return [...this.#entries.values()].reverse();
  }

  add(entry: Entry): void {
    this.delete(entry.id);
    this.#entries.set(entry.id, entry);
    this.#sizeBytes += entry.bytes.length;
    for (const id of this.#entries.keys()) {
      const fits = this.#entries.size <= this.#maxEntries && this.#sizeBytes <= this.#maxBytes;
      if (fits || this.#entries.size <= 2) break;
      this.delete(id);
    }
  }

  delete(id: number): void {
    this.#sizeBytes -= this.#entries.get(id)?.bytes.length ?? 0;
    this.#entries.delete(id);
  }
}
