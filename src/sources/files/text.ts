import { constants, isUtf8 } from 'node:buffer';
import { decodeBody } from '../../core/log/compression.ts';
import { MAX_FILE_BYTES } from '../../core/log/recording.ts';
import { UserError } from '../../core/log/user-error.ts';

const TRANSCODE_STEP_BYTES = 2 ** 20;
const GZIP_IN_BASE64 = 'H4sI';

/** A file's text as UTF-8 with no byte-order mark, however it was compressed and encoded. */
export function readAsUtf8(file: Uint8Array): Buffer {
  // Twice, because a recording is gzipped already and may be gzipped again for the journey.
  const plain = decodeBody(withoutBase64(file), 'gzip, gzip', MAX_FILE_BYTES);
  const bytes = Buffer.from(plain.buffer, plain.byteOffset, plain.byteLength);
  const start = bytes.toString('hex', 0, 4);
  if (start.startsWith('1f8b')) throw new UserError('invalid', 'Its gzip data is damaged.');
  if (/^(?:fffe0000|0000feff)/.test(start)) throw new UserError('invalid', 'It is UTF-32. Save it as UTF-8.');
  if (/^(?:fffe|..00..00)/.test(start)) return transcode(bytes, 'utf-16le');
  if (/^(?:feff|00..00..)/.test(start)) return transcode(bytes, 'utf-16be');
  if (start.startsWith('efbbbf')) return bytes.subarray(3);
  return isUtf8(bytes) || hasUtf8Character(bytes) ? bytes : transcode(bytes, 'windows-1252');
}

/** A vcrpy serializer has to return text, so one that gzips wraps the result in base64. */
function withoutBase64(file: Uint8Array): Uint8Array {
  const bytes = Buffer.from(file.buffer, file.byteOffset, file.byteLength);
  const isWrapped = bytes.length <= constants.MAX_STRING_LENGTH && bytes.toString('latin1', 0, 4) === GZIP_IN_BASE64;
  return isWrapped ? Buffer.from(bytes.toString('latin1'), 'base64') : file;
}

/** Tells UTF-8 with a damaged byte from a file in a Windows code page. */
function hasUtf8Character(bytes: Buffer): boolean {
  return bytes.some((byte, at) => {
    if (byte < 0xc2) return false;
    const length = byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
    return isUtf8(bytes.subarray(at, at + length));
  });
}

function transcode(bytes: Buffer, encoding: string): Buffer {
  const decoder = new TextDecoder(encoding);
  const parts: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += TRANSCODE_STEP_BYTES) {
    parts.push(Buffer.from(decoder.decode(bytes.subarray(at, at + TRANSCODE_STEP_BYTES), { stream: true })));
  }
  return Buffer.concat(parts);
}
