/** The packed parts of the page's own file. */
import { type PagePart, partId } from '../../src/core/protocol/page.ts';

const elementOf = (part: PagePart) => document.getElementById(partId(part));

export const hasPart = (part: PagePart): boolean => elementOf(part) !== null;

/** Resolves once the browser has read past that part, or to the end of the file. */
export function parsed(part?: PagePart): Promise<void> {
  return new Promise((resolve) => {
    const observer = new MutationObserver(check);
    function check(): void {
      if (document.readyState === 'loading' && !(part && elementOf(part)?.nextSibling)) return;
      observer.disconnect();
      resolve();
    }
    observer.observe(document.body, { childList: true });
    document.addEventListener('DOMContentLoaded', check);
    check();
  });
}

/** Still gzipped. */
export function readPart(part: PagePart): Uint8Array<ArrayBuffer> {
  const base64 = elementOf(part)?.textContent ?? '';
  const { fromBase64 } = Uint8Array as { fromBase64?: (text: string) => Uint8Array<ArrayBuffer> };
  if (fromBase64) return fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

export async function unpack(part: PagePart): Promise<Uint8Array<ArrayBuffer>> {
  await parsed(part);
  try {
    const zipped = new Response(readPart(part)).body;
    return new Uint8Array(await new Response(zipped?.pipeThrough(new DecompressionStream('gzip'))).arrayBuffer());
  } catch (cause) {
    throw new Error(`Its part “${part}” is missing or damaged.`, { cause });
  }
}

export const unpackText = async (part: PagePart): Promise<string> => new TextDecoder().decode(await unpack(part));

/** The page's policy holds the hash of each script that may run. It is removed, so that Save Page As does not keep it. */
export function runScript(text: string): void {
  document.head.appendChild(Object.assign(document.createElement('script'), { text })).remove();
}
