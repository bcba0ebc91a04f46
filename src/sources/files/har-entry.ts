/** Each request repeats the one before it, so the text of a long one is unescaped only from where the two part. */
import { joinBytes, toBytes } from '#bytes';
import {
  charAt,
  endOfJsonValue,
  findMember,
  isRecord,
  parseScannedJson,
  sharedLength,
} from '../../core/log/json-scan.ts';

const SHORT_ENTRY_BYTES = 8192;
const QUOTE = toBytes('"');
/** A comma is never inside an escape or a character, so a string can be cut at one. */
const COMMA = 44;

export class HarEntryParser {
  private last?: { literal: Uint8Array; body: Uint8Array };

  /** As `JSON.parse`, except that `request.postData.text` may come as its bytes. */
  parse(entry: Uint8Array): unknown {
    const start = entry.length > SHORT_ENTRY_BYTES ? findRequestText(entry) : undefined;
    if (start === undefined) return parseScannedJson(entry);

    const end = endOfJsonValue(entry, start);
    const value = parseScannedJson(joinBytes([entry.subarray(0, start + 1), QUOTE, entry.subarray(end)]));
    const postData = isRecord(value) && isRecord(value.request) ? value.request.postData : undefined;
    if (!isRecord(postData) || !isPlainText(postData)) return parseScannedJson(entry);
    const body = this.unescape(entry.subarray(start + 1, end));
    if (body.length > 0) postData.text = body;
    return value;
  }

  private unescape(literal: Uint8Array): Uint8Array {
    const { last } = this;
    const cut = last ? literal.subarray(0, sharedLength(literal, last.literal)).lastIndexOf(COMMA) : -1;
    let body: Uint8Array;
    if (last && cut > last.literal.length / 2) {
      const keptBytes = last.body.length - unescapeRest(last.literal, cut).length;
      body = joinBytes([last.body.subarray(0, keptBytes), unescapeRest(literal, cut)]);
    } else {
      body = unescapeRest(literal, 0);
    }
    this.last = { literal, body };
    return body;
  }
}

function findRequestText(entry: Uint8Array): number | undefined {
  let at: number | undefined = 0;
  for (const name of ['request', 'postData', 'text']) at = at === undefined ? at : findMember(entry, at, name);
  return at !== undefined && charAt(entry, at) === '"' ? at : undefined;
}

function isPlainText({ text, encoding, _encoding, _isBinary }: Record<string, unknown>): boolean {
  return text === '' && (encoding ?? _encoding ?? _isBinary) === undefined;
}

/** `literal` is a JSON string without its opening quote. */
function unescapeRest(literal: Uint8Array, from: number): Uint8Array {
  return toBytes(parseScannedJson(joinBytes([QUOTE, literal.subarray(from)])) as string);
}
