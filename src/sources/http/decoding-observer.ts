import type { Transform } from 'node:stream';
import { finished } from 'node:stream/promises';
import zlib from 'node:zlib';
import { MAX_BODY_BYTES } from '../../core/log/compression.ts';
import type { HeaderList } from '../../core/log/events.ts';
import { type ExchangeObserver, headerValue, type Outcome } from '../../core/log/exchange.ts';

/**
 * Shows an observer a compressed response decoded, as `fetch` would, and as it streams. A body that turns out not to be
 * compressed is shown as it came.
 */
export class DecodingObserver implements ExchangeObserver {
  readonly #inner: ExchangeObserver;
  readonly #onEnded: () => void;
  readonly #read: Uint8Array[] = [];
  #encoding: string | undefined;
  #decoder: Transform | undefined;
  /** Kept until the decoder has shown that it understands them. */
  #undecoded: Uint8Array[] | undefined = [];
  #decodedBytes = 0;
  #hasEnded = false;

  /** `onEnded` is called once the inner observer has heard the end, which may be after `end` returns. */
  constructor(inner: ExchangeObserver, onEnded: () => void) {
    this.#inner = inner;
    this.#onEnded = onEnded;
  }

  response(status: number, headers: HeaderList): void {
    this.#encoding = headerValue(headers, 'content-encoding');
    this.#inner.response(status, headers);
  }

  /** One read of a socket can hold many chunks. They came at one time, and are far cheaper to record as one. */
  chunk(bytes: Uint8Array): void {
    if (this.#read.push(bytes) === 1) process.nextTick(() => this.#passOn());
  }

  #passOn(): void {
    if (this.#read.length === 0) return;
    const bytes = Buffer.concat(this.#read.splice(0));
    if (this.#encoding !== undefined) this.#startDecoder(this.#encoding, bytes);
    if (!this.#decoder) return this.#inner.chunk(bytes);
    this.#undecoded?.push(bytes);
    if (this.#decoder.writable) this.#decoder.write(bytes);
  }

  end(outcome: Outcome, error?: string): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#passOn();
    const finish = () => {
      this.#inner.end(outcome, error);
      this.#onEnded();
    };
    if (this.#decoder) finished(this.#decoder.end()).then(finish, finish);
    else finish();
  }

  #startDecoder(encoding: string, firstBytes: Uint8Array): void {
    this.#encoding = undefined;
    const decoder = createDecoder(encoding, firstBytes);
    this.#decoder = decoder;
    decoder?.on('data', (decoded: Buffer) => {
      this.#undecoded = undefined;
      this.#inner.chunk(decoded);
      this.#decodedBytes += decoded.length;
      if (this.#decodedBytes > MAX_BODY_BYTES) decoder.destroy();
    });
    decoder?.on('error', () => {
      if (!this.#undecoded) return;
      this.#decoder = undefined;
      for (const bytes of this.#undecoded) this.#inner.chunk(bytes);
    });
  }
}

/** For a live body, whose header can be trusted. Undefined for an encoding that needs no decoder, or has none here. */
function createDecoder(encoding: string, firstBytes: Uint8Array): Transform | undefined {
  const name = encoding.trim().toLowerCase();
  const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, ZSTD_e_flush } = zlib.constants;
  if (name === 'br') return zlib.createBrotliDecompress({ finishFlush: BROTLI_OPERATION_FLUSH });
  // The editor's Node may be older than zstd.
  if (name === 'zstd') return zlib.createZstdDecompress?.({ finishFlush: ZSTD_e_flush });
  if (!['gzip', 'x-gzip', 'deflate'].includes(name)) return undefined;
  const isRaw = name === 'deflate' && ((firstBytes[0] ?? 0) & 0x0f) !== 8;
  return (isRaw ? zlib.createInflateRaw : zlib.createUnzip)({ finishFlush: Z_SYNC_FLUSH });
}
