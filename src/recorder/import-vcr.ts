/**
 * Reads the cassettes of vcrpy (with pydantic-ai's and LangChain's serializers), Cassetter, Ruby's VCR, Betamax and
 * go-vcr.
 */
import { isRecord } from '../log/json-scan.ts';
import { UserError } from '../log/user-error.ts';
import { headerValue } from '../wire/exchange.ts';
import {
  entryOrDamage,
  type ImportedEntry,
  type ImportedExchange,
  readDate,
  readHeaders,
  readRequestLine,
  readStatus,
  requireRecord,
} from './import-entry.ts';
import { BROKEN_ITEM } from './import-yaml.ts';

const WRAPPER_KEYS = new Set(['string', 'base64_string', 'encoding']);

/** Undefined unless the document is a cassette. */
export function readCassette(document: unknown): ImportedEntry[] | undefined {
  return interactionsOf(document)?.map((interaction) => entryOrDamage(() => readInteraction(interaction)));
}

function interactionsOf(document: unknown): unknown[] | undefined {
  // The first releases of vcrpy wrote a bare list.
  if (Array.isArray(document)) {
    return document.some((item) => isRecord(item) && item.request) ? (document as unknown[]) : undefined;
  }
  if (!isRecord(document)) return undefined;
  const { interactions = document.http_interactions, requests, responses } = document;
  if (Array.isArray(interactions)) return interactions as unknown[];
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
    response: { status: readStatus(isRecord(status) ? status.code : status), headers, body: bodyOf(response) },
    startedAt: readDate(headerValue(headers, 'date')) ?? readDate(interaction.recorded_at),
  };
}

function bodyOf(message: Record<string, unknown>): Uint8Array {
  const { parsed_body: parsed, body = message.content } = message;
  if (parsed === undefined || parsed === null) return typedBytesOf(body) ?? bytesOf(body);
  return Buffer.from(JSON.stringify(parsed));
}

/** Cassetter wraps each body as `{ type, content }`. Undefined for any other shape. */
function typedBytesOf(body: unknown): Uint8Array | undefined {
  if (!isRecord(body) || Object.keys(body).some((key) => key !== 'type' && key !== 'content')) return undefined;
  const { type, content } = body;
  if (type === 'none' || type === 'text') return bytesOf(content);
  if (type === 'json') return Buffer.from(JSON.stringify(content ?? null));
  if (type !== 'binary') return undefined;
  if (typeof content !== 'string') return bytesOf(content);
  const bytes = Buffer.from(content, 'hex');
  if (bytes.length * 2 !== content.length) throw new UserError('invalid', 'Its binary body is not valid hex.');
  return bytes;
}

function bytesOf(body: unknown): Uint8Array {
  if (body === undefined || body === null) return Buffer.alloc(0);
  if (body instanceof Uint8Array) return body;
  if (typeof body === 'string') return Buffer.from(body);
  // An iterator's chunks.
  if (Array.isArray(body) && body.every((part) => typeof part === 'string' || part instanceof Uint8Array)) {
    return Buffer.concat(body.map(bytesOf));
  }
  if (isRecord(body) && Object.keys(body).every((key) => WRAPPER_KEYS.has(key))) {
    const { base64_string: base64, string } = body;
    return typeof base64 === 'string' && base64 ? Buffer.from(base64, 'base64') : bytesOf(string);
  }
  // A pickled BytesIO.
  if (isRecord(body) && Array.isArray(body.state) && body.state[0] instanceof Uint8Array) return body.state[0];
  return Buffer.from(JSON.stringify(body));
}
