/**
 * Work on bytes, with web APIs and libraries alone. Import it as `#bytes`: under Node, package.json gives that name to
 * src/runtime/node-bytes.ts, which does the same with native calls, several times as fast.
 */
import { sha1 } from '@noble/hashes/legacy.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { BrotliDecStream, initSync } from 'brotli-dec-wasm/web';
// @ts-expect-error: the package's types describe the running module, and this is its file.
import brotliModule from 'brotli-dec-wasm/web/bg.wasm' with { type: 'bytes' };
import { deflateSync, Gunzip, Inflate, Unzlib } from 'fflate';
import { Decompress as Unzstd } from 'fzstd';

export type Codec = 'gzip' | 'zstd' | 'deflate' | 'raw-deflate' | 'br';

/** Input goes in by steps, so that a bomb is stopped soon after it passes the limit. */
const STEP_BYTES = 16_384;

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder('utf-8', { ignoreBOM: true });

export const toBytes = (text: string): Uint8Array => encoder.encode(text);

/** Reads UTF-8, and keeps a byte-order mark. */
export const toText = (bytes: Uint8Array): string => decoder.decode(bytes);

/** One character for each byte, so that an index is an offset. */
export function toLatin1(bytes: Uint8Array): string {
  let text = '';
  for (let at = 0; at < bytes.length; at += STEP_BYTES) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + STEP_BYTES));
  }
  return text;
}

export const toBase64 = (bytes: Uint8Array): string => btoa(toLatin1(bytes));

/** Takes either alphabet, and passes over what is in neither. */
export function fromBase64(text: string): Uint8Array {
  const digits = text.replace(/=.*|[^\w+/-]/gs, '').replace(/[-_]/g, (digit) => (digit === '-' ? '+' : '/'));
  return Uint8Array.from(atob(digits.length % 4 === 1 ? digits.slice(0, -1) : digits), (byte) => byte.charCodeAt(0));
}

/** Each request is compared with the one before, so this goes by four bytes at a time. */
export function isSameBytes(a: Uint8Array, b: Uint8Array): boolean {
  const { length } = a;
  if (length !== b.length) return false;
  let at = 0;
  if (length >= 64) {
    const [wordsA, wordsB] = [new DataView(a.buffer, a.byteOffset), new DataView(b.buffer, b.byteOffset)];
    while (at + 4 <= length && wordsA.getInt32(at, true) === wordsB.getInt32(at, true)) at += 4;
  }
  while (at < length && a[at] === b[at]) at++;
  return at === length;
}

export function indexOfBytes(bytes: Uint8Array, part: Uint8Array, from: number): number {
  const [first = -1] = part;
  let at = bytes.indexOf(first, from);
  while (at >= 0 && !isSameBytes(bytes.subarray(at, at + part.length), part)) at = bytes.indexOf(first, at + 1);
  return at;
}

export const isUtf8 = (bytes: Uint8Array): boolean => isSameBytes(toBytes(toText(bytes)), bytes);

export function joinBytes(parts: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

/** In hex. A list of parts hashes as it would if they were joined. */
export function hashOf(content: Uint8Array | Uint8Array[] | string, algorithm: 'sha256' | 'sha1' = 'sha256'): string {
  const hash = { sha1, sha256 }[algorithm].create();
  for (const part of [content].flat()) hash.update(typeof part === 'string' ? toBytes(part) : part);
  return bytesToHex(hash.digest());
}

/** Raw deflate, as quickly as it can be done. */
export const deflate = (bytes: Uint8Array): Uint8Array => deflateSync(bytes, { level: 1 });

/** Gives what there is of a stream that was cut, and undefined past `maxBytes`. Throws where the stream is damaged. */
export function decompress(codec: Codec, bytes: Uint8Array, maxBytes: number): Uint8Array | undefined {
  const parts: Uint8Array[] = [];
  let leftBytes = maxBytes;
  const keep = (part: Uint8Array) => {
    leftBytes -= part.length;
    if (leftBytes < 0) throw new RangeError('It is past the limit.');
    parts.push(part);
  };
  try {
    if (codec === 'br') unbrotli(bytes, keep);
    else {
      const stream = new { gzip: Gunzip, deflate: Unzlib, 'raw-deflate': Inflate, zstd: Unzstd }[codec](keep);
      for (let at = 0; at < bytes.length; at += STEP_BYTES) stream.push(bytes.subarray(at, at + STEP_BYTES));
    }
  } catch (error) {
    if (leftBytes >= 0) throw error;
  }
  return leftBytes < 0 ? undefined : joinBytes(parts);
}

function unbrotli(bytes: Uint8Array, keep: (part: Uint8Array) => void): void {
  initSync({ module: brotliModule as BufferSource });
  const stream = new BrotliDecStream();
  for (let at = 0, isFull = false; isFull || at < bytes.length; ) {
    const { buf, input_offset: readBytes } = stream.dec(bytes.subarray(at, at + STEP_BYTES), STEP_BYTES);
    if (buf.length + readBytes === 0) break;
    keep(buf);
    at += readBytes;
    isFull = buf.length === STEP_BYTES;
  }
}
