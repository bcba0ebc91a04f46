/** The bodies of an exchange as text, with any compression undone. */
import { joinBytes } from '#bytes';
import { readableBody } from '../calls/sse.ts';
import { chunkBytes } from '../log/chunks.ts';
import { decodeBody } from '../log/compression.ts';
import type { HeaderList } from '../log/events.ts';
import { headerValue } from '../log/exchange.ts';
import type { ExchangeRecord } from './records.ts';
import type { SessionIndex } from './session-index.ts';

export function requestText(index: SessionIndex, { body, http }: ExchangeRecord): string {
  return body ? decode(index.readBlob(body.hash), http?.headers) : '';
}

export function responseText({ chunks, http }: ExchangeRecord): string {
  return decode(joinBytes(chunks.map(chunkBytes)), http?.responseHeaders);
}

function decode(bytes: Uint8Array, headers: HeaderList | undefined): string {
  return readableBody(decodeBody(bytes, headerValue(headers ?? [], 'content-encoding')));
}
