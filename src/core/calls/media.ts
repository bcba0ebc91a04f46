/** Describes an image or document by what decides its cost, so that its base64 never passes for text. */
import { imageSize } from 'image-size';
import { fromBase64, hashOf, toLatin1 } from '#bytes';
import type { Media } from './call.ts';

/** A JPEG's size follows its metadata, which can hold a whole thumbnail. */
const HEADER_BASE64_CHARS = 262_144;
/** Those that providers price by size. Some other formats have no magic bytes, and raw audio would pass for them. */
const PICTURE_TYPES = ['png', 'jpg', 'gif', 'webp'];

/** `source` is a data URL, an address or a file id. */
export function linkedMedia(source: string, mimeType: string, detail = ''): Media {
  const dataUrl = /^data:([^;,]*)[^,]*,/.exec(source.slice(0, 256));
  const media: Media = dataUrl
    ? inlineMedia(source.slice(dataUrl[0].length), dataUrl[1] || mimeType)
    : { type: 'media', mimeType, fingerprint: fingerprintOf(source) };
  return detail ? { ...media, detail } : media;
}

export function inlineMedia(base64: string, mimeType: string): Media {
  const sizeBytes = Math.floor(((base64.length - (/=*$/.exec(base64.slice(-2))?.[0].length ?? 0)) * 3) / 4);
  const media: Media = { type: 'media', mimeType, fingerprint: fingerprintOf(base64), sizeBytes };
  if (base64.startsWith('JVBER')) return { ...media, mimeType: 'application/pdf', pages: countPages(base64) };
  return { ...media, ...sizeOf(fromBase64(base64.slice(0, HEADER_BASE64_CHARS))) };
}

export function fingerprintOf(text: string): string {
  return hashOf(text, 'sha1').slice(0, 16);
}

/** Page objects inside compressed streams are not seen, so this is a lower bound. */
function countPages(base64: string): number {
  const source = toLatin1(fromBase64(base64));
  return source.match(/\/Type\s{0,8}\/Page\b/g)?.length ?? 1;
}

function sizeOf(bytes: Uint8Array): Pick<Media, 'width' | 'height'> {
  try {
    const { type = '', width, height } = imageSize(bytes);
    return PICTURE_TYPES.includes(type) ? { width, height } : {};
  } catch {
    // Audio, video and damaged pictures have no size.
    return {};
  }
}
