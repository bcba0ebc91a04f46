/** Folds `http.*` and `model.*` events into exchanges and calls, and feeds each call's answer to its reader. */
import { findApi, findPoll } from '../calls/apis.ts';
import type { CallReader, CallResponse, ResponseReader } from '../calls/call.ts';
import { LANGCHAIN } from '../calls/langchain.ts';
import { neutralReader } from '../calls/neutral.ts';
import { chunkBytes } from '../log/chunks.ts';
import type { BlobReader, BlobRef, Json, LogEvent, Seen } from '../log/events.ts';
import { ChunkEvents } from '../log/packing.ts';
import type { CallRecord, ExchangeRecord, Placed } from './records.ts';

type AnswerEvent = LogEvent<'http.response' | 'http.chunks' | 'http.end' | 'model.streamed' | 'model.ended'>;
type DebugEvent = LogEvent<'debug.paused' | 'debug.resumed' | 'debug.edited'>;

const NO_ANSWER: CallResponse = { text: '', reasoning: '', toolCalls: [], usage: null, problems: [] };

/** Reading a half-finished response has a cost, so it is done only when somebody looks. */
interface Answer {
  reader?: ResponseReader;
  read?: CallResponse;
}

/** A class, since a getter of its own would make each call several times as large. */
class Answered {
  readonly #answer: Answer;

  constructor(answer: Answer) {
    this.#answer = answer;
  }

  get response(): CallResponse {
    this.#answer.read ??= this.#answer.reader?.read();
    return this.#answer.read ?? NO_ANSWER;
  }
}

export class Traffic {
  readonly exchanges = new Map<string, ExchangeRecord & ChunkEvents>();
  readonly calls: CallRecord[] = [];
  private readonly answers = new Map<CallRecord, Answer>();

  /** `parse` reads a request's body, where its path does not say whether it is a call. */
  begin(
    event: LogEvent<'http.request' | 'model.called'>,
    place: Placed,
    parse: (body: BlobRef) => Json | undefined,
  ): ExchangeRecord {
    const { purpose, untimed } = event;
    const laneInferred = event.lane === undefined;
    const facts = { ...place, url: '', purpose, laneInferred, untimed };
    const exchange: ExchangeRecord & ChunkEvents = Object.assign(new ChunkEvents(), facts);
    this.exchanges.set(event.exchange, exchange);
    if (event.kind === 'http.request') {
      const { url, body, replayed, method, headers } = event;
      Object.assign(exchange, { url, body, replayed, http: { method, headers } });
      const reader = findApi(method, url, body && (() => parse(body)));
      if (reader) this.addCall(place, exchange, reader, 'wire');
    } else {
      const { given, earlier, replayed = earlier, api } = event;
      Object.assign(exchange, { body: given, replayed, untimed: untimed ?? earlier });
      const seen = event.seen === 'counts' ? 'counts' : 'messages';
      this.addCall(place, exchange, api === undefined ? LANGCHAIN : neutralReader(api, seen), seen);
    }
    return exchange;
  }

  /** Returns the call whose answer this event completed, if any. */
  advance(event: AnswerEvent): CallRecord | undefined {
    const exchange = this.exchanges.get(event.exchange);
    if (!exchange || exchange.end) return undefined;
    const { call, http } = exchange;
    const answer = call && this.answers.get(call);
    const timed = !exchange.untimed;
    if (answer) answer.read = undefined;

    if (event.kind === 'http.response') {
      if (http) Object.assign(http, { status: event.status, responseHeaders: event.headers });
      if (answer) answer.reader = call.reader.readResponse(event.status, event.headers);
      return undefined;
    }
    if (event.kind === 'http.chunks' || event.kind === 'model.streamed') {
      exchange.chunkEvents.push(event);
      for (const chunk of event.chunks) {
        if (call?.firstTokenMs !== undefined) call.cameInPieces = true;
        answer?.reader?.push(chunkBytes(chunk));
        if (call && timed && answer?.reader?.hasOutput) call.firstTokenMs ??= chunk.afterMs;
      }
      return undefined;
    }

    exchange.end = event;
    endPause(exchange, event.at);
    if (exchange.unsent) startAt(exchange, event.at);
    if (event.kind === 'model.ended' && event.given)
      Object.assign(exchange, { body: event.given, purpose: event.purpose });
    if (!answer) return this.settleBackgroundCall(exchange);
    answer.reader?.end();
    if (timed && answer.reader?.hasOutput) call.firstTokenMs ??= exchange.chunks.at(-1)?.afterMs;
    if (timed) call.durationMs = event.at - exchange.at;
    answer.read = answer.reader?.read();
    answer.reader = undefined;
    return call;
  }

  /** Returns the call that a person's edit has changed, if any. */
  debug(event: DebugEvent, readBlob: BlobReader): CallRecord | undefined {
    const exchange = this.exchanges.get(event.exchange);
    const answer = exchange?.call && this.answers.get(exchange.call);
    if (!exchange?.call || !answer) return undefined;
    const { call } = exchange;
    if (event.kind === 'debug.paused') {
      if (!exchange.paused) (exchange.pauses ??= []).push([event.at]);
      exchange.paused = event;
      if (event.side === 'request') exchange.unsent = true;
      return undefined;
    }
    if (event.kind === 'debug.resumed') {
      if (exchange.unsent && !exchange.end) Object.assign(startAt(exchange, event.at), { unsent: false });
      endPause(exchange, event.at);
      return undefined;
    }
    if (event.side === 'request') {
      const { original } = exchange.requestEdit ?? { original: exchange.body };
      const isUndone = original?.hash === event.body.hash;
      exchange.requestEdit = isUndone ? undefined : { original, kept: event.kept === true };
      exchange.body = event.body;
      return call;
    }
    const reader = call.reader.readResponse(200, event.headers);
    reader.push(readBlob(event.body.hash));
    reader.end();
    // The conversation goes on from what the program got, and the bill is for what the provider gave.
    const { id, text, reasoning, toolCalls, finish } = reader.read();
    const original = exchange.answerEdit?.original ?? call.response;
    exchange.answerEdit = { body: event.body, original };
    // A restarted run repeats an answer by hand with no pause.
    if (exchange.http?.status === undefined && exchange.end?.outcome === 'complete') exchange.unsent = true;
    answer.read = { ...original, id, text, reasoning, toolCalls, finish, error: undefined };
    return call;
  }

  private addCall(place: Placed, exchange: ExchangeRecord, reader: CallReader, seen: Seen): void {
    // Off the wire, no response event will start the reader.
    const answer: Answer = { reader: exchange.http ? undefined : reader.readResponse() };
    const call: CallRecord = Object.assign(new Answered(answer), {
      ...place,
      number: this.calls.length + 1,
      exchange,
      seen,
      reader,
      tools: [],
    });
    this.answers.set(call, answer);
    this.calls.push(call);
    exchange.call = call;
    if (reader.api === 'embeddings') exchange.purpose = 'embedding';
  }

  /** A background response is only queued by its POST; the GET that finds it ended, or billed, has the outcome. */
  private settleBackgroundCall(exchange: ExchangeRecord): CallRecord | undefined {
    const { http, url } = exchange;
    const found = http?.status === 200 && findPoll(http.method, url);
    if (!found) return undefined;
    const call = this.calls.findLast(({ response }) => response.id === found.responseId);
    const answer = call && this.answers.get(call);
    // Some servers report a usage of zero while it is queued, and a stream that was cut has only its counts so far.
    if (!answer || (call.response.usage && (call.response.finish ?? 'pending') !== 'pending')) return undefined;

    const reader = found.reader.readResponse(http.status, http.responseHeaders);
    for (const chunk of exchange.chunks) reader.push(chunkBytes(chunk));
    reader.end();
    const outcome = reader.read();
    if (!outcome.usage && (outcome.finish !== 'error' || call.response.finish !== 'pending')) return undefined;
    answer.read = outcome;
    return call;
  }
}

function endPause(exchange: ExchangeRecord, at: number): void {
  if (exchange.paused) exchange.pauses?.at(-1)?.push(at);
  exchange.paused = undefined;
}

/** The time that a request was held is no part of its call. */
function startAt(exchange: ExchangeRecord, at: number): ExchangeRecord {
  if (exchange.call) exchange.call.at = at;
  return Object.assign(exchange, { at });
}
