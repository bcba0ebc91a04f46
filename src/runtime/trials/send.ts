/** One send of a trial. It is never repeated, and its words and its bill reach no log. */
import { toBytes, toText } from '#bytes';
import type { PricedCall } from '../../core/accounting/prices/prices.ts';
import { findApi } from '../../core/calls/apis.ts';
import type { CallResponse, ResponseReader } from '../../core/calls/call.ts';
import type { Connection } from '../../core/log/config.ts';
import type { HeaderList } from '../../core/log/events.ts';
import { describeFailure } from '../../core/log/exchange.ts';
import { clip } from '../../core/text/format.ts';
import { endpointOf } from '../../core/text/trials.ts';
import { keysOf, saidIn } from '../../core/views/trials/said.ts';
import type { Said, SendRecord, TrialRequest } from '../../core/views/trials/views.ts';
import { Redactor } from '../../sources/http/redaction.ts';

const MOST_ANSWER_BYTES = 32 << 20;
const QUOTED_CHARS = 600;
/** The request cannot have reached a model, so it is free. */
const NEVER_ARRIVED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|Connect Timeout|certificate|bad port/;

export interface Order {
  connection: Connection;
  key: string | undefined;
  request: Pick<TrialRequest, 'body' | 'headers' | 'model'>;
}

function headersOf({ connection, key, request }: Order): HeaderList {
  const isAnthropic = connection.api === 'anthropic-messages';
  return Object.entries({
    'content-type': 'application/json',
    ...(isAnthropic && { 'anthropic-version': '2023-06-01' }),
    ...Object.fromEntries(request.headers),
    ...(key && (isAnthropic ? { 'x-api-key': key } : { authorization: `Bearer ${key}` })),
  });
}

function redactorFor(order: Order): Redactor {
  const redactor = new Redactor();
  redactor.learn(headersOf(order));
  return redactor;
}

/** For what is kept of a request, into which the user may have typed a key. */
export function withoutKeys<Value>(order: Order, value: Value & { body: string }): Value {
  const redactor = redactorFor(order);
  redactor.wholeBody(toBytes(value.body), []);
  return JSON.parse(toText(redactor.wholeBody(toBytes(JSON.stringify(value)), []))) as Value;
}

export class Send {
  private readonly order: Order;
  private readonly url: string;
  private readonly at = Date.now();
  private reader?: ResponseReader;
  private isFree = false;
  receivedBytes = 0;

  constructor(order: Order) {
    this.order = order;
    this.url = endpointOf(order.connection);
  }

  /** What has arrived so far. Until the server has turned it away, it may be billed. */
  read(): { said?: Said; bill?: PricedCall } {
    const response = this.reader?.read();
    const { url, at } = this;
    const bill = { ...billingOf(response), url, at, model: response?.model || this.order.request.model };
    return { said: response && saidIn(response), bill: this.isFree && !bill.usage ? undefined : bill };
  }

  /** Never rejects. */
  async run(fetch: typeof globalThis.fetch, signal: AbortSignal): Promise<SendRecord> {
    const redactor = redactorFor(this.order);
    const { name } = this.order.connection;
    const startedAt = performance.now();
    const fault = await this.exchange(fetch, signal, redactor).catch((error: unknown) => {
      const cause = describeFailure(error);
      this.isFree ||= !this.reader && NEVER_ARRIVED.test(cause);
      return this.reader ? `The answer from ${name} broke off (${cause}).` : `${name} did not answer (${cause}).`;
    });
    this.reader?.push(redactor.rest());
    this.reader?.end();
    const durationMs = Math.round(performance.now() - startedAt);
    const response = this.reader?.read();
    const error = fault ?? (response && faultIn(response, name, this.isFree));
    if (response && !error) return { state: 'done', durationMs, finish: response.finish, ...keysOf(response) };
    if (signal.aborted) return { state: 'stopped', durationMs };
    return { state: 'failed', durationMs, error: clip(redactor.text(error ?? ''), QUOTED_CHARS) };
  }

  /** Resolves with a fault that the body will not tell of. */
  private async exchange(fetch: typeof globalThis.fetch, signal: AbortSignal, redactor: Redactor) {
    const { order, url } = this;
    const { name } = order.connection;
    const init = { method: 'POST', headers: headersOf(order), body: order.request.body, signal };
    const response = await fetch(url, { ...init, redirect: 'manual' });
    const { status } = response;
    this.isFree = status >= 300;
    // In our own words, since a server's may quote a part of the key.
    if (status === 401 || (status >= 300 && status < 400)) {
      await response.body?.cancel();
      if (status === 401) return `${name} ${order.key ? 'refused the key' : 'needs a key'} (401).`;
      return `${name} redirects (${status}), and a key never follows. Add a connection with the URL that it leads to.`;
    }
    // `fetch` has decoded the body, so the reader must not be told of its encoding.
    this.reader = findApi('POST', url)?.readResponse(status, []);
    for await (const bytes of response.body ?? []) {
      this.receivedBytes += bytes.length;
      if (this.receivedBytes > MOST_ANSWER_BYTES) return `The answer from ${name} ran on past 32 MB, and was cut off.`;
      this.reader?.push(redactor.piece(bytes));
    }
    return undefined;
  }
}

function faultIn({ error, finish, endsEarly, problems }: CallResponse, name: string, isRefused: boolean) {
  if (error) return `${name} ${isRefused ? 'refused the request' : 'reported an error'}: ${error}`;
  if (finish === 'pending') return `${name} answers in the background, and a trial does not wait for that.`;
  return endsEarly || (!finish && problems.length > 0) ? (problems[0] ?? 'The answer ended early.') : undefined;
}

function billingOf(response: CallResponse | undefined) {
  if (!response) return { usage: null };
  const { text: _, reasoning, toolCalls, stored, error, problems, finish, id, ...billing } = response;
  return billing;
}
