/** Takes a response's body apart into what can be rewritten, in the framings that `calls/body-parser.ts` reads. */
import { EventStreamCodec } from '@smithy/eventstream-codec';
import { toBase64, toBytes, toLatin1, toText } from '#bytes';
import { createAwsEventParser, isAwsEventStream } from '../calls/aws-event-stream.ts';
import { parseJson } from '../calls/json.ts';
import type { JsonObject } from '../log/events.ts';
import { endOfJsonValue, isRecord, skipSpace } from '../log/json-scan.ts';
import { isMostlyText, type Rewriter } from './rewriter.ts';
import { WORD } from './wire-words.ts';

export interface Frame {
  /** The offset just past it in the body. */
  end: number;
  object?: JsonObject;
  /** `object` holds a line of plain text, as its `text`. */
  isPlain?: boolean;
  /** Gets its `object`, once that has been rewritten. */
  write(object: JsonObject): Uint8Array;
}

const SSE = /^\s*(?:data|event|id|retry)?:[\t\r\n -~]{2}|^data: ?\{/m;
const JSON_START = /^\s*(?:\[\s*)?\{/;
const SSE_EVENT = /(?:\r\n|\r(?!\n)|\n){2}|$/g;
const LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,}\]]/;

/** `JSON.parse` would round these, and leave most of their digits where no pattern finds them. */
export function quoteLongIntegers(json: string): string {
  if (!LONG_INTEGER.test(json)) return json;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[\d.eE+-]+/g, (token) =>
    /^-?\d{16,}$/.test(token) ? `"${token}"` : token,
  );
}

function objectIn(text: string): JsonObject | undefined {
  const value = parseJson(quoteLongIntegers(text));
  return isRecord(value) ? value : undefined;
}

/** Undefined for a body that is neither JSON nor a stream. `isApi` is false for any other site's. */
export function framesOf(body: Uint8Array, rewriter: Rewriter, isApi: boolean): Frame[] | undefined {
  const word = (text: string) => (isApi && WORD.test(text) ? rewriter.keep(text) : rewriter.label(rewriter.text(text)));
  if (isAwsEventStream(body)) return awsFrames(body, rewriter, word);
  const text = toText(body).replace(/^\ufeff/, '');
  if (!isMostlyText(text)) return undefined;
  if (JSON_START.test(text)) return jsonFrames(body, rewriter);
  return SSE.exec(text)?.index === 0 || /^data: ?\{/m.test(text) ? sseFrames(body, rewriter, word) : undefined;
}

/** JSON that was cut must still read as that. */
function broken(text: string, rewriter: Rewriter): string {
  const [opening = ''] = /^[\s,[\]]*(?:\{\s*"?)?/.exec(text) ?? [];
  return opening + rewriter.text(text.slice(opening.length));
}

function jsonFrames(body: Uint8Array, rewriter: Rewriter): Frame[] | undefined {
  const frames: Frame[] = [];
  const addText = (from: number, end: number) => {
    if (end > from) frames.push({ end, write: () => toBytes(broken(toText(body.subarray(from, end)), rewriter)) });
  };
  for (let from = 0; from < body.length; ) {
    const start = body.indexOf('{'.charCodeAt(0), from);
    addText(from, start < 0 ? body.length : start);
    if (start < 0) break;
    const end = endOfObject(body, start);
    const object = objectIn(toText(body.subarray(start, end)));
    if (object) frames.push({ end, object, write: (result) => toBytes(JSON.stringify(result)) });
    else addText(start, end);
    from = end;
  }
  return frames;
}

function endOfObject(body: Uint8Array, start: number): number {
  try {
    return endOfJsonValue(body, skipSpace(body, start));
  } catch {
    // It is nested too deeply for any reader, and is searched as text.
    return body.length;
  }
}

function sseFrames(body: Uint8Array, rewriter: Rewriter, word: (text: string) => string): Frame[] {
  const frames: Frame[] = [];
  let from = 0;
  // In Latin-1 a character's index is its byte offset.
  for (const { 0: blank, index } of toLatin1(body).matchAll(SSE_EVENT)) {
    const end = index + blank.length;
    const lines = toText(body.subarray(from, index)).split(/\r\n|\r|\n/);
    const data = lines.filter((line) => line.startsWith('data:'));
    const spread = data.length > 1 ? objectIn(data.map((line) => line.slice('data:'.length)).join('\n')) : undefined;
    const kept = spread ? [...lines.filter((line) => !data.includes(line)), `data: ${JSON.stringify(spread)}`] : lines;
    for (const [at, line] of kept.entries()) {
      const [, field = '', value = ''] = /^\ufeff?((?:data|event|id|retry)?: ?)?(.*)$/s.exec(line) ?? [];
      const framed = (text: string) => toBytes(field + text + (at === kept.length - 1 ? blank : '\n'));
      const isData = field.startsWith('data');
      const object = isData ? objectIn(value) : undefined;
      if (object) frames.push({ end, object, write: (result) => framed(JSON.stringify(result)) });
      else if (field.startsWith('event')) frames.push({ end, write: () => framed(word(value)) });
      else if (value.trim() === '[DONE]') frames.push({ end, write: () => framed(rewriter.keep(value)) });
      else if (!isData || value.startsWith('{')) frames.push({ end, write: () => framed(broken(value, rewriter)) });
      else
        frames.push({ end, object: { text: value }, isPlain: true, write: ({ text }) => framed(`${text as string}`) });
    }
    from = end;
  }
  return frames;
}

function awsFrames(body: Uint8Array, rewriter: Rewriter, word: (text: string) => string): Frame[] {
  const codec = new EventStreamCodec(toText, toBytes);
  const header = (value: string) => ({ type: 'string' as const, value });
  const encode = (name: string, isFailure: boolean, data: string) =>
    codec.encode({
      headers: {
        [isFailure ? ':exception-type' : ':event-type']: header(word(name)),
        ':content-type': header('application/json'),
        ':message-type': header(isFailure ? 'exception' : 'event'),
      },
      body: toBytes(name === 'chunk' ? JSON.stringify({ bytes: toBase64(toBytes(data)) }) : data),
    });
  const frames: Frame[] = [];
  const parser = createAwsEventParser(
    ({ name, isFailure, data, end }) => {
      const payload = objectIn(data);
      const isBare = isFailure || name === 'chunk';
      const write = (result: JsonObject) =>
        encode(name, isFailure, JSON.stringify(isBare ? result : Object.values(result)[0]));
      if (payload) frames.push({ end, object: isBare ? payload : { [name]: payload }, write });
      else frames.push({ end, write: () => encode(name, isFailure, broken(data, rewriter)) });
    },
    // What is damaged cannot be searched, so an empty frame with a wrong checksum stands for it.
    () => frames.push({ end: frames.at(-1)?.end ?? 0, write: () => encode('', false, '').with(-1, 0).with(-2, 0) }),
  );
  parser.push(body);
  parser.end();
  return frames;
}
