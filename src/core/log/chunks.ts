import { fromBase64, isUtf8, toBase64, toBytes, toText } from '#bytes';
import type { Chunk } from './events.ts';

export function toChunk(bytes: Uint8Array, afterMs: number): Chunk {
  return isUtf8(bytes) ? { afterMs, text: toText(bytes) } : { afterMs, base64: toBase64(bytes) };
}

export function chunkBytes(chunk: { text: string } | { base64: string }): Uint8Array {
  return 'text' in chunk ? toBytes(chunk.text) : fromBase64(chunk.base64);
}
