/** The bodies of an exchange as text, with any compression undone. */
import { joinBytes } from '#bytes';
import { chunkBytes } from '../log/chunks.ts';
import { decodeBody } from '../log/compression.ts';
import type { HeaderList } from '../log/events.ts';
import type { ExchangeRecord } from './records.ts';
import type { SessionIndex } from './session-index.ts';

export function encodingOf(headers: HeaderList | undefined): string | undefined {
  return headers?.find(([name]) => name === 'content-encoding')?.[1];
}

export function requestText(index: SessionIndex, { request }: ExchangeRecord): string {
  return request.body ? decode(index.readBlob(request.body.hash), request.headers) : '';
}

export function responseText({ chunks, headers }: ExchangeRecord): string {
  return decode(joinBytes(chunks.map(chunkBytes)), headers);
}

function decode(bytes: Uint8Array, headers: HeaderList | undefined): string {
  return new TextDecoder().decode(decodeBody(bytes, encodingOf(headers)));
}
