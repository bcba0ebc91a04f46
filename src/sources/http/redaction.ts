/**
 * Keeps credentials out of the log. They are found by where they travel (a header, a cookie, a query parameter, a URL's
 * userinfo, a few fields of a body), and their values are then removed from the whole exchange, as servers echo them.
 */
import { percentDecoded } from '../../core/text/file-links.ts';
import { KEY_SHAPE } from '../../core/text/key-shape.ts';
import { fromBase64, indexOfBytes, isSameBytes, joinBytes, toBytes, toLatin1, toText } from '#bytes';
import type { HeaderList } from '../../core/log/events.ts';
import { headerValue } from '../../core/log/exchange.ts';

const REDACTED = 'REDACTED';
const REDACTED_BYTES = toBytes(REDACTED);

const CREDENTIAL_NAME =
  /(?:^|[-_.])(?:auth|authorization|authentication|cookie2?|(?:api|access|secret|subscription)?key|(?:access|api|auth|id|refresh|session)?token|(?:client)?secret|password|passwd|credentials?|signature|sig|jwt|assertion|websocket-protocol)$/i;
/**
 * A JSON field, as in a token exchange or an MCP server's entry. Quotes inside a string are escaped, so prose is safe.
 * Finding the end of the name first, and only then looking back at it, is several times quicker.
 */
const CREDENTIAL_FIELD =
  /[ynt]" ?: ?"(?<=(?:api[_-]?key|(?:access|refresh|authorization|"id)_?token|client_?secret|"authorization)" ?: ?")([^"\\]{8,4000})"/gi;
const MAX_FIELD_BYTES = 4096;
/** Small enough that each step's string is collected young. */
const SCAN_STEP_BYTES = 64 * 1024;
/** Named like credentials, but only labels. */
const HARMLESS_NAME = /(?:idempotency|cache|websocket|surrogate|partition)[-_]?key$|(?:page|next)[-_]?token$/i;

/** Local servers take dummy keys such as `ollama` or `not-needed`, and removing those from prose would damage it. */
const MIN_SECRET_CHARS = 8;
const MIN_WORDLIKE_SECRET_CHARS = 16;
/** Each costs a pass over the body. */
const MAX_SECRETS = 64;

/** For text that names no credential, such as a log in which a tool printed a `.env`. */
export function withoutKeys(text: string): string {
  return text.replace(KEY_SHAPE, REDACTED);
}

export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(name) && !HARMLESS_NAME.test(name);
}

/** Learns the credentials of one exchange from its URL and headers, and removes them from the rest. */
export class Redactor {
  /** Longest first, so that one which contains another goes whole. */
  #secrets: Uint8Array[] = [];
  #held: Uint8Array = new Uint8Array();
  #isFirstPiece = true;

  /** Call on all of a message's URL and headers before redacting any of it. */
  learn(headers: HeaderList, url = ''): void {
    replaceUrlCredentials(url, (value) => this.#add(value));
    for (const [name, value] of headers) {
      if (!isCredentialName(name)) replaceUrlCredentials(value, (inUrl) => this.#add(inUrl));
      else if (name.includes('cookie')) this.#addCookies(name, value);
      else if (name.endsWith('protocol')) this.#addProtocols(value);
      else this.#addAuthorization(value);
    }
  }

  /** For a URL or a message. */
  text(text: string): string {
    const cleaned = replaceUrlCredentials(text, () => {});
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(toText(secret), REDACTED), cleaned);
  }

  headers(headers: HeaderList): HeaderList {
    return headers.map(([name, value]) => [name, isCredentialName(name) ? REDACTED : this.text(value)]);
  }

  /** Returns the same object when there is nothing to remove. */
  wholeBody(bytes: Uint8Array, headers: HeaderList): Uint8Array {
    if (headerValue(headers, 'content-type')?.includes('x-www-form-urlencoded')) {
      replaceUrlCredentials(`?${toText(bytes)}`, (value) => this.#add(value));
    }
    this.#learnFields(bytes);
    return this.#secrets.reduce(removeSecret, bytes);
  }

  /** For a body in pieces. An ending that could be the start of a credential waits for the next piece, or `rest`. */
  piece(bytes: Uint8Array): Uint8Array {
    const joined = this.#held.length > 0 ? joinBytes([this.#held, bytes]) : bytes;
    // An answer that hands out a token is short, and comes in one piece.
    if (this.#isFirstPiece) this.#learnFields(joined);
    this.#isFirstPiece = false;
    if (this.#secrets.length === 0) return bytes;
    const cleaned = this.#secrets.reduce(removeSecret, joined);
    const cut = Math.min(...this.#secrets.map((secret) => startOfPartial(cleaned, secret)));
    this.#held = cleaned.subarray(cut);
    return cleaned.subarray(0, cut);
  }

  rest(): Uint8Array {
    return this.#held;
  }

  #learnFields(json: Uint8Array): void {
    for (let at = 0; at < json.length; at += SCAN_STEP_BYTES) {
      const text = toLatin1(json.subarray(at, at + SCAN_STEP_BYTES + MAX_FIELD_BYTES));
      for (const [, value = ''] of text.matchAll(CREDENTIAL_FIELD)) this.#addAuthorization(value);
    }
  }

  #addAuthorization(value: string): void {
    const [, scheme, token = value] = /^(\w+) +(\S+)$/.exec(value.trim()) ?? [];
    this.#add(token);
    if (scheme?.toLowerCase() !== 'basic') return;
    for (const part of toText(fromBase64(token)).split(':')) this.#add(part);
  }

  /** A browser's WebSocket can set no other header, so its key goes here, as in `openai-insecure-api-key.KEY`. */
  #addProtocols(value: string): void {
    for (const protocol of value.split(',')) this.#add(protocol.trim().replace(/^[\w-]*(?:key|token|bearer)\./i, ''));
  }

  /** Short cookies are preferences, and may well be in the body for another reason. */
  #addCookies(name: string, value: string): void {
    for (const pair of value.split(';', name.startsWith('set-') ? 1 : MAX_SECRETS)) {
      const cookie = pair.slice(pair.indexOf('=') + 1).trim();
      if (cookie.length >= MIN_WORDLIKE_SECRET_CHARS) this.#add(cookie);
    }
  }

  #add(value: string): void {
    const isWordlike = /^[a-z_ *<>[\]-]*$/i.test(value);
    if (value.length < (isWordlike ? MIN_WORDLIKE_SECRET_CHARS : MIN_SECRET_CHARS)) return;
    const plain = value.toWellFormed();
    const inJson = JSON.stringify(plain).slice(1, -1);
    for (const form of new Set([plain, encodeURIComponent(plain), inJson, inJson.replaceAll('/', '\\/')])) {
      const secret = toBytes(form);
      if (this.#secrets.length >= MAX_SECRETS || this.#secrets.some((known) => isSameBytes(known, secret))) continue;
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

function removeSecret(bytes: Uint8Array, secret: Uint8Array): Uint8Array {
  const parts: Uint8Array[] = [];
  let from = 0;
  for (let at = indexOfBytes(bytes, secret, 0); at >= 0; at = indexOfBytes(bytes, secret, from)) {
    parts.push(bytes.subarray(from, at), REDACTED_BYTES);
    from = at + secret.length;
  }
  return parts.length === 0 ? bytes : joinBytes([...parts, bytes.subarray(from)]);
}

/** Where the longest ending of `bytes` that begins `secret` starts, or the length of `bytes` if there is none. */
function startOfPartial(bytes: Uint8Array, secret: Uint8Array): number {
  for (let at = Math.max(0, bytes.length - secret.length + 1); at < bytes.length; at++) {
    if (bytes[at] === secret[0] && isSameBytes(bytes.subarray(at), secret.subarray(0, bytes.length - at))) return at;
  }
  return bytes.length;
}
