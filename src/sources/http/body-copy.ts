import type { EventEmitter } from 'node:events';
import { MAX_BODY_BYTES } from '../../core/log/compression.ts';

/** Keeps what flows through a stream. A body past the size limit still flows, but is not kept. */
export class BodyCopy {
  #parts: Buffer[] = [];
  #sizeBytes = 0;

  constructor(stream: EventEmitter) {
    stream.on('data', (part: Buffer) => {
      this.#sizeBytes += part.length;
      if (this.#sizeBytes <= MAX_BODY_BYTES) this.#parts.push(part);
      else this.#parts = [];
    });
  }

  bytes(): Buffer {
    return Buffer.concat(this.#parts);
  }
}
