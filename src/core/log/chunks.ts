import { isUtf8 } from 'node:buffer';
import type { Chunk } from './events.ts';

export function toChunk(bytes: Uint8Array, afterMs: number): Chunk {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  return isUtf8(buffer) ? { afterMs, text: buffer.toString('utf8') } : { afterMs, base64: buffer.toString('base64') };
}

export function chunkBytes(chunk: Chunk): Buffer {
  return 'text' in chunk ? Buffer.from(chunk.text, 'utf8') : Buffer.from(chunk.base64, 'base64');
}
