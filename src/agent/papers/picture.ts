import type { Picture } from './paper.ts';

const KINDS = [
  { mimeType: 'image/png', extension: 'png', start: /^\x89PNG/ },
  { mimeType: 'image/jpeg', extension: 'jpg', start: /^\xff\xd8\xff/ },
  { mimeType: 'image/gif', extension: 'gif', start: /^GIF8/ },
  { mimeType: 'image/webp', extension: 'webp', start: /^RIFF.{4}WEBP/s },
  { mimeType: 'image/svg+xml', extension: 'svg', start: /^(?!.*<html\b.*<svg).*<svg[\s>]/is },
];

/** Goes by the bytes, since a server can answer an image's address with an error page. */
export function recognizePicture(bytes: Uint8Array): (Picture & { extension: string }) | undefined {
  const head = Buffer.from(bytes.subarray(0, 1024)).toString('latin1');
  const kind = KINDS.find(({ start }) => start.test(head));
  return kind && { bytes, mimeType: kind.mimeType, extension: kind.extension };
}
