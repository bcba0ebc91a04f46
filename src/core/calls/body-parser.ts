/**
 * Turns a response body into the JSON objects that it holds. The first bytes decide between server-sent events,
 * AWS's binary events, a streamed array and anything else, because recorders redact and falsify Content-Type.
 */
import { joinBytes } from '#bytes';
import { decodeBody } from '../log/compression.ts';
import type { JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { createAwsEventParser, isAwsEventStream } from './aws-event-stream.ts';
import type { ResponseReader } from './call.ts';
import { asObject, asText, parseJson } from './json.ts';
import { createSseParser } from './sse.ts';

const SNIFF_BYTES = 32;
const SSE_START = /^\s*(data|event|id|retry)?:[\t\r\n -~]{2}/;
const ARRAY_START = /^\s*\[\s*\{/;
const OBJECT_START = /^\s*\{\s*"/;
const EXCERPT_CHARS = 300;
/** A compressed body is decoded again each time that it has grown by this factor, which keeps the work linear. */
const DECODE_GROWTH = 1.25;

export interface BodyListener {
  /** The body may be one object to a line, so each is delivered as it ends. */
  streamsLines?: boolean;
  /** `event` is the name of the server-sent event that carried it. */
  onObject(object: JsonObject, event?: string): void;
  /** The start of a body that holds no JSON. */
  onPlainText(excerpt: string): void;
  onProblem(problem: string): void;
  /** The body itself says that nothing is missing: it is one JSON document, or it reached `[DONE]`. */
  onWhole?(): void;
}

type Sink = Pick<ResponseReader, 'push' | 'end'>;

/** `encoding` is null for bytes that were decoded already. Throws only when a body expands past the size limit. */
export function createBodyParser(listener: BodyListener, encoding: string | null): Sink {
  let head: Uint8Array = new Uint8Array();
  let sink: Sink | undefined;

  function open(): Sink {
    const start = new TextDecoder().decode(head.subarray(0, SNIFF_BYTES));
    if (SSE_START.test(start)) sink = eventSink(listener);
    else if (isAwsEventStream(head)) sink = awsEventSink(listener);
    else if (ARRAY_START.test(start) || (listener.streamsLines && OBJECT_START.test(start))) sink = arraySink(listener);
    else if (encoding === null || OBJECT_START.test(start)) sink = wholeSink(listener);
    else sink = decodingSink(listener, encoding);
    sink.push(head);
    return sink;
  }

  return {
    push(bytes) {
      if (sink) return sink.push(bytes);
      head = head.length === 0 ? bytes : joinBytes([head, bytes]);
      if (head.length >= SNIFF_BYTES) open();
    },
    end: () => (sink ?? open()).end(),
  };
}

function deliver(listener: BodyListener, text: string, event?: string): void {
  const value = parseJson(text);
  if (isRecord(value)) listener.onObject(value, event);
  else if (event === 'error') listener.onObject({ error: text.slice(0, EXCERPT_CHARS) }, event);
  else listener.onProblem('Part of the response is not valid JSON. It may have been cut off.');
}

function eventSink(listener: BodyListener): Sink {
  return createSseParser(
    ({ event, data }) => {
      const payloads = payloadsOf(data.trim());
      // Only the last of several names is left.
      const name = payloads.length > 1 ? undefined : event;
      for (const text of payloads) {
        if (text === '[DONE]') listener.onWhole?.();
        else if (text !== '' && name !== 'ping') deliver(listener, text, name);
      }
    },
    (problem) => listener.onProblem(problem),
  );
}

/** An event's name is not in its payload, so it is delivered under that name. A `chunk` is the model's own event. */
function awsEventSink(listener: BodyListener): Sink {
  return createAwsEventParser(
    ({ name, isFailure, data }) => {
      if (!isFailure) return deliver(listener, name === 'chunk' ? data : `{${JSON.stringify(name)}:${data}}`);
      const { message, Message } = asObject(parseJson(data));
      const words = asText(message ?? Message) || data.slice(0, EXCERPT_CHARS);
      listener.onObject({ error: `${name}: ${words}` }, 'error');
    },
    (problem) => listener.onProblem(problem),
  );
}

/** A stream that has lost the blank lines between its events reads as one event, with a whole object on each line. */
function payloadsOf(data: string): string[] {
  const firstBreak = data.indexOf('\n');
  if (firstBreak < 0 || !isRecord(parseJson(data.slice(0, firstBreak)))) return [data];
  return data.split('\n').map((line) => line.trim());
}

function wholeSink(listener: BodyListener): Sink {
  const pieces: Uint8Array[] = [];
  return {
    push: (bytes) => void pieces.push(bytes),
    end() {
      const body = joinBytes(pieces.splice(0));
      const text = new TextDecoder().decode(body).trim();
      const value = parseJson(text);
      if (isRecord(value)) {
        listener.onWhole?.();
        return listener.onObject(value);
      }
      const isJson = /^(\[\s*)?\{/.test(text);
      if (!isJson && !/^data: ?\{/m.test(text)) return listener.onPlainText(text.slice(0, EXCERPT_CHARS));
      // Several objects, or a stream behind a preamble that hid it from the first look.
      const sink = isJson ? arraySink(listener) : eventSink(listener);
      sink.push(body);
      sink.end();
    },
  };
}

function decodingSink(listener: BodyListener, encoding: string): Sink {
  const inner = createBodyParser(listener, null);
  const pieces: Uint8Array[] = [];
  let receivedBytes = 0;
  let decodeAtBytes = 0;
  let passedBytes = 0;

  function pass(isLast: boolean): void {
    const sent = joinBytes(pieces);
    // Where the header is lost, only brotli cannot be told from its first bytes.
    const decoded = decodeBody(sent, /br|deflate/i.test(encoding) ? encoding : 'br');
    if (decoded === sent && (!isLast || passedBytes > 0)) return;
    inner.push(decoded.subarray(passedBytes));
    passedBytes = Math.max(passedBytes, decoded.byteLength);
  }

  return {
    push(bytes) {
      pieces.push(bytes);
      receivedBytes += bytes.byteLength;
      if (receivedBytes < decodeAtBytes) return;
      decodeAtBytes = receivedBytes * DECODE_GROWTH;
      pass(false);
    },
    end() {
      pass(true);
      pieces.length = 0;
      inner.end();
    },
  };
}

const OPENERS = '{[';
const CLOSERS = '}]';

/**
 * Finds each top-level object in text that arrives in pieces. What lies between them is passed over, so this reads
 * Gemini's streamed JSON array and newline-delimited JSON alike.
 */
function arraySink(listener: BodyListener): Sink {
  const decoder = new TextDecoder();
  let pending = '';
  let depth = 0;
  let inString = false;
  let escaped = false;

  return {
    push(bytes) {
      const text = decoder.decode(bytes, { stream: true });
      let start = 0;
      for (let at = 0; at < text.length; at++) {
        const char = text.charAt(at);
        if (depth === 0) {
          if (char !== '{') continue;
          start = at;
          depth = 1;
        } else if (inString) {
          inString = escaped || char !== '"';
          escaped = !escaped && char === '\\';
        } else if (char === '"') {
          inString = true;
        } else if (OPENERS.includes(char)) {
          depth++;
        } else if (CLOSERS.includes(char) && --depth === 0) {
          deliver(listener, pending + text.slice(start, at + 1));
          pending = '';
        }
      }
      if (depth > 0) pending += text.slice(start);
    },
    end() {
      if (depth > 0) listener.onProblem('The response ends in the middle of its JSON.');
    },
  };
}
