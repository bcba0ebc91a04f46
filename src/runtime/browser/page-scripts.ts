/** Functions that run in the page, as source, since the bundler must not rewrite them. Each has its caller here. */
import type { PageOption } from '../../core/protocol/browser.ts';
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

/** The element at a point, or else the one with the focus, through whichever frames and shadow roots can be read. */
const FIND = `((point) => {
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
  return element;
})`;

const DESCRIBE = `function (point) {
  let element = ${FIND}(point);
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

  const holdsValue = isField || element.matches('select');
  const own = isButton ? element.value : holdsValue ? element.placeholder || element.name : element.innerText;
  // A label around a select would name all of its options too.
  const caption = element.labels?.[0]?.innerText.replace(holdsValue ? element.innerText : '', '');
  const name = (element.ariaLabel || caption || own || '').replace(/\\s+/g, ' ').trim();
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

export async function markFocus(page: Page): Promise<void> {
  await page.call(`function () { globalThis.focused = ${FIND}(); }`);
}

export interface Field {
  /** `editor` takes text but has no value to read back. `set` and `refused` are of a picker, given the text here. */
  state: 'field' | 'editor' | 'set' | 'refused' | 'unfit';
  type: string;
}

const CHECK_FIELD = `function ({ box, text, pickers }) {
  const element = ${FIND}();
  const is = (state) => ({ state, type: element?.type ?? '' });
  // A frame from another site, or a closed shadow root, hides its field.
  if (element?.matches('iframe') || (element?.localName.includes('-') && !element.isContentEditable)) return is('editor');
  // Where the focus has not moved, the target either had it or cannot take it.
  if (element === globalThis.focused) {
    let { left, top, width, height } = element.getBoundingClientRect();
    const holds = () => Math.abs(box.x + box.width / 2 - left - width / 2) <= width / 2 && Math.abs(box.y + box.height / 2 - top - height / 2) <= height / 2;
    for (let frame = element; !holds(); ) {
      frame = frame.ownerDocument.defaultView.frameElement;
      if (!frame) return is('unfit');
      left += frame.getBoundingClientRect().left + frame.clientLeft;
      top += frame.getBoundingClientRect().top + frame.clientTop;
    }
  }
  if (element?.isContentEditable) return is('editor');
  if (!element?.matches('input, textarea') || element.readOnly) return is('unfit');
  if (!pickers.includes(element.type)) return is(element.matches(':read-write') ? 'field' : 'unfit');
  const trial = element.cloneNode();
  trial.value = text;
  if (trial.value.toLowerCase() !== text.toLowerCase()) return is('refused');
  element.value = text;
  for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return is('set');
}`;

/** What has the focus, now that the element in `box` was offered it. Call `markFocus` before the offer. */
export function checkField(page: Page, offer: { box: unknown; text: string; pickers: string[] }) {
  return page.call<Field>(CHECK_FIELD, offer);
}

const OPEN_LIST = `function (point) {
  const list = ${FIND}(point);
  if (!list?.matches('select:enabled:not([multiple])') || list.size > 1) return undefined;
  if (getComputedStyle(list).appearance === 'base-select') return undefined;
  list.focus();
  globalThis.listed = [...list.options].filter((option) => getComputedStyle(option).display !== 'none');
  return listed.map((option) => ({
    label: option.label.slice(0, 200),
    isSelected: option.selected,
    isDisabled: option.matches(':disabled'),
  }));
}`;

/** The options of the `<select>` at a point, if Chrome would draw its list outside the page. It takes the focus. */
export function openList(page: Page, point: { x: number; y: number }): Promise<PageOption[] | undefined> {
  return page.call<PageOption[]>(OPEN_LIST, point).catch(() => undefined);
}

const CHOOSE = `function (position) {
  const option = globalThis.listed?.[position];
  if (!option?.isConnected || option.matches(':disabled')) return false;
  if (option.selected) return true;
  option.selected = true;
  const list = option.closest('select');
  for (const type of ['input', 'change']) list.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return true;
}`;

/** Chooses from what `openList` last gave. False where the page has since taken that option away. */
export async function chooseOption(page: Page, position: number): Promise<boolean> {
  // A dialog that the choice raises holds the answer.
  return (await page.call<boolean>(CHOOSE, position)) ?? page.dialog !== undefined;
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
