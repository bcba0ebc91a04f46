/** Folds `http.*` events into exchanges and calls, and feeds each call's bytes to its dialect. */

import { findDialect, findPoll } from '../calls/apis.ts';
import type { CallResponse, Dialect, ResponseReader } from '../calls/call.ts';
import { LANGCHAIN } from '../calls/langchain.ts';
import { chunkBytes } from '../log/chunks.ts';
import type { LogEvent } from '../log/events.ts';
import type { ExchangeStart } from './rebuilt-calls.ts';
import type { CallRecord, ExchangeRecord, Placed } from './records.ts';

const NO_ANSWER: CallResponse = { text: '', reasoning: '', toolCalls: [], usage: null, problems: [] };

/** Reading a half-finished response has a cost, so it is done only when somebody looks. */
interface Answer {
  reader?: ResponseReader;
  read?: CallResponse;
}

export class Traffic {
  readonly exchanges = new Map<string, ExchangeRecord>();
  readonly calls: CallRecord[] = [];
  private readonly answers = new Map<CallRecord, Answer>();

  begin(request: ExchangeStart, place: Placed): ExchangeRecord {
    const exchange: ExchangeRecord = { ...place, request, chunks: [] };
    this.exchanges.set(request.exchange, exchange);
    const dialect = request.rebuilt ? LANGCHAIN : findDialect(request.method, request.url);
    if (dialect) exchange.call = this.addCall(exchange, dialect, place);
    return exchange;
  }

  /** Returns the call whose answer this event completed, if any. */
  advance(event: LogEvent<'http.response' | 'http.chunks' | 'http.end'>): CallRecord | undefined {
    const exchange = this.exchanges.get(event.exchange);
    if (!exchange || exchange.end) return undefined;
    const { call } = exchange;
    const answer = call && this.answers.get(call);
    const timed = !exchange.request.untimed;
    if (answer) answer.read = undefined;

    if (event.kind === 'http.response') {
      exchange.status = event.status;
      exchange.headers = event.headers;
      if (answer) answer.reader = call.dialect.readResponse(event.status, event.headers);
      return undefined;
    }
    if (event.kind === 'http.chunks') {
      for (const chunk of event.chunks) {
        exchange.chunks.push(chunk);
        answer?.reader?.push(chunkBytes(chunk));
        if (call && timed && answer?.reader?.hasOutput) call.firstTokenMs ??= chunk.afterMs;
      }
      return undefined;
    }

    exchange.end = event;
    if (!answer) return this.settleBackgroundCall(exchange);
    answer.reader?.end();
    if (timed && answer.reader?.hasOutput) call.firstTokenMs ??= exchange.chunks.at(-1)?.afterMs;
    if (timed) call.durationMs = event.at - exchange.at;
    answer.read = answer.reader?.read();
    answer.reader = undefined;
    return call;
  }

  private addCall(exchange: ExchangeRecord, dialect: Dialect, place: Placed): CallRecord {
    // A rebuilt call has no response event to start its reader.
    const answer: Answer = { reader: exchange.request.rebuilt ? dialect.readResponse(200, []) : undefined };
    const call: CallRecord = {
      ...place,
      number: this.calls.length + 1,
      exchange,
      dialect,
      tools: [],
      get response() {
        answer.read ??= answer.reader?.read();
        return answer.read ?? NO_ANSWER;
      },
    };
    this.answers.set(call, answer);
    this.calls.push(call);
    return call;
  }

  /** A background response is only queued by its POST; the GET that finds it ended, or billed, has the outcome. */
  private settleBackgroundCall(poll: ExchangeRecord): CallRecord | undefined {
    const found = findPoll(poll.request.method, poll.request.url);
    if (!found || poll.status !== 200) return undefined;
    const call = this.calls.findLast(({ response }) => response.id === found.responseId);
    const answer = call && this.answers.get(call);
    // Some servers report a usage of zero while it is queued.
    if (!answer || (call.response.usage && call.response.finish !== 'pending')) return undefined;

    const reader = found.dialect.readResponse(poll.status, poll.headers ?? []);
    for (const chunk of poll.chunks) reader.push(chunkBytes(chunk));
    reader.end();
    const outcome = reader.read();
    if (!outcome.usage && (outcome.finish !== 'error' || call.response.finish !== 'pending')) return undefined;
    answer.read = outcome;
    return call;
  }
}
