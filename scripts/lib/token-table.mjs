// A hash table from a token's text to its rank, in one block of bytes, so that it is ready as soon as it is read.
// It holds the slots, then where each rank's text ends, then the texts in UTF-16.
const SLOTS = 393_241;
const RANKS = 200_000;

function slotOf(text) {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x9e3779b1) + 1;
  return (hash >>> 1) % SLOTS;
}

function partsOf(buffer) {
  return {
    slots: new Uint32Array(buffer, 0, SLOTS),
    ends: new Uint32Array(buffer, 4 * SLOTS, RANKS + 1),
    units: new Uint16Array(buffer, 4 * (SLOTS + RANKS + 1)),
  };
}

/** Of the tokenizer's list: the tokens that it must be `given` with their ranks, and the `texts` for the table. */
export function splitTokens(tokens) {
  const given = [];
  const texts = tokens.map((token, rank) => {
    const isText = typeof token === 'string';
    if (!isText || (token.length === 1 && token < '\x80')) given.push([rank, token]);
    return isText ? token : textOfBytes(token);
  });
  return { given, texts };
}

/** A token that begins with a byte-order mark is listed as bytes, but looked up as text. */
function textOfBytes(bytes) {
  const hasMark = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  const text = hasMark ? new TextDecoder('utf-8', { ignoreBOM: true }).decode(Uint8Array.from(bytes)) : '';
  return text.includes('\ufffd') ? '' : text;
}

/** The tokenizer's list again, from what `splitTokens` and `writeTokenTable` made of it. */
export function joinTokens(given, buffer) {
  const { ends, units } = partsOf(buffer);
  const all = new TextDecoder('utf-16le', { ignoreBOM: true }).decode(units);
  const tokens = Array.from({ length: ends.indexOf(units.length) }, (_, rank) => all.slice(ends[rank], ends[rank + 1]));
  for (const [rank, token] of given) tokens[rank] = token;
  return tokens;
}

/** `texts` is in order of rank, and empty where a token is no text. */
export function writeTokenTable(texts) {
  const buffer = new ArrayBuffer(4 * (SLOTS + RANKS + 1) + 2 * texts.join('').length);
  const { slots, ends, units } = partsOf(buffer);
  for (const [rank, text] of texts.entries()) {
    ends[rank + 1] = ends[rank] + text.length;
    if (text === '') continue;
    for (let at = 0; at < text.length; at++) units[ends[rank] + at] = text.charCodeAt(at);
    let slot = slotOf(text);
    while (slots[slot] !== 0) slot = (slot + 1) % SLOTS;
    slots[slot] = rank + 1;
  }
  return new Uint8Array(buffer);
}

/** A map that begins with every token in it. The tokenizer adds the words that it has merged. */
export class TokenMap extends Map {
  #parts;

  constructor(buffer) {
    super();
    this.#parts = partsOf(buffer);
  }

  get(text) {
    const { slots, ends, units } = this.#parts;
    for (let slot = slotOf(text); slots[slot] !== 0; slot = (slot + 1) % SLOTS) {
      const rank = slots[slot] - 1;
      const start = ends[rank];
      if (ends[rank + 1] - start !== text.length) continue;
      let at = 0;
      while (at < text.length && units[start + at] === text.charCodeAt(at)) at++;
      if (at === text.length) return rank;
    }
    return super.get(text);
  }
}
