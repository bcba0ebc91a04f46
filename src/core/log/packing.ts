/**
 * A long log holds much text that is seldom looked at again: every frame of every answer, every tool's result. Past the
 * first few megabytes it is kept deflated, in pages, and a page is inflated again when one of its values is read.
 */
import { decompress, deflate, toBytes, toText } from '#bytes';
import type { Chunk, HeaderList, LogEvent } from './events.ts';

const PLAIN_CHARS = 2 << 20;
const PAGE_CHARS = 128 << 10;
const OPEN_PAGES = 4;
/** What a chunk takes in memory besides its text. */
const CHUNK_CHARS = 32;

interface Page<Value> {
  values?: Value[];
  packed?: Uint8Array;
  sizeBytes?: number;
}

export class Packing<Value> {
  #chars = 0;
  #filling: Page<Value> = { values: [] };
  #fillingChars = 0;
  readonly #open: Page<Value>[] = [];

  /** Gives what reads the value back, or undefined while there is room to keep it as it is. */
  keep(value: Value, chars: number): (() => Value) | undefined {
    this.#chars += chars;
    if (this.#chars <= PLAIN_CHARS) return undefined;
    if (this.#fillingChars >= PAGE_CHARS) this.#turnPage();
    this.#fillingChars += chars;
    const page = this.#filling;
    const position = (page.values?.push(value) ?? 0) - 1;
    return () => (page.values ?? this.#unpack(page))[position] as Value;
  }

  #turnPage(): void {
    const bytes = toBytes(JSON.stringify(this.#filling.values));
    this.#filling.packed = deflate(bytes);
    this.#filling.sizeBytes = bytes.length;
    this.#leaveOpen(this.#filling);
    this.#filling = { values: [] };
    this.#fillingChars = 0;
  }

  #unpack(page: Page<Value>): Value[] {
    const bytes = page.packed && decompress('raw-deflate', page.packed, page.sizeBytes ?? 0);
    const values = JSON.parse(toText(bytes ?? new Uint8Array())) as Value[];
    page.values = values;
    this.#leaveOpen(page);
    return values;
  }

  #leaveOpen(page: Page<Value>): void {
    const oldest = this.#open.push(page) > OPEN_PAGES ? this.#open.shift() : undefined;
    if (oldest) oldest.values = undefined;
  }
}

const READ = Symbol('reads the chunks');
/** One getter for all events, since one each would give every event a shape of its own. */
const PACKED_CHUNKS = {
  enumerable: true,
  get(this: { [READ]: () => Chunk[] }) {
    return this[READ]();
  },
};

/** Gives a function that returns an equal event, with its chunks packed and its repeated headers shared. */
export function createEventPacker(): (event: LogEvent) => LogEvent {
  const packing = new Packing<Chunk[]>();
  const charsOf = (chunk: Chunk) => CHUNK_CHARS + ('text' in chunk ? chunk.text : chunk.base64).length;
  const latestHeaders = new Map<string, HeaderList[number]>();
  function share(header: HeaderList[number]): HeaderList[number] {
    const latest = latestHeaders.get(header[0]);
    if (latest?.[1] === header[1]) return latest;
    latestHeaders.set(header[0], header);
    return header;
  }
  return (event) => {
    if (event.kind === 'http.request' || event.kind === 'http.response') {
      return { ...event, headers: event.headers.map(share) };
    }
    if (event.kind !== 'http.chunks') return event;
    const { chunks, ...rest } = event;
    const read = packing.keep(
      chunks,
      chunks.reduce((sum, chunk) => sum + charsOf(chunk), 0),
    );
    return read
      ? (Object.defineProperties(rest, { [READ]: { value: read }, chunks: PACKED_CHUNKS }) as LogEvent)
      : event;
  };
}

/** The chunks of an exchange, which stay in their events so that they may stay packed. */
export class ChunkEvents {
  readonly chunkEvents: { chunks: Chunk[] }[] = [];

  get chunks(): Chunk[] {
    return this.chunkEvents.flatMap((event) => event.chunks);
  }
}
