/** The packed parts of the page's own file. */
import { type PagePart, partId } from '../../src/core/protocol/page.ts';

export const hasPart = (part: PagePart): boolean => document.getElementById(partId(part)) !== null;

/** Still gzipped. */
export function readPart(part: PagePart): Uint8Array<ArrayBuffer> {
  const base64 = document.getElementById(partId(part))?.textContent;
  if (!base64) throw new Error(`The file has lost its part “${part}”. It may have been cut short.`);
  const { fromBase64 } = Uint8Array as { fromBase64?: (text: string) => Uint8Array<ArrayBuffer> };
  if (fromBase64) return fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

export function unpack(part: PagePart): Response {
  const zipped = new Response(readPart(part)).body;
  return new Response(zipped?.pipeThrough(new DecompressionStream('gzip')));
}

/** The page's policy holds the hash of each script that may run. It is removed, so that Save Page As does not keep it. */
export function runScript(text: string): void {
  document.head.appendChild(Object.assign(document.createElement('script'), { text })).remove();
}
