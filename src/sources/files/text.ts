import { UTF_16BE, UTF_16LE, UTF_32BE, UTF_32LE } from 'chardet/lib/encoding/unicode.js';
import utf8 from 'chardet/lib/encoding/utf8.js';
import { fromBase64, isUtf8, joinBytes, toBytes, toLatin1 } from '#bytes';
import { decodeBody } from '../../core/log/compression.ts';
import { MAX_FILE_BYTES } from '../../core/log/recording-format.ts';
import { UserError } from '../../core/log/user-error.ts';

const TRANSCODE_STEP_BYTES = 2 ** 20;
const MAX_STRING_CHARS = 2 ** 29 - 24;
const GZIP_IN_BASE64 = 'H4sI';

/** A CommonJS module's default export is its whole `exports`, which its types do not say. */
const Utf8 = (utf8 as unknown as { default: typeof utf8 }).default;
/** chardet's `detect` also tries some twenty code pages, at a few megabytes a second, and takes JSON for any of them. */
const RECOGNISERS = [Utf8, UTF_16BE, UTF_16LE, UTF_32BE, UTF_32LE].map((Recogniser) => new Recogniser());

/** The name of the text's Unicode encoding, if it has one. */
export function unicodeEncodingOf(bytes: Uint8Array): string | undefined {
  if (isUtf8(bytes) && !bytes.includes(0)) return 'UTF-8';
  const { length } = bytes;
  const input = { rawInput: bytes, rawLen: length, inputBytes: bytes, inputLen: length, byteStats: [], c1Bytes: false };
  const matches = RECOGNISERS.flatMap((recogniser) => recogniser.match(input) ?? []);
  return matches.sort((a, b) => b.confidence - a.confidence)[0]?.name;
}

/** A file's text as UTF-8 with no byte-order mark, however it was compressed and encoded. */
export function readAsUtf8(file: Uint8Array): Uint8Array {
  // A vcrpy serializer has to return text, so one that gzips wraps the result in base64.
  const isWrapped = file.length <= MAX_STRING_CHARS && toLatin1(file.subarray(0, 4)) === GZIP_IN_BASE64;
  // Twice, because a recording is gzipped already and may be gzipped again for the journey.
  const bytes = decodeBody(isWrapped ? fromBase64(toLatin1(file)) : file, 'gzip, gzip', MAX_FILE_BYTES);
  const start = toLatin1(bytes.subarray(0, 3));
  if (start.startsWith('\x1f\x8b')) throw new UserError('invalid', 'Its gzip data is damaged.');
  if (start === '\xef\xbb\xbf') return bytes.subarray(3);
  const encoding = unicodeEncodingOf(bytes) ?? 'windows-1252';
  if (encoding.startsWith('UTF-32')) throw new UserError('invalid', 'It is UTF-32. Save it as UTF-8.');
  return encoding === 'UTF-8' ? bytes : transcode(bytes, encoding);
}

/** By steps, since a file may be longer than the longest string. */
function transcode(bytes: Uint8Array, encoding: string): Uint8Array {
  const decoder = new TextDecoder(encoding);
  const parts: Uint8Array[] = [];
  for (let at = 0; at < bytes.length; at += TRANSCODE_STEP_BYTES) {
    parts.push(toBytes(decoder.decode(bytes.subarray(at, at + TRANSCODE_STEP_BYTES), { stream: true })));
  }
  return joinBytes(parts);
}
