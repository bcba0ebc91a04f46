import { toChunk } from '../../core/log/chunks.ts';
import { decodeBody, MAX_BODY_BYTES } from '../../core/log/compression.ts';
import type {
  BlobRef,
  Chunk,
  EventBodies,
  EventDraft,
  HeaderList,
  LogWriter,
  Place,
  Side,
} from '../../core/log/events.ts';
import {
  type ExchangeObserver,
  headerValue,
  type Observe,
  type Outcome,
  type WireRequest,
} from '../../core/log/exchange.ts';
import { messageOf } from '../../core/log/user-error.ts';
import { Redactor } from './redaction.ts';

const BATCH_MS = 50;

/** `exchange` is a fresh id unless one is given. */
export type ExchangeLabels = Place &
  Partial<Pick<EventBodies['http.request'], 'exchange' | 'node' | 'purpose' | 'replayed' | 'untimed'>>;

/**
 * Writes exchanges to a log as `http.*` events, without their credentials. It never throws: what the writer refuses
 * becomes a `gap`. A compressed request is stored decoded; response chunks must come already decoded.
 */
export function recordExchange(writer: LogWriter, labels: ExchangeLabels = {}, now: () => number = Date.now): Observe {
  return (request) => new ExchangeRecorder(writer, labels, now, request);
}

export class ExchangeRecorder implements ExchangeObserver {
  readonly #writer: LogWriter;
  readonly #now: () => number;
  #startedAt: number;
  readonly #place: Place = {};
  readonly #exchange: string;
  readonly #redactor = new Redactor();
  #batch: Chunk[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #receivedBytes = 0;
  /** A gap that the writer has not taken yet. It is offered again with each later write. */
  #gap: string | undefined;
  #hasReportedGap = false;

  constructor(writer: LogWriter, labels: ExchangeLabels, now: () => number, request: WireRequest) {
    this.#writer = writer;
    this.#now = now;
    this.#startedAt = now();
    this.#exchange = labels.exchange ?? crypto.randomUUID();
    for (const key of ['branch', 'turn', 'lane'] as const) {
      if (labels[key] !== undefined) this.#place[key] = labels[key];
    }

    this.#redactor.learn(request.headers, request.url);
    const event: EventDraft<'http.request'> = {
      kind: 'http.request',
      at: this.#startedAt,
      ...labels,
      exchange: this.#exchange,
      method: request.method,
      url: this.#redactor.text(request.url),
      headers: this.#redactor.headers(request.headers),
    };
    this.#attempt(() => {
      if (!request.body?.byteLength) return;
      const decoded = decodeBody(request.body, headerValue(request.headers, 'content-encoding'));
      event.body = writer.putBlob(this.#redactor.wholeBody(decoded, request.headers));
    });
    this.#append(event);
  }

  response(status: number, headers: HeaderList): void {
    this.#redactor.learn(headers);
    this.#append({ kind: 'http.response', ...this.#common(), status, headers: this.#redactor.headers(headers) });
  }

  chunk(bytes: Uint8Array): void {
    this.#receivedBytes += bytes.byteLength;
    if (this.#receivedBytes > MAX_BODY_BYTES) {
      this.#gap ??= `its response is longer than the limit of ${MAX_BODY_BYTES / 2 ** 20} MB`;
      return;
    }
    this.#add(this.#redactor.piece(bytes));
    this.#timer ??= setTimeout(() => this.#flush(), BATCH_MS);
  }

  end(outcome: Outcome, error?: string): void {
    this.#add(this.#redactor.rest());
    this.#flush();
    const reason = error === undefined ? {} : { error: this.#redactor.text(error) };
    this.#append({ kind: 'http.end', ...this.#common(), outcome, ...reason });
  }

  pause(side: Side, reason: string): void {
    this.#append({ kind: 'debug.paused', ...this.#common(), side, reason: this.#redactor.text(reason) });
  }

  resume(): void {
    this.#startedAt = this.#now();
    this.#append({ kind: 'debug.resumed', ...this.#common(), at: this.#startedAt });
  }

  edit(side: Side, bytes: Uint8Array, facts: Pick<EventBodies['debug.edited'], 'headers' | 'kept'> = {}): void {
    let body: BlobRef | undefined;
    this.#attempt(() => (body = this.#writer.putBlob(this.#redactor.wholeBody(bytes, []))));
    if (body) this.#append({ kind: 'debug.edited', ...this.#common(), side, body, ...facts });
  }

  #add(bytes: Uint8Array): void {
    if (bytes.byteLength > 0) this.#batch.push(toChunk(bytes, this.#now() - this.#startedAt));
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const chunks = this.#batch;
    this.#batch = [];
    if (chunks.length > 0) this.#append({ kind: 'http.chunks', ...this.#common(), chunks });
  }

  #common(): Place & { at: number; exchange: string } {
    return { at: this.#now(), ...this.#place, exchange: this.#exchange };
  }

  #append(draft: EventDraft): void {
    this.#attempt(() => this.#writer.append(draft));
    if (this.#gap === undefined || this.#hasReportedGap) return;
    const message = `Part of an HTTP exchange was not recorded: ${this.#redactor.text(this.#gap)}`;
    this.#attempt(() => {
      this.#writer.append({ kind: 'gap', at: this.#now(), ...this.#place, message });
      this.#hasReportedGap = true;
    });
  }

  #attempt(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.#gap ??= messageOf(error);
    }
  }
}
