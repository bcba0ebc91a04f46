import { type Codec, decompress, isUtf8 } from '#bytes';
import { UserError } from './user-error.ts';

export const MAX_BODY_BYTES = 256 * 2 ** 20;

/**
 * Undoes a `Content-Encoding`. Magic bytes outrank the header, because recorders keep the header after decoding the
 * body. What cannot be decoded comes back as it is, the same object. Throws only past `maxBytes`.
 */
export function decodeBody(bytes: Uint8Array, encoding = '', maxBytes = MAX_BODY_BYTES): Uint8Array {
  const layers = encoding.toLowerCase().split(',').slice(-4).reverse();
  return layers.reduce((body, layer) => decodeLayer(body, layer.trim(), maxBytes), bytes);
}

function decodeLayer(bytes: Uint8Array, encoding: string, maxBytes: number): Uint8Array {
  const codec = codecOf(bytes, encoding);
  if (!codec) return bytes;
  let decoded: Uint8Array | undefined;
  try {
    decoded = decompress(codec, bytes, maxBytes);
  } catch {
    return bytes;
  }
  if (decoded) return decoded.byteLength === 0 && isUtf8(bytes) ? bytes : decoded;
  const limit = `${Math.round(maxBytes / 2 ** 20)} MB`;
  throw new UserError('invalid', `The compressed data expands to more than the limit of ${limit}.`);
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
