/** The server's side of OTLP over HTTP. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { parseJson } from '../../core/calls/json.ts';
import type { JsonObject } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { messageOf } from '../../core/log/user-error.ts';
import type { Route } from '../proxy/gateway.ts';
import { decodeRequest, encodeStatus } from './protobuf.ts';

const ENDPOINT_VARIABLE = 'OTEL_EXPORTER_OTLP_ENDPOINT';
const JSON_TYPE = 'application/json';
const PROTOBUF_TYPE = 'application/x-protobuf';
const MAX_BATCH_BYTES = 64 * 2 ** 20;
const LISTS = { traces: 'resourceSpans', logs: 'resourceLogs' };

export interface Receiver {
  /** While it is, senders are asked to try again. */
  isBusy(): boolean;
  /** Each gets a request in the shape of its JSON form. */
  traces(request: JsonObject): void;
  logs(request: JsonObject): void;
  /** Few SDKs show why a batch was refused. */
  refused(message: string): void;
}

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function receiverRoute(receiver: Receiver): Route {
  async function receive(request: IncomingMessage, target: string, type: string): Promise<void> {
    const signal = /^\/+v1\/(traces|logs|metrics)\/?(?:\?|$)/.exec(target)?.[1];
    if (!signal) throw new Refusal(404, `Spans go to /v1/traces under ${ENDPOINT_VARIABLE}.`);
    if (request.method !== 'POST') throw new Refusal(405, 'Only POST is taken.');
    if (type !== JSON_TYPE && type !== PROTOBUF_TYPE) {
      throw new Refusal(415, `The content type must be ${PROTOBUF_TYPE} or ${JSON_TYPE}.`);
    }
    const body = await readBody(request);
    if (signal === 'traces' && receiver.isBusy()) throw new Refusal(503, 'Spans come faster than they are stored.');
    if (signal === 'traces' || signal === 'logs') receiver[signal](decode(signal, body, type));
  }

  function handle(request: IncomingMessage, response: ServerResponse, target: string): void {
    const type = request.headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? '';
    const isBinary = type === PROTOBUF_TYPE;
    const headers = { 'content-type': isBinary ? type : JSON_TYPE };
    receive(request, target, type).then(
      () => response.writeHead(200, headers).end(isBinary ? '' : '{}'),
      (error: unknown) => {
        const status = error instanceof Refusal ? error.status : 400;
        const message = messageOf(error);
        receiver.refused(message);
        if (status === 405) response.setHeader('allow', 'POST');
        if (status === 503) response.setHeader('retry-after', '2');
        response.writeHead(status, headers).end(isBinary ? encodeStatus(message) : JSON.stringify({ message }));
      },
    );
  }
  return { variable: ENDPOINT_VARIABLE, basePath: '', handle };
}

async function readBody(request: IncomingMessage): Promise<Buffer> {
  const encoding = request.headers['content-encoding']?.trim().toLowerCase() || 'identity';
  if (encoding !== 'gzip' && encoding !== 'identity') throw new Refusal(415, 'The only compression taken is gzip.');
  const tooLarge = () =>
    new Refusal(413, `A batch may hold ${MAX_BATCH_BYTES / 2 ** 20} MB. Send fewer spans in each.`);
  const parts: Buffer[] = [];
  let sizeBytes = 0;
  // It is read to its end in any case, or the sender would see a broken connection and not our answer.
  for await (const part of request as AsyncIterable<Buffer>) {
    sizeBytes += part.length;
    if (sizeBytes <= MAX_BATCH_BYTES) parts.push(part);
  }
  if (sizeBytes > MAX_BATCH_BYTES) throw tooLarge();
  if (encoding === 'identity') return Buffer.concat(parts);
  return promisify(gunzip)(Buffer.concat(parts), { maxOutputLength: MAX_BATCH_BYTES }).catch((error: unknown) => {
    throw error instanceof RangeError ? tooLarge() : new Refusal(400, `The body is not gzip (${messageOf(error)}).`);
  });
}

function decode(signal: keyof typeof LISTS, body: Buffer, type: string): JsonObject {
  if (type === PROTOBUF_TYPE) {
    try {
      return decodeRequest(signal, body);
    } catch (error) {
      throw new Refusal(400, `The body is not OTLP in protobuf (${messageOf(error)}).`);
    }
  }
  const request = parseJson(body.toString());
  if (isRecord(request) && Array.isArray(request[LISTS[signal]] ?? [])) return request;
  throw new Refusal(400, `The body is not a JSON object with a list of ${LISTS[signal]}.`);
}
