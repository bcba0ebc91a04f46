/** Writes a log again with all of its content rewritten. Every event keeps its number and its time. */
import { toBytes } from '#bytes';
import { chargeOf, isBilled, NEVER_CONNECTED } from '../accounting/bill/cost.ts';
import { isUnsupported, unreadItemsOf } from '../accounting/bill/unread.ts';
import { findPoll } from '../calls/apis.ts';
import { parseBody } from '../calls/define-api.ts';
import { asObjects, asText } from '../calls/json.ts';
import { chunkBytes, toChunk } from '../log/chunks.ts';
import type { BlobRef, Chunk, EventDraft, Json, JsonObject, LogEvent, LogWriter } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { Scratch } from '../log/scratch.ts';
import type { SessionIndex } from '../session/session-index.ts';
import { rewriteHeaders, rewriteUrl } from './addresses.ts';
import { BodyRewriter, type Message } from './bodies.ts';
import { rewriteChannel, rewriteFields, rewritePlace } from './event-fields.ts';
import type { Rewriter } from './rewriter.ts';
import { mapFields, WireRewriter } from './wire.ts';

const SOURCE_FIELDS = /^(?:id|title|authors|url|quotes|content|status)$/;
const STATUS = /^(?:seen|read|pending|in_progress|completed)$/;

export function rewriteLog(index: SessionIndex, rewriter: Rewriter, log: LogWriter): void {
  const rewriting = new Rewriting(index, rewriter, log);
  for (const event of index.events) log.append(rewriting.event(event));
}

class Rewriting {
  private readonly index: SessionIndex;
  private readonly rewriter: Rewriter;
  private readonly log: LogWriter;
  private readonly wire: WireRewriter;
  private readonly bodies: BodyRewriter;
  private readonly scratch = new Scratch();
  private readonly blobs = new Map<string, BlobRef>();
  private readonly urls = new Map<string, string>();
  /** By exchange, the rewritten chunks whose events are still to come. */
  private readonly answers = new Map<string, Chunk[]>();
  private readonly chunkEvents: Map<string, LogEvent<'http.chunks' | 'model.streamed'>[]>;
  private readonly unread: Set<unknown>;

  constructor(index: SessionIndex, rewriter: Rewriter, log: LogWriter) {
    this.index = index;
    this.rewriter = rewriter;
    this.log = log;
    this.wire = new WireRewriter(rewriter);
    this.bodies = new BodyRewriter(rewriter, this.wire);
    const streamed = [...index.eventsOf('http.chunks'), ...index.eventsOf('model.streamed')];
    this.chunkEvents = Map.groupBy(streamed, ({ exchange }) => exchange);
    this.unread = new Set(unreadItemsOf(index).map(({ source }) => source));
  }

  event(event: LogEvent): EventDraft {
    const own = this.ownFields(event);
    const rest = Object.entries(event).filter(([key]) => !(key in own));
    const fields = rewriteFields(Object.fromEntries(rest) as JsonObject, this.rewriter, (ref, key) =>
      this.blob(ref, key, event),
    );
    return { ...fields, ...own } as unknown as EventDraft;
  }

  /** Those that need more than their name to be rewritten. */
  private ownFields(event: LogEvent): object {
    const { rewriter } = this;
    if (event.kind === 'http.chunks' || event.kind === 'model.streamed') return { chunks: this.chunks(event) };
    if (event.kind === 'notice') {
      if (event.struck) return { message: event.message, struck: event.struck };
      return this.unread.has(event) ? { skipped: true } : {};
    }
    if (event.kind === 'asset.stored' && event.mimeType === 'application/pdf') {
      // No viewer could show what stands in for it.
      const isLeftOut = this.blob(event.content, 'content', event).hash !== event.content.hash;
      return isLeftOut ? { mimeType: 'application/octet-stream' } : {};
    }
    if (event.kind === 'lane.opened') {
      // A lane's graph is found by this name, which is then the program's and not a model's.
      const isAgent = this.index.eventsOf('graph.topology').some(({ agent }) => agent === event.name);
      return isAgent ? { name: rewriter.label(event.name) } : {};
    }
    if (event.kind === 'http.end') {
      // This says that nothing was billed.
      const code = NEVER_CONNECTED.exec(event.error ?? '')?.[0];
      const error = code && rewriter.text(event.error ?? '');
      return code && error ? { error: error.includes(code) ? error : `${rewriter.keep(code)} ${error}` } : {};
    }
    return {
      ...('headers' in event && event.headers && { headers: rewriteHeaders(event.headers, rewriter) }),
      ...(event.kind === 'http.request' && { url: this.url(event) }),
    };
  }

  private isApi(id: string): boolean {
    const exchange = this.index.exchanges.get(id);
    if (!exchange) return false;
    const isPoll = findPoll(exchange.http?.method ?? '', exchange.url) !== undefined;
    return isBilled(exchange) || isPoll || isUnsupported(this.index, exchange);
  }

  private url({ exchange: id, method, url, body }: LogEvent<'http.request'>): string {
    const exchange = this.index.exchanges.get(id);
    if (exchange?.url !== url) return this.rewriter.text(url);
    const model = isBilled(exchange) ? chargeOf(this.index, exchange).model : this.isApi(id) ? '' : undefined;
    const key = JSON.stringify([method, url, model, exchange.call?.reader.api]);
    let parsed: Json | undefined;
    const read = () => (parsed ??= body && parseBody(this.index.readBlob(body.hash)));
    const result = this.urls.get(key) ?? rewriteUrl({ exchange, model, parseBody: read }, this.rewriter);
    this.urls.set(key, result);
    return result;
  }

  private chunks(event: LogEvent<'http.chunks' | 'model.streamed'>): Chunk[] {
    const { exchange } = event;
    const headers = this.index.exchanges.get(exchange)?.http?.responseHeaders ?? [];
    const all = () => (this.chunkEvents.get(exchange) ?? []).flatMap(({ chunks }) => chunks);
    const left = this.answers.get(exchange) ?? this.bodies.answer(all(), { headers, isApi: this.isApi(exchange) });
    this.answers.set(exchange, left);
    return left.splice(0, event.chunks.length);
  }

  private blob({ hash }: BlobRef, key: string, event: LogEvent): BlobRef {
    const message = 'exchange' in event ? this.messageOf(event) : undefined;
    const isAnswer = event.kind === 'debug.edited' && event.side === 'answer';
    const way = `${hash} ${message?.isApi ?? key === 'update'} ${isAnswer}`;
    const known = this.blobs.get(way);
    if (known) return known;

    const bytes = this.index.readBlob(hash, this.scratch.room);
    let result: Uint8Array;
    if (!message) result = (key === 'update' && this.update(bytes)) || this.rewriter.bytes(bytes);
    else if (isAnswer) result = chunkBytes(this.bodies.answer([toChunk(bytes, 0)], message)[0] ?? { text: '' });
    else result = this.bodies.request(bytes, message, key === 'given' ? this.continued : undefined);
    // The bytes that were read are lent, and the log keeps what it is given.
    const ref = this.log.putBlob(result.buffer === bytes.buffer ? Uint8Array.from(result) : result);
    this.blobs.set(way, ref);
    return ref;
  }

  private messageOf(event: LogEvent & { exchange: string }): Message {
    const headers = ('headers' in event && event.headers) || this.index.exchanges.get(event.exchange)?.http?.headers;
    return { headers: headers ?? [], isApi: this.isApi(event.exchange) };
  }

  /** A logged request names the exchange whose request it begins with. */
  private readonly continued = ({ continues }: JsonObject): JsonObject =>
    typeof continues === 'string' ? { continues: rewritePlace(continues, this.rewriter) } : {};

  /** The channels of `core/log/agent-state.ts` keep their shape. Any other is its graph's own data. */
  private update(bytes: Uint8Array): Uint8Array | undefined {
    const { rewriter, wire } = this;
    const update = parseBody(bytes);
    if (!isRecord(update)) return undefined;
    const item = (value: Json): Json => {
      if (Array.isArray(value)) return value.map(item);
      if (!isRecord(value)) return rewriter.data(value);
      return mapFields(value, (key, field) => {
        if (!SOURCE_FIELDS.test(key)) return [rewriter.text(key), rewriter.data(field)];
        return [
          rewriter.keep(key),
          key === 'status' && STATUS.test(asText(field)) ? rewriter.keep(asText(field)) : item(field),
        ];
      });
    };
    const file = (value: Json) => (isRecord(value) ? wire.object(value, 'files') : rewriter.data(value));
    const channel = (key: string, value: Json): Json => {
      if (key === 'messages' && Array.isArray(value)) return asObjects(value).map((each) => wire.object(each, key));
      if (key === 'todos') return item(value);
      if (!isRecord(value)) return rewriter.data(value);
      if (key === 'sources') return mapFields(value, (id, source) => [rewriter.text(id), item(source)]);
      if (key !== 'files' && key !== 'assets') return rewriter.data(value);
      return mapFields(value, (path, entry) => [rewriter.path(path), file(entry)]);
    };
    return toBytes(
      JSON.stringify(mapFields(update, (key, value) => [rewriteChannel(key, rewriter), channel(key, value)])),
    );
  }
}
