/** What `#bytes` is under Node. src/core/log/bytes.ts says what each function does. */
import { createHash } from 'node:crypto';
import zlib from 'node:zlib';
import type * as Bytes from '../core/log/bytes.ts';

export { isUtf8 } from 'node:buffer';

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** Frees a large buffer at once, which the collector would do only tens of megabytes later. Nobody else may hold it. */
export function release({ buffer, byteLength }: Uint8Array): void {
  if (byteLength >= Buffer.poolSize && byteLength === buffer.byteLength) (buffer as ArrayBuffer).transfer(0);
}

export const toBytes: typeof Bytes.toBytes = (text) => Buffer.from(text);
export const toText: typeof Bytes.toText = (bytes) => asBuffer(bytes).toString();
export const toLatin1: typeof Bytes.toLatin1 = (bytes) => asBuffer(bytes).toString('latin1');
export const toBase64: typeof Bytes.toBase64 = (bytes) => asBuffer(bytes).toString('base64');
export const fromBase64: typeof Bytes.fromBase64 = (text) => Buffer.from(text, 'base64');
export const isSameBytes: typeof Bytes.isSameBytes = (a, b) => Buffer.compare(a, b) === 0;
export const indexOfBytes: typeof Bytes.indexOfBytes = (bytes, part, from) => asBuffer(bytes).indexOf(part, from);
export const joinBytes: typeof Bytes.joinBytes = (parts) => Buffer.concat(parts);
export const hashOf: typeof Bytes.hashOf = (content, algorithm = 'sha256') => {
  const hash = createHash(algorithm);
  for (const part of Array.isArray(content) ? content : [content]) hash.update(part);
  return hash.digest('hex');
};

/** A copy, since zlib returns a view that would keep its whole work buffer alive. */
export const deflate: typeof Bytes.deflate = (bytes) => new Uint8Array(zlib.deflateRawSync(bytes, { level: 1 }));

/** Flushing rather than finishing makes each codec return what it has of a stream that was cut. */
const DECODERS = {
  gzip: [zlib.gunzipSync, zlib.constants.Z_SYNC_FLUSH],
  deflate: [zlib.inflateSync, zlib.constants.Z_SYNC_FLUSH],
  'raw-deflate': [zlib.inflateRawSync, zlib.constants.Z_SYNC_FLUSH],
  br: [zlib.brotliDecompressSync, zlib.constants.BROTLI_OPERATION_FLUSH],
  zstd: [zlib.zstdDecompressSync, zlib.constants.ZSTD_e_flush],
} as const;

export const decompress: typeof Bytes.decompress = (codec, bytes, maxOutputLength) => {
  const [decode, finishFlush] = DECODERS[codec];
  try {
    return decode(bytes, { maxOutputLength, finishFlush });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined;
    throw error;
  }
};
