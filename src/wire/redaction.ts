/**
 * Keeps credentials out of the log. They are found by where they travel (a header, a cookie, a query parameter, a URL's
 * userinfo), and their values are then removed from everything else in the exchange, because servers echo them.
 */
import type { HeaderList } from '../log/events.ts';

export const REDACTED = 'REDACTED';
const REDACTED_BYTES = Buffer.from(REDACTED);

const CREDENTIAL_NAME =
  /(?:^|[-_.])(?:auth|authorization|authentication|cookie2?|(?:api|access|secret|subscription)?key|(?:access|api|auth|id|refresh|session)?token|(?:client)?secret|password|passwd|credentials?|signature|sig|jwt|assertion)$/i;
/** Named like credentials, but only labels. */
const HARMLESS_NAME = /(?:idempotency|cache|websocket|surrogate|partition)[-_]?key$|(?:page|next)[-_]?token$/i;

/** Local servers take dummy keys such as `ollama` or `not-needed`, and removing those from prose would damage it. */
const MIN_SECRET_CHARS = 8;
const MIN_WORDLIKE_SECRET_CHARS = 16;
/** Each costs a pass over the body. */
const MAX_SECRETS = 64;

export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(name) && !HARMLESS_NAME.test(name);
}

/** Learns the credentials of one exchange from its URL and headers, and removes them from the rest. */
export class Redactor {
  /** Longest first, so that one which contains another goes whole. */
  #secrets: Buffer[] = [];
  #held: Buffer = Buffer.alloc(0);

  /** Call on all of a message's URL and headers before redacting any of it. */
  learn(headers: HeaderList, url = ''): void {
    replaceUrlCredentials(url, (value) => this.#add(value));
    for (const [name, value] of headers) {
      if (!isCredentialName(name)) replaceUrlCredentials(value, (inUrl) => this.#add(inUrl));
      else if (name.includes('cookie')) this.#addCookies(name, value);
      else this.#addAuthorization(value);
    }
  }

  /** For a URL or a message. */
  text(text: string): string {
    const cleaned = replaceUrlCredentials(text, () => {});
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret.toString(), REDACTED), cleaned);
  }

  headers(headers: HeaderList): HeaderList {
    return headers.map(([name, value]) => [name, isCredentialName(name) ? REDACTED : this.text(value)]);
  }

  /** Returns the same object when there is nothing to remove. */
  body(bytes: Uint8Array): Uint8Array {
    return this.#secrets.reduce(removeSecret, bytes);
  }

  /** For a body in pieces. An ending that could be the start of a credential waits for the next piece, or `rest`. */
  piece(bytes: Uint8Array): Uint8Array {
    if (this.#secrets.length === 0) return bytes;
    const cleaned = asBuffer(this.body(this.#held.length ? Buffer.concat([this.#held, bytes]) : bytes));
    const cut = Math.min(...this.#secrets.map((secret) => startOfPartial(cleaned, secret)));
    this.#held = cleaned.subarray(cut);
    return cleaned.subarray(0, cut);
  }

  rest(): Uint8Array {
    return this.#held;
  }

  #addAuthorization(value: string): void {
    const [, scheme, token = value] = /^(\w+) +(\S+)$/.exec(value.trim()) ?? [];
    this.#add(token);
    if (scheme?.toLowerCase() !== 'basic') return;
    for (const part of Buffer.from(token, 'base64').toString().split(':')) this.#add(part);
  }

  /** Short cookies are preferences, and may well be in the body for another reason. */
  #addCookies(name: string, value: string): void {
    for (const pair of value.split(';', name.startsWith('set-') ? 1 : MAX_SECRETS)) {
      const cookie = pair.slice(pair.indexOf('=') + 1).trim();
      if (cookie.length >= MIN_WORDLIKE_SECRET_CHARS) this.#add(cookie);
    }
  }

  #add(value: string): void {
    const isWordlike = /^[a-z_ -]*$/i.test(value);
    if (value.length < (isWordlike ? MIN_WORDLIKE_SECRET_CHARS : MIN_SECRET_CHARS)) return;
    const plain = value.toWellFormed();
    const inJson = JSON.stringify(plain).slice(1, -1);
    for (const form of new Set([plain, encodeURIComponent(plain), inJson, inJson.replaceAll('/', '\\/')])) {
      const secret = Buffer.from(form);
      if (this.#secrets.length >= MAX_SECRETS || this.#secrets.some((known) => known.equals(secret))) continue;
      this.#secrets.push(secret);
    }
    this.#secrets.sort((a, b) => b.length - a.length);
  }
}

/** Works on the text, so the rest of a URL stays as it was sent, and URLs inside other text are covered too. */
function replaceUrlCredentials(text: string, onValue: (value: string) => void): string {
  const found = (value: string) => {
    onValue(value);
    onValue(percentDecoded(value));
  };
  return text
    .replace(/:\/\/([^/?#\s]+)@/g, (_match, userinfo: string) => {
      for (const part of userinfo.split(':')) found(part);
      return '://';
    })
    .replace(/([?&#])([\w.%-]{1,64})=([^&#\s]+)/g, (match, separator: string, name: string, value: string) => {
      if (!isCredentialName(percentDecoded(name))) return match;
      found(value);
      return `${separator}${name}=${REDACTED}`;
    });
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function removeSecret(bytes: Uint8Array, secret: Buffer): Uint8Array {
  const buffer = asBuffer(bytes);
  const parts: Buffer[] = [];
  let from = 0;
  for (let at = buffer.indexOf(secret); at >= 0; at = buffer.indexOf(secret, from)) {
    parts.push(buffer.subarray(from, at), REDACTED_BYTES);
    from = at + secret.length;
  }
  return parts.length === 0 ? bytes : Buffer.concat([...parts, buffer.subarray(from)]);
}

/** Where the longest ending of `bytes` that begins `secret` starts, or the length of `bytes` if there is none. */
function startOfPartial(bytes: Buffer, secret: Buffer): number {
  for (let at = Math.max(0, bytes.length - secret.length + 1); at < bytes.length; at++) {
    if (bytes[at] === secret[0] && secret.compare(bytes, at, bytes.length, 0, bytes.length - at) === 0) return at;
  }
  return bytes.length;
}
