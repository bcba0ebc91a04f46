import { isUtf8 } from 'node:buffer';
import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { UserError } from './user-error.ts';

export const MAX_BODY_BYTES = 256 * 2 ** 20;

type Codec = 'gzip' | 'zstd' | 'deflate' | 'raw-deflate' | 'br';

/** Flushing rather than finishing makes each codec return what it has of a stream that was cut. */
const DECODERS: Record<Codec, (bytes: Uint8Array, maxOutputLength: number) => Buffer> = {
  gzip: (bytes, maxOutputLength) =>
    zlib.gunzipSync(bytes, { maxOutputLength, finishFlush: zlib.constants.Z_SYNC_FLUSH }),
  deflate: (bytes, maxOutputLength) =>
    zlib.inflateSync(bytes, { maxOutputLength, finishFlush: zlib.constants.Z_SYNC_FLUSH }),
  'raw-deflate': (bytes, maxOutputLength) =>
    zlib.inflateRawSync(bytes, { maxOutputLength, finishFlush: zlib.constants.Z_SYNC_FLUSH }),
  br: (bytes, maxOutputLength) =>
    zlib.brotliDecompressSync(bytes, { maxOutputLength, finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH }),
  zstd: (bytes, maxOutputLength) =>
    zlib.zstdDecompressSync(bytes, { maxOutputLength, finishFlush: zlib.constants.ZSTD_e_flush }),
};

/**
 * Undoes a `Content-Encoding`. Magic bytes outrank the header, because recorders keep the header after decoding the
 * body. What cannot be decoded comes back as it is, the same object. Throws only past `maxBytes`.
 */
export function decodeBody(bytes: Uint8Array, encoding = '', maxBytes = MAX_BODY_BYTES): Uint8Array {
  const layers = encoding.toLowerCase().split(',').slice(-4).reverse();
  return layers.reduce((body, layer) => decodeLayer(body, layer.trim(), maxBytes), bytes);
}

/** For a live body, whose header can be trusted. Undefined for an encoding that needs no decoder, or has none here. */
export function createDecoder(encoding: string, firstBytes: Uint8Array): Transform | undefined {
  const name = encoding.trim().toLowerCase();
  const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, ZSTD_e_flush } = zlib.constants;
  if (name === 'br') return zlib.createBrotliDecompress({ finishFlush: BROTLI_OPERATION_FLUSH });
  // The editor's Node may be older than zstd.
  if (name === 'zstd') return zlib.createZstdDecompress?.({ finishFlush: ZSTD_e_flush });
  if (!['gzip', 'x-gzip', 'deflate'].includes(name)) return undefined;
  const isRaw = name === 'deflate' && ((firstBytes[0] ?? 0) & 0x0f) !== 8;
  return (isRaw ? zlib.createInflateRaw : zlib.createUnzip)({ finishFlush: Z_SYNC_FLUSH });
}

function decodeLayer(bytes: Uint8Array, encoding: string, maxBytes: number): Uint8Array {
  const codec = codecOf(bytes, encoding);
  if (!codec) return bytes;
  try {
    const decoded = DECODERS[codec](bytes, maxBytes);
    return decoded.byteLength === 0 && isUtf8(bytes) ? bytes : decoded;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_BUFFER_TOO_LARGE') return bytes;
    const limit = `${Math.round(maxBytes / 2 ** 20)} MB`;
    throw new UserError('invalid', `The compressed data expands to more than the limit of ${limit}.`, { cause: error });
  }
}

function codecOf(bytes: Uint8Array, encoding: string): Codec | undefined {
  const [first = 0, second = 0, third, fourth] = bytes;
  if (first === 0x1f && second === 0x8b) return 'gzip';
  if (first === 0x28 && second === 0xb5 && third === 0x2f && fourth === 0xfd) return 'zstd';
  if (encoding !== 'br' && encoding !== 'deflate') return undefined;
  if (isPlainText(bytes)) return undefined;
  if (encoding === 'br') return 'br';
  const hasZlibHeader = (first & 0x0f) === 8 && (first * 256 + second) % 31 === 0;
  return hasZlibHeader ? 'deflate' : 'raw-deflate';
}

/** Brotli and raw deflate have no magic bytes, but they leave control bytes or broken UTF-8, and text does not. */
function isPlainText(bytes: Uint8Array): boolean {
  const isControl = (byte: number) => byte < 9 || (byte > 13 && byte < 32);
  return isUtf8(bytes) && !bytes.subarray(0, 1024).some(isControl);
}
