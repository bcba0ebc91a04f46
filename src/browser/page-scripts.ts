/** Functions that run in the page, as source, since the bundler must not rewrite them. Each has its caller here. */
import type { Page } from './page.ts';
import type { Secrets } from './secrets.ts';

export interface Target {
  /** Such as `button "Save"`. It never holds a field's value. */
  label: string;
  /** `unknown` is whatever might hide a field, such as a frame from another site. */
  kind: 'field' | 'password' | 'control' | 'page' | 'unknown';
  /** Of a password field, so that it can be kept out of results. */
  value?: string;
}

const DESCRIBE = `function (point) {
  const look = (root) => (point ? root.elementFromPoint(point.x, point.y) : root.activeElement);
  let element = look(document);
  for (let inner; element; element = inner) {
    const frame = element.contentDocument;
    if (frame && point) {
      const { left, top } = element.getBoundingClientRect();
      point = { x: point.x - left - element.clientLeft, y: point.y - top - element.clientTop };
    }
    const root = frame ?? element.shadowRoot;
    inner = root && look(root);
    if (!inner || inner === element) break;
  }
  if (!element || element.matches('html, body:not([contenteditable])')) return { label: 'the page', kind: 'page' };
  element = element.closest('a, button, input, select, textarea, summary, label, [role]') ?? element;

  // A page that shows a password turns its field into a text field, so each one met is remembered.
  const passwords = (globalThis.passwords ??= new WeakSet());
  for (const field of element.getRootNode().querySelectorAll('input[type=password]')) passwords.add(field);
  const isButton = element.matches('input:is([type=button], [type=submit], [type=reset])');
  const isControl = isButton || element.matches('a, button, select, summary, [type=checkbox], [type=radio]');
  const isField = !isControl && (element.matches('input, textarea') || element.isContentEditable);
  const hints = ['autocomplete', 'name', 'id'].map((name) => element.getAttribute(name)).join(' ');
  const isMasked = (getComputedStyle(element).webkitTextSecurity ?? 'none') !== 'none';
  const isSecret = passwords.has(element) || isMasked || /passw|passcode|one-time-code|cc-(number|csc)/i.test(hints);

  const own = isButton ? element.value : isField ? element.placeholder || element.name : element.innerText;
  const name = (element.ariaLabel || element.labels?.[0]?.innerText || own || '').replace(/\\s+/g, ' ').trim();
  const tags = { a: 'link', input: isButton ? 'button' : element.type };
  const noun = isField ? (isSecret ? 'password field' : 'field') : (tags[element.localName] ?? element.localName);
  const label = name ? noun + ' ' + JSON.stringify(name.slice(0, 60)) : noun;
  if (isField && isSecret) return { label, kind: 'password', value: element.value ?? element.innerText };
  return { label, kind: isField ? 'field' : isControl ? 'control' : 'unknown' };
}`;

/** The element at a point, or else the one with the focus. */
export async function describeTarget(page: Page, point?: { x: number; y: number }): Promise<Target> {
  const target = await page.call<Target>(DESCRIBE, point ?? null).catch(() => undefined);
  return target ?? { label: 'the page', kind: 'unknown' };
}

const LEGIBLE = `function () {
  const read = (root) => {
    const inner = [...root.querySelectorAll('*')].flatMap((each) => each.contentDocument ?? each.shadowRoot ?? []);
    const fields = [...root.querySelectorAll('input:not([type=password], [type=hidden]), textarea')];
    return [root.body?.innerText ?? root.textContent, ...fields.map(({ value }) => value), ...inner.map(read)].join(' ');
  };
  return read(document);
}`;

/** Whether a picture of the page could show a password. One that cannot be read is taken to. */
export async function showsSecret(page: Page, secrets: Secrets): Promise<boolean> {
  if (secrets.isEmpty) return false;
  const text = await page.call<string>(LEGIBLE).catch(() => undefined);
  return text === undefined || secrets.mask(text) !== text;
}

export interface ImageLimits {
  maxEdge: number;
  maxBytes: number;
}

export interface FittedImage {
  jpeg: Buffer;
  width: number;
  height: number;
  /** The share of the original's height that is shown, from the top. */
  shown: number;
}

const FIT = `async function (base64, { maxEdge, maxBytes }) {
  const original = new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]);
  const image = await createImageBitmap(original);
  if (original.size <= maxBytes && Math.max(image.width, image.height) <= maxEdge) {
    return { width: image.width, height: image.height, shown: 1 };
  }
  // Below half size text cannot be read, so a longer page is cut instead.
  const kept = Math.min(image.height, 2 * maxEdge);
  for (let scale = Math.min(1, maxEdge / Math.max(image.width, kept)); ; scale *= 0.75) {
    const [width, height] = [image.width, kept].map((length) => Math.max(1, Math.round(length * scale)));
    const canvas = new OffscreenCanvas(width, height);
    canvas.getContext('2d').drawImage(image, 0, 0, image.width, kept, 0, 0, width, height);
    const blob = await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.65 });
    if (blob.size > maxBytes) continue;
    const characters = Array.from(new Uint8Array(await blob.arrayBuffer()), (byte) => String.fromCharCode(byte));
    return { base64: btoa(characters.join('')), width, height, shown: kept / image.height };
  }
}`;

/** Chrome does the scaling, which spares us an image library. */
export async function fitImage(page: Page, jpeg: Buffer, limits: ImageLimits): Promise<FittedImage> {
  type Fitted = Omit<FittedImage, 'jpeg'> & { base64?: string };
  const fitted = await page.call<Fitted>(FIT, jpeg.toString('base64'), limits);
  if (!fitted?.width) throw new Error('The picture could not be read. Try a smaller part of the page.');
  const { base64, ...size } = fitted;
  return { ...size, jpeg: base64 ? Buffer.from(base64, 'base64') : jpeg };
}
