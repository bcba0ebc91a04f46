/**
 * Memory for one large thing after another. The collector lets dead buffers pile up to some 100 MB before it looks at
 * them, so work that goes through every request of a day allocates none.
 */
export class Scratch {
  #bytes = new Uint8Array();

  /** What it gave before is overwritten. */
  readonly room = (sizeBytes: number): Uint8Array => {
    const isFitting = sizeBytes <= this.#bytes.length && this.#bytes.length <= 4 * sizeBytes + (1 << 20);
    if (!isFitting) this.#bytes = new Uint8Array(Math.ceil(sizeBytes * 1.25));
    return this.#bytes.subarray(0, sizeBytes);
  };

  copy(bytes: Uint8Array): Uint8Array {
    const copy = this.room(bytes.length);
    copy.set(bytes);
    return copy;
  }
}
