/**
 * Reads the cassettes of vcrpy (with pydantic-ai's and LangChain's serializers), Cassetter, Ruby's and R's VCR, Betamax,
 * go-vcr, PHP-VCR, ExVCR, ReqCassette and Datadog's test agent.
 */
import { fromBase64, isSameBytes, joinBytes, toBytes } from '#bytes';
import { headerValue } from '../../core/log/exchange.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { UserError } from '../../core/log/user-error.ts';
import {
  entryOrDamage,
  type ImportedExchange,
  readDate,
  readHeaders,
  readHex,
  readRequestLine,
  readStatus,
  requireRecord,
} from './entry.ts';
import type { FileReader } from './imported-file.ts';
import { writeEntries } from './write-entries.ts';
import { BROKEN_ITEM } from './yaml.ts';

const WRAPPER_KEYS = new Set(['string', 'base64_string', 'encoding', 'file']);
const MARKED_BASE64 = /^base64:[A-Za-z0-9+/]+={0,2}$/;
/** How Erlang's external format opens a binary; four bytes of length follow. */
const ERLANG_BINARY = Uint8Array.of(131, 109);

export const cassetteReader: FileReader = {
  name: 'a VCR cassette',
  read(file) {
    const entries = interactionsOf(file.document)?.map((each) => entryOrDamage(() => readInteraction(each)));
    return entries && writeEntries(file.startLog(), entries);
  },
};

function interactionsOf(document: unknown): unknown[] | undefined {
  // PHP-VCR and ExVCR write a bare list.
  if (Array.isArray(document)) {
    return document.some((item) => isRecord(item) && item.request) ? (document as unknown[]) : undefined;
  }
  if (!isRecord(document)) return undefined;
  const { interactions = document.http_interactions, requests, responses } = document;
  if (Array.isArray(interactions)) return interactions as unknown[];
  // Datadog's test agent keeps one interaction to a file.
  if (isRecord(document.request) && isRecord(document.response)) return [document];
  if (!Array.isArray(requests) || !Array.isArray(responses)) return undefined;
  return requests.map((request: unknown, index) => ({ request, response: responses[index] as unknown }));
}

function readInteraction(value: unknown): ImportedExchange {
  const parts = isRecord(value) ? [value.request, value.response] : [value];
  if (parts.includes(BROKEN_ITEM)) throw new UserError('invalid', 'It is not valid YAML, or is cut short.');
  const interaction = requireRecord(value, 'request');
  const request = requireRecord(interaction.request, 'request');
  const response = requireRecord(interaction.response, 'response');
  const status = response.status_code ?? response.code ?? response.status;
  const headers = readHeaders(response.headers);
  return {
    request: {
      ...readRequestLine(request.method, request.uri ?? request.url),
      headers: readHeaders(request.headers),
      body: bodyOf(request),
    },
    response: { status: readStatus(codeOf(status)), headers, body: bodyOf(response) },
    startedAt: readDate(headerValue(headers, 'date')) ?? readDate(interaction.recorded_at),
  };
}

/** Python pickles an `HTTPStatus` as a list of its arguments. */
function codeOf(status: unknown): unknown {
  const code = isRecord(status) ? status.code : status;
  return Array.isArray(code) ? code[0] : code;
}

function bodyOf(message: Record<string, unknown>): Uint8Array {
  const { parsed_body: parsed = message.body_json, body = message.content, body_blob: blob } = message;
  if (parsed !== undefined && parsed !== null) return toBytes(JSON.stringify(parsed));
  if (typeof blob === 'string') return fromBase64(blob);
  if (typeof body === 'string' && message.binary === true) return erlangBytesOf(body);
  if (typeof body === 'string' && MARKED_BASE64.test(body)) return fromBase64(body.slice('base64:'.length));
  // ExVCR has both fields, and which one it fills depends on the HTTP client.
  return typedBytesOf(body) ?? bytesOf(body || message.request_body);
}

function erlangBytesOf(base64: string): Uint8Array {
  const term = fromBase64(base64);
  if (!isSameBytes(term.subarray(0, 2), ERLANG_BINARY))
    throw new UserError('invalid', 'Its binary body cannot be decoded.');
  return term.subarray(ERLANG_BINARY.length + 4);
}

/** Cassetter wraps each body as `{ type, content }`. Undefined for any other shape. */
function typedBytesOf(body: unknown): Uint8Array | undefined {
  if (!isRecord(body) || Object.keys(body).some((key) => key !== 'type' && key !== 'content')) return undefined;
  const { type, content } = body;
  if (type === 'none' || type === 'text') return bytesOf(content);
  if (type === 'json') return toBytes(JSON.stringify(content ?? null));
  if (type !== 'binary') return undefined;
  return typeof content === 'string' ? readHex(content) : bytesOf(content);
}

function bytesOf(body: unknown): Uint8Array {
  if (body === undefined || body === null) return new Uint8Array();
  if (body instanceof Uint8Array) return body;
  if (typeof body === 'string') return toBytes(body);
  // An iterator's chunks.
  if (Array.isArray(body) && body.every((part) => typeof part === 'string' || part instanceof Uint8Array)) {
    return joinBytes(body.map(bytesOf));
  }
  if (isRecord(body) && Object.keys(body).every((key) => WRAPPER_KEYS.has(key))) {
    const { base64_string: base64, string } = body;
    return typeof base64 === 'string' && base64 ? fromBase64(base64) : bytesOf(string);
  }
  // A pickled BytesIO.
  if (isRecord(body) && Array.isArray(body.state) && body.state[0] instanceof Uint8Array) return body.state[0];
  return toBytes(JSON.stringify(body));
}
