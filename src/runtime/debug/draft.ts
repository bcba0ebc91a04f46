/** A call's request and answer as a person sees them, and what they change while it is paused. */
import { toBytes, toText } from '#bytes';
import { asObject } from '../../core/calls/json.ts';
import { type AnswerBytes, answerCaveat, writeAnswer } from '../../core/calls/writers/write-answer.ts';
import { answerJson, checkAnswerEdit } from '../../core/debug/answer-edit.ts';
import { checkRequestEdit, parseEdit, readBody } from '../../core/debug/request-body.ts';
import { chunkBytes } from '../../core/log/chunks.ts';
import { decodeBody } from '../../core/log/compression.ts';
import type { BlobRef, Json, JsonObject, Side } from '../../core/log/events.ts';
import { headerValue, type WireRequest } from '../../core/log/exchange.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { CallRecord } from '../../core/session/records.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import type { ExchangeRecorder } from '../../sources/http/exchange-recorder.ts';

const DIGEST_HEADERS = ['content-digest', 'repr-digest', 'digest', 'content-md5'];

/** As the log has it, and so without keys. It is empty where the body is no JSON object. */
export function bodyOf(index: SessionIndex, body: BlobRef | undefined): JsonObject {
  try {
    return body ? asObject(parseEdit(index.readText(body))) : {};
  } catch {
    return {};
  }
}

export class Draft {
  readonly call: CallRecord;
  readonly recorder: ExchangeRecorder;
  /** Which of the two is held. The request cannot be changed once it has gone. */
  side: Side = 'request';
  /** The person wants their edit of the request made again in later calls. */
  isKept = false;
  /** The calls whose kept edits were made again in this one, and whether the person wants no more of that. */
  readonly keptFrom: number[] = [];
  endsKept = false;
  /** What goes upstream, and what goes to the program, where a person has changed it. */
  editedRequest: Uint8Array | undefined;
  editedAnswer: (AnswerBytes & { json: JsonObject }) | undefined;
  #arrived: BlobRef | undefined;
  readonly #index: () => SessionIndex;
  readonly #sent: WireRequest;
  readonly #warn: (message: string) => void;

  constructor(
    call: CallRecord,
    parts: {
      index: () => SessionIndex;
      sent: WireRequest;
      recorder: ExchangeRecorder;
      warn: (message: string) => void;
    },
  ) {
    this.call = call;
    this.#arrived = call.exchange.body;
    this.#index = parts.index;
    this.#sent = parts.sent;
    this.recorder = parts.recorder;
    this.#warn = parts.warn;
  }

  get request(): JsonObject {
    return bodyOf(this.#index(), this.call.exchange.body);
  }

  /** The request as the person found it, with the edits that were kept from earlier calls. */
  get arrived(): JsonObject {
    return bodyOf(this.#index(), this.#arrived);
  }

  get isChanged(): boolean {
    return this.call.exchange.body?.hash !== this.#arrived?.hash;
  }

  /** Empty while the request is held, until a person writes one. */
  get answer(): JsonObject {
    return this.editedAnswer?.json ?? answerJson(this.call.response);
  }

  /** Why the request cannot be edited, if it cannot. */
  get lock(): string | undefined {
    if (this.side === 'answer') return `Call ${this.call.number} has been sent. Restart from it to change its request.`;
    return isSigned(this.#sent)
      ? 'This request is signed, and its signature covers its body, so it cannot be edited.'
      : undefined;
  }

  repeatEdit(edited: JsonObject): void {
    this.editRequest(edited, true);
    this.#arrived = this.call.exchange.body;
  }

  /** Each of these two throws a `UserError`, and then nothing has changed. */
  editRequest(edited: Json | undefined, kept = false): void {
    const { call, lock, request } = this;
    if (JSON.stringify(edited) === JSON.stringify(request)) return;
    if (lock) throw new UserError('invalid', lock);
    const body = checkRequestEdit(call, request, edited);
    if (readBody(call, body).stream !== readBody(call, request).stream)
      throw new UserError('invalid', '"stream" cannot be changed, since the program could not read the answer.');

    const original = call.exchange.requestEdit?.original ?? call.exchange.body;
    const shown = bodyOf(this.#index(), original);
    const isUndone = original !== undefined && JSON.stringify(body) === JSON.stringify(shown);
    this.editedRequest = isUndone ? undefined : this.#withKeys(body, shown);
    const logged = isUndone ? this.#index().readBlob(original.hash) : toBytes(JSON.stringify(body));
    this.recorder.edit('request', logged, kept ? { kept } : {});
    // The call's record has the edit only once the index has caught up.
    this.#index();
  }

  editAnswer(edited: Json | undefined): void {
    const { call } = this;
    const answer = checkAnswerEdit(edited);
    const json = answerJson(answer);
    if (JSON.stringify(json) === JSON.stringify(answerJson(call.response))) {
      this.editedAnswer = undefined;
      return;
    }
    const { url, http, chunks } = call.exchange;
    const headers = (http?.responseHeaders ?? []).filter(([name]) => name !== 'content-encoding');
    const original = http?.status === 200 ? { headers, body: Buffer.concat(chunks.map(chunkBytes)) } : undefined;
    const answered = { url, request: this.#index().requestOf(call), original };
    this.editedAnswer = { ...writeAnswer(answer, answered), json };
    const caveat = answerCaveat(answered);
    if (caveat) this.#warn(caveat);
  }

  /** A key inside the body was shown as a placeholder, and goes back into each text that was left alone. */
  #withKeys(body: JsonObject, shown: JsonObject): Uint8Array {
    const { headers, body: bytes = new Uint8Array() } = this.#sent;
    const real = new Map<unknown, Json | undefined>();
    (function pair(hidden: Json | undefined, whole: Json | undefined): void {
      if (typeof hidden === 'string' && hidden !== whole) real.set(hidden, whole);
      if (Array.isArray(hidden) && Array.isArray(whole))
        for (const [at, item] of hidden.entries()) pair(item, whole[at]);
      if (isRecord(hidden) && isRecord(whole)) for (const key of Object.keys(hidden)) pair(hidden[key], whole[key]);
    })(shown, parseEdit(toText(decodeBody(bytes, headerValue(headers, 'content-encoding')))));
    return toBytes(JSON.stringify(body, (_, value: unknown) => real.get(value) ?? value));
  }
}

function isSigned({ headers }: WireRequest): boolean {
  const isAws = headerValue(headers, 'authorization')?.startsWith('AWS4-');
  if (isAws) return headerValue(headers, 'x-amz-content-sha256') !== 'UNSIGNED-PAYLOAD';
  return headers.some(([name]) => DIGEST_HEADERS.includes(name) || name === 'x-content-sha256');
}
