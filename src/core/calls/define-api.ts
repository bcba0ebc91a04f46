import { decodeBody } from '../log/compression.ts';
import type { Api } from '../log/config.ts';
import type { JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { messageOf } from '../log/user-error.ts';
import type { ApiName, CallReader, CallRequest, Message } from './call.ts';
import { MAX_JSON_DEPTH, parseJson } from './json.ts';
import { createResponseReader, type Fold } from './response-reader.ts';

export type RequestFields = Omit<CallRequest, 'api' | 'problems'>;
type FieldReader = (body: JsonObject, path: string) => RequestFields;

const utf8 = new TextDecoder();

interface Route {
  callPath: RegExp;
  /** For a path that others use too. `body` is undefined where it was not kept, or is no JSON object. */
  isCall?: (body: JsonObject | undefined, path: string) => boolean;
}

/** An HTTP API, from the path of its model calls and the readers of their two bodies. */
export function defineApi(
  parts: Route & { api: Api; compacts?: boolean; readFields: FieldReader; createFold: () => Fold },
): CallReader & Route {
  const { readFields, createFold, ...named } = parts;
  return {
    ...named,
    readRequest: (url, body, parse) => readRequest(named.api, pathOf(url), body, readFields, parse),
    readResponse: (status, headers) => createResponseReader(createFold(), status, headers),
  };
}

export function readRequest(
  api: ApiName,
  path: string,
  bytes: Uint8Array,
  readFields: FieldReader,
  parse = parseBody,
): CallRequest {
  const unreadable = (problem: string): CallRequest => ({ api, ...readFields({}, path), problems: [problem] });
  if (bytes.byteLength === 0) return unreadable('The request has no body.');
  try {
    const body = parse(bytes);
    if (isRecord(body)) return { api, ...readFields(body, path), problems: [] };
    return unreadable(`The request is not a JSON object, or is nested more than ${MAX_JSON_DEPTH} deep.`);
  } catch (error) {
    return unreadable(`The request could not be read. ${messageOf(error)}`);
  }
}

/** Requests that were parsed in a series share their repeated messages, and then share the reading of them too. */
export function readingOnce(read: (source: JsonObject) => Message): (source: JsonObject) => Message {
  const known = new WeakMap<JsonObject, Message>();
  return (source) => {
    const message = known.get(source) ?? read(source);
    known.set(source, message);
    return message;
  };
}

/** Brotli and deflate have no magic bytes, so they are tried when nothing else gives JSON. */
export function parseBody(bytes: Uint8Array): ReturnType<typeof parseJson> {
  for (const encoding of ['', 'br', 'deflate']) {
    const decoded = decodeBody(bytes, encoding);
    const body = encoding && decoded === bytes ? undefined : parseJson(utf8.decode(decoded));
    if (body !== undefined) return body;
  }
  return undefined;
}

/** Not `new URL`, which throws on the placeholders that scrubbed recordings have for a host. */
export function pathOf(url: string): string {
  const [address = ''] = url.split(/[?#]/, 1);
  return address
    .replace(/^[a-z]+:\/\/[^/]*/i, '')
    .replace(/%3A/gi, ':')
    .replace(/\/$/, '');
}

/** Bedrock, Google and Azure name the model in the path. Bedrock's id may be an ARN, with slashes of its own. */
export function modelInPath(path: string): string {
  const match = /\/model\/(.+)\/[a-z-]+$|\/models\/([^/]+):\w+$|\/deployments\/([^/]+)\//.exec(path);
  const id = match?.[1] ?? match?.[2] ?? match?.[3] ?? '';
  return id.replace(/%2F/gi, '/').replace(/%40/g, '@');
}
