/** The bodies of an exchange as text, with any compression undone. */
import { chunkBytes } from '../../log/chunks.ts';
import type { HeaderList } from '../../log/events.ts';
import { decodeBody } from '../../wire/compression.ts';
import type { ExchangeRecord } from '../index/records.ts';
import type { SessionIndex } from '../index/session-index.ts';

export function encodingOf(headers: HeaderList | undefined): string | undefined {
  return headers?.find(([name]) => name === 'content-encoding')?.[1];
}

export function requestText(index: SessionIndex, { request }: ExchangeRecord): string {
  return request.body ? decode(index.readBlob(request.body.hash), request.headers) : '';
}

export function responseText({ chunks, headers }: ExchangeRecord): string {
  return decode(Buffer.concat(chunks.map(chunkBytes)), headers);
}

function decode(bytes: Uint8Array, headers: HeaderList | undefined): string {
  return new TextDecoder().decode(decodeBody(bytes, encodingOf(headers)));
}
