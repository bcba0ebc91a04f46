/**
 * Reads HAR as browsers, mitmproxy and Polly write it. Entries are found in the bytes and parsed one at a time, so a
 * large file is never held as one string, and an entry with broken syntax costs only itself.
 */
import { fromBase64, indexOfBytes, joinBytes, toBytes, toLatin1 } from '#bytes';
import { headerValue } from '../../core/log/exchange.ts';
import { parseJson } from '../../core/calls/json.ts';
import { duration, harExtension } from '../../core/log/har-extension.ts';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import { struckSchema } from '../../core/log/recording-schema.ts';
import { describeStruck } from '../../core/text/struck.ts';
import { charAt, endOfJsonValue, findMember, isRecord, parseJsonBytes, skipSpace } from '../../core/log/json-scan.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import {
  entryOrDamage,
  type ImportedEntry,
  type ImportedExchange,
  readDate,
  readHeaders,
  readHex,
  readRequestLine,
  readStatus,
  requireRecord,
} from './entry.ts';
import { HarEntryParser } from './har-entry.ts';
import type { FileReader } from './imported-file.ts';
import { writeEntries } from './write-entries.ts';

/** Finding the next entry after broken syntax may pass over the rest of the file, so it is not done without end. */
const MAX_BROKEN_ENTRIES = 25;
/** A script that scrubs or decodes a body may leave it marked as base64. */
const DECODED_START = /^\s*(?:(?:\[\s*)?\{\s*"|(?:data|event):)/;

const HEAD_BYTES = 8192;
const STRUCK_FIELD = '"_agentXray":{"struck":';

export const harReader: FileReader = {
  name: 'a HAR file',
  read(file) {
    const entries = scanEntries(file.text) ?? parsedEntries(file.document);
    return entries && withStruckNotices(writeEntries(file.startLog(), entries), file.text);
  },
};

/** Our own export says before its entries what was struck from them. */
function withStruckNotices(log: MemoryLog, text: Uint8Array): MemoryLog {
  const head = text.subarray(0, HEAD_BYTES);
  const at = indexOfBytes(head, toBytes(STRUCK_FIELD), 0) + STRUCK_FIELD.length;
  if (at < STRUCK_FIELD.length) return log;
  const records = parseJson(toLatin1(head.subarray(at, endOfJsonValue(head, at))));
  for (const struck of struckSchema.array().safeParse(records).data ?? []) {
    const message = describeStruck(struck);
    log.append({ kind: 'notice', at: log.events.at(-1)?.at ?? 0, level: 'warning', message, struck });
  }
  return log;
}

function scanEntries(text: Uint8Array): Iterable<ImportedEntry> | undefined {
  try {
    const log = findMember(text, skipSpace(text, 0), 'log');
    const list = log === undefined ? undefined : findMember(text, log, 'entries');
    return list !== undefined && charAt(text, list) === '[' ? readEntries(text, list + 1) : undefined;
  } catch (error) {
    // After a torn first line, the lines of another format seem nested without end. The file tells of its own limits.
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** For a HAR file that was saved as YAML. */
function parsedEntries(document: unknown): ImportedEntry[] | undefined {
  const entries = isRecord(document) && isRecord(document.log) ? document.log.entries : undefined;
  if (!Array.isArray(entries)) return undefined;
  return entries.map((entry) => entryOrDamage(() => readEntry(requireRecord(entry, 'request'))));
}

function* readEntries(text: Uint8Array, from: number): Generator<ImportedEntry> {
  let at = skipSpace(text, from);
  // A writer opens every entry the same way, which is how the next one is found after broken syntax.
  let opening = openingAt(text, at);
  let broken = 0;
  const parser = new HarEntryParser();
  while (charAt(text, at) !== ']') {
    if (at >= text.length) {
      yield { damage: 'The file is cut short there.' };
      return;
    }
    let end: number;
    let value: unknown;
    try {
      end = endOfJsonValue(text, at);
      value = parser.parse(text.subarray(at, end));
    } catch (error) {
      at = indexOfBytes(text, toBytes(opening ?? '{"'), at + 1);
      const givesUp = at >= 0 && (opening === undefined || ++broken >= MAX_BROKEN_ENTRIES);
      yield { damage: messageOf(error) + (givesUp ? ' The rest of the file could not be read.' : '') };
      if (at < 0 || givesUp) return;
      continue;
    }
    opening = openingAt(text, at) ?? opening;
    yield entryOrDamage(() => readEntry(requireRecord(value, 'request')));
    at = skipSpace(text, end);
    if (charAt(text, at) === ',') at = skipSpace(text, at + 1);
  }
}

function openingAt(text: Uint8Array, at: number): string | undefined {
  return /^\{\s*"\w+"/.exec(toLatin1(text.subarray(at, at + 100)))?.[0];
}

function readEntry(entry: Record<string, unknown>): ImportedExchange {
  const request = requireRecord(entry.request, 'request');
  const response = requireRecord(entry.response, 'response');
  const { outcome, chunks, ...labels } = harExtension.safeParse(entry._agentXray).data ?? {};
  const exchange: ImportedExchange = {
    request: {
      ...readRequestLine(request.method, request.url),
      headers: readHeaders(request.headers),
      body: isRecord(request.postData) ? readPostData(request.postData) : undefined,
    },
    startedAt: readDate(entry.startedDateTime),
    outcome,
    error: typeof response._error === 'string' && response._error ? response._error : undefined,
    labels,
  };
  const endMs = duration.safeParse(entry.time).data;
  if (endMs || chunks) {
    const receiveMs = duration.safeParse(isRecord(entry.timings) ? entry.timings.receive : 0).data ?? 0;
    exchange.timing = { responseMs: Math.max(0, (endMs ?? 0) - receiveMs), endMs: endMs ?? 0, chunks };
  }
  // Browsers give these statuses to a request that got no answer.
  if (response.status === 0 || response.status === -1) return { ...exchange, outcome: outcome ?? 'failed' };

  const content = isRecord(response.content) ? response.content : {};
  const headers = readHeaders(response.headers);
  if (typeof content.mimeType === 'string' && content.mimeType && !headerValue(headers, 'content-type')) {
    headers.push(['content-type', content.mimeType]);
  }
  if (content.text === undefined && exchange.request.method === 'POST' && content.size !== 0) {
    exchange.warning = 'The file does not hold its response body. Save the HAR with content.';
  }
  return { ...exchange, response: { status: readStatus(response.status), headers, body: readContent(content) } };
}

function readPostData(postData: Record<string, unknown>): Uint8Array {
  if (!postData.text && isRecord(postData.textJSON)) return toBytes(JSON.stringify(postData.textJSON));
  if (postData.text || !Array.isArray(postData.params)) return readContent(postData);
  const fields = postData.params.filter(isRecord).map(({ name, value }) => [name, value ?? '']);
  const textFields = fields.filter((field): field is string[] => field.every((part) => typeof part === 'string'));
  return toBytes(new URLSearchParams(textFields).toString());
}

function readContent(content: Record<string, unknown>): Uint8Array {
  const text = content.text ?? '';
  if (text instanceof Uint8Array) return text;
  if (typeof text !== 'string') throw new UserError('invalid', 'One of its bodies is not text.');
  const isBase64 = (content.encoding ?? content._encoding) === 'base64';
  if ((!isBase64 && content._isBinary !== true) || DECODED_START.test(text)) return toBytes(text);

  // Polly writes a JSON list of chunks, each encoded by itself: in base64, or in hex before its version 6.
  const parts = text.startsWith('[') ? parseJsonBytes(toBytes(text)) : [text];
  const isEncoded = (part: unknown): part is string => typeof part === 'string' && !/[^\w+/=\s-]/.test(part);
  if (!Array.isArray(parts) || !parts.every(isEncoded)) {
    throw new UserError('invalid', 'One of its bodies is marked as base64 but is not.');
  }
  return joinBytes(parts.map((part) => (isBase64 ? fromBase64(part) : readHex(part))));
}
