/** Describes an image or document by what decides its cost, so that its base64 never passes for text. */
import { createHash } from 'node:crypto';
import type { Media } from './call.ts';

/** A JPEG's size follows its metadata, which can hold a whole thumbnail. */
const HEADER_BASE64_CHARS = 262_144;

type Size = Pick<Media, 'width' | 'height'>;

/** `source` is a data URL, an address or a file id. */
export function linkedMedia(source: string, mimeType: string, detail = ''): Media {
  const dataUrl = /^data:([^;,]*)[^,]*,/.exec(source.slice(0, 256));
  const media: Media = dataUrl
    ? inlineMedia(source.slice(dataUrl[0].length), dataUrl[1] || mimeType)
    : { type: 'media', mimeType, fingerprint: fingerprintOf(source) };
  return detail ? { ...media, detail } : media;
}

export function inlineMedia(base64: string, mimeType: string): Media {
  const sizeBytes = Buffer.byteLength(base64, 'base64');
  const media: Media = { type: 'media', mimeType, fingerprint: fingerprintOf(base64), sizeBytes };
  if (base64.startsWith('JVBER')) return { ...media, mimeType: 'application/pdf', pages: countPages(base64) };
  return { ...media, ...imageSize(Buffer.from(base64.slice(0, HEADER_BASE64_CHARS), 'base64')) };
}

export function fingerprintOf(text: string): string {
  return createHash('sha1').update(text).digest('hex').slice(0, 16);
}

/** Page objects inside compressed streams are not seen, so this is a lower bound. */
function countPages(base64: string): number {
  const source = Buffer.from(base64, 'base64').toString('latin1');
  return source.match(/\/Type\s{0,8}\/Page\b/g)?.length ?? 1;
}

function imageSize(bytes: Buffer): Size {
  if (bytes.length < 30) return {};
  const magic = bytes.toString('latin1', 0, 16);
  if (magic.startsWith('\x89PNG')) return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
  if (magic.startsWith('GIF8')) return { width: bytes.readUInt16LE(6), height: bytes.readUInt16LE(8) };
  if (magic.startsWith('\xff\xd8')) return jpegSize(bytes);
  if (magic.endsWith('WEBPVP8X')) return { width: bytes.readUIntLE(24, 3) + 1, height: bytes.readUIntLE(27, 3) + 1 };
  if (magic.endsWith('WEBPVP8 ')) {
    return { width: bytes.readUInt16LE(26) & 0x3fff, height: bytes.readUInt16LE(28) & 0x3fff };
  }
  if (magic.endsWith('WEBPVP8L')) {
    const bits = bytes.readUInt32LE(21);
    return { width: (bits & 0x3fff) + 1, height: ((bits >> 14) & 0x3fff) + 1 };
  }
  return {};
}

function jpegSize(bytes: Buffer): Size {
  for (let at = 2; at + 9 <= bytes.length && bytes[at] === 0xff; at += 2 + bytes.readUInt16BE(at + 2)) {
    const marker = bytes.readUInt8(at + 1);
    const startsFrame = marker >= 0xc0 && marker <= 0xcf && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (startsFrame) return { width: bytes.readUInt16BE(at + 7), height: bytes.readUInt16BE(at + 5) };
  }
  return {};
}
