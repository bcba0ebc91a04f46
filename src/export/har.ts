import { STATUS_CODES } from 'node:http';
import { isUtf8, toBase64, toText } from '#bytes';
import manifest from '../../package.json' with { type: 'json' };
import { chunkBytes } from '../core/log/chunks.ts';
import type { BlobReader, HeaderList, LogEvent } from '../core/log/events.ts';
import { headerValue } from '../core/log/exchange.ts';
import type { HarExtension } from '../core/log/har-extension.ts';
import { gatherExchanges, type RecordedExchange } from '../core/log/recorded.ts';
import { MAX_FILE_BYTES } from '../core/log/recording-format.ts';
import { Scratch } from '../core/log/scratch.ts';
import { plural } from '../core/text/format.ts';

interface Log {
  events: Iterable<LogEvent>;
  readBlob: BlobReader;
}

/** A log's exchanges as HAR 1.2, an entry at a time. Importing it gives the same calls, with their chunks' times. */
export function* harLines(log: Log, warn: (message: string) => void = () => {}): Generator<string> {
  const creator = JSON.stringify({ name: manifest.displayName, version: manifest.version });
  const notes: LogEvent<'notice'>[] = [];
  const { room } = new Scratch();
  const readBlob = (hash: string) => log.readBlob(hash, room);
  let [leftOut, sizeBytes] = [0, 0];
  function* onTheWire() {
    for (const event of log.events) {
      if (event.kind === 'notice' && event.struck) notes.push(event);
      if (event.kind === 'model.called') leftOut++;
      else yield event;
    }
  }
  const all = gatherExchanges(onTheWire());
  const comment = JSON.stringify(notes.map(({ message }) => message).join(' '));
  const struck = `"comment":${comment},"_agentXray":${JSON.stringify({ struck: notes.map((note) => note.struck) })},`;
  yield `{"log":{"version":"1.2","creator":${creator},${notes.length > 0 ? struck : ''}"entries":[`;
  const sent = all.filter(
    ({ unsent, request, response, givenAnswer }) => !unsent && !(request.replayed && givenAnswer && !response),
  );
  for (const [index, exchange] of sent.entries()) {
    const line = `${index === 0 ? '' : ','}\n${JSON.stringify(toEntry(exchange, readBlob))}`;
    sizeBytes += Buffer.byteLength(line);
    yield line;
  }
  yield '\n]}}\n';
  if (leftOut > 0) {
    warn(`The HAR file leaves out ${plural(leftOut, 'call')} whose traffic was not seen. A recording holds them all.`);
  }
  if (sent.length < all.length) {
    warn(
      `The HAR file leaves out ${plural(all.length - sent.length, 'call')} that the debugger never sent. A recording holds them all.`,
    );
  }
  if (sizeBytes > MAX_FILE_BYTES) {
    warn(`The HAR file is over ${MAX_FILE_BYTES / 2 ** 20} MB, too large to be read back. A recording has no limit.`);
  }
}

export function encodeHar(log: Log): Uint8Array {
  return Buffer.from([...harLines(log)].join(''));
}

/** It has the provider's side of an edited call: the request that went out, and the answer that came back. */
function toEntry(exchange: RecordedExchange, readBlob: BlobReader): object {
  const { request, response, chunks, end, sentBody = request.body, givenAnswer } = exchange;
  const edited = [exchange.sentBody && 'request', givenAnswer && 'answer'].filter(Boolean);
  const elapsed = (at: number) => (request.untimed ? 0 : Math.max(0, at - request.at));
  const time = elapsed(end?.at ?? request.at + (chunks.at(-1)?.afterMs ?? 0));
  const wait = Math.min(time, response ? elapsed(response.at) : time);
  const body = Buffer.concat(chunks.map(chunkBytes));
  const extension: HarExtension = {
    outcome: end?.outcome ?? 'aborted',
    chunks: request.untimed ? undefined : chunks.map((chunk) => [Math.max(0, chunk.afterMs), chunkBytes(chunk).length]),
    purpose: request.purpose,
    replayed: request.replayed,
  };
  const query = URL.canParse(request.url) ? [...new URL(request.url).searchParams] : [];
  return {
    startedDateTime: new Date(request.at).toISOString(),
    time,
    request: {
      method: request.method,
      url: request.url,
      ...messageFields(request.headers),
      queryString: toPairs(query),
      // HAR has no encoding for a request's body, and a field of one's own must begin with an underscore.
      postData: sentBody && toContent(readBlob(sentBody.hash), request.headers, '_encoding'),
      bodySize: sentBody?.sizeBytes ?? 0,
    },
    response: {
      status: response?.status ?? 0,
      statusText: STATUS_CODES[response?.status ?? 0] ?? '',
      ...messageFields(response?.headers ?? []),
      content: { size: body.length, ...toContent(body, response?.headers ?? [], 'encoding') },
      redirectURL: headerValue(response?.headers ?? [], 'location') ?? '',
      bodySize: -1,
      _error: end?.error,
    },
    cache: {},
    timings: { send: 0, wait, receive: time - wait },
    _agentXray: { ...extension, ...(edited.length > 0 && { edited }) },
    comment:
      edited.length > 0
        ? `Edited in the debugger: the ${edited.join(' and the ')}. This entry is what the provider got and gave.`
        : undefined,
  };
}

function messageFields(headers: HeaderList): object {
  return { httpVersion: 'HTTP/1.1', cookies: [], headers: toPairs(headers), headersSize: -1 };
}

function toPairs(pairs: HeaderList): object[] {
  return pairs.map(([name, value]) => ({ name, value }));
}

function toContent(body: Uint8Array, headers: HeaderList, encodingField: string): object {
  const mimeType = headerValue(headers, 'content-type') ?? '';
  if (isUtf8(body)) return { mimeType, text: toText(body) };
  return { mimeType, text: toBase64(body), [encodingField]: 'base64' };
}
