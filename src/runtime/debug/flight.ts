/**
 * One call on its way through the debugger. It may outlast the connection that brought it: a client that times out
 * while the call is held sends it again, and that second request takes the place of the first.
 */
import { EventEmitter, once } from 'node:events';
import { isSameBytes } from '#bytes';
import type { AnswerBytes } from '../../core/calls/writers/write-answer.ts';
import type { Side } from '../../core/log/events.ts';
import type { ExchangeRecorder } from '../../sources/http/exchange-recorder.ts';
import { type Intercepted, observeReply, type Reply } from '../../sources/proxy/intercept.ts';
import type { Draft } from './draft.ts';

export interface Stops {
  /** Resolves when the call may go on. Undefined where it does not stop. */
  pauseAt(draft: Draft, side: Side): Promise<void> | undefined;
  /** Something may stop at its answer, so the program gets none of that until it is whole. */
  looksAtAnswer(draft: Draft): boolean;
  /** The program has hung up on a call that the debugger kept it waiting for. */
  onHangUp(draft: Draft): void;
}

interface Client {
  incoming: Intercepted;
  reply: PromiseWithResolvers<Reply>;
}

export class Flight {
  /** What the log has. A retry with the same bytes takes its place, as its signature is newer. */
  sent: Intercepted;
  readonly #recorder: ExchangeRecorder;
  readonly #cut = new AbortController();
  readonly #arrivals = new EventEmitter();
  #client: Client | undefined;
  /** The debugger has kept the program waiting, so a hang-up may be our doing, and does not cancel the call. */
  #isDelayed = false;
  #isAnswered = false;

  #onHangUp = () => {};

  constructor(incoming: Intercepted, recorder: ExchangeRecorder) {
    this.sent = incoming;
    this.#recorder = recorder;
  }

  get keepsWaiting(): boolean {
    return this.#isDelayed && !this.#isAnswered;
  }

  get wantsRetry(): boolean {
    return this.keepsWaiting && this.#client?.incoming.left.aborted === true;
  }

  join(incoming: Intercepted): Promise<Reply> {
    this.#client = { incoming, reply: Promise.withResolvers() };
    if (isSameBytes(incoming.request.body, this.sent.request.body)) this.sent = incoming;
    incoming.left.addEventListener('abort', () => (this.wantsRetry ? this.#onHangUp() : this.cut()));
    this.#arrivals.emit('client');
    return this.#client.reply.promise;
  }

  cut(): void {
    this.#cut.abort();
  }

  /** Resolves once the log has the end of it. `draft` is absent for a request that is no model call. */
  async fly(draft: Draft | undefined, stops: Stops): Promise<void> {
    const { signal } = this.#cut;
    let ended: Promise<void> | undefined;
    if (draft) this.#onHangUp = () => stops.onHangUp(draft);
    try {
      const wasPaused = await this.#wait(draft && stops.pauseAt(draft, 'request'));
      signal.throwIfAborted();
      if (draft?.editedAnswer) {
        ended = Promise.resolve(this.#recorder.end('complete'));
        return await this.#giveEdited(draft.editedAnswer);
      }
      // Nothing is paid for until somebody is there to read it.
      await this.#waitingClient();
      if (wasPaused) this.#recorder.resume();
      const mayStop = draft !== undefined && stops.looksAtAnswer(draft);
      this.#isDelayed ||= mayStop;
      const sent = observeReply(this.sent.send(signal, draft?.editedRequest), this.#recorder, signal);
      ended = sent.ended;

      await Promise.allSettled([sent.reply]);
      const reply = mayStop || this.wantsRetry ? await readWhole(sent.reply, ended) : sent;
      signal.throwIfAborted();
      const wasHeld = mayStop && (await this.#wait(stops.pauseAt(draft, 'answer')));
      if (draft?.editedAnswer && !signal.aborted) return await this.#giveEdited(draft.editedAnswer);
      // Also where the run has ended, so that the call is not left paused.
      if (wasHeld) this.#recorder.resume();
      await this.#give(reply.reply);
    } catch (error) {
      if (!ended) this.#recorder.end('aborted');
      this.#client?.reply.reject(error);
    } finally {
      await ended;
    }
  }

  async #wait(pause: Promise<void> | undefined): Promise<boolean> {
    if (!pause) return false;
    this.#isDelayed = true;
    await pause;
    return true;
  }

  async #waitingClient(): Promise<Client> {
    const { signal } = this.#cut;
    while (!this.#client || this.#client.incoming.left.aborted) await once(this.#arrivals, 'client', { signal });
    signal.throwIfAborted();
    return this.#client;
  }

  async #give(reply: Promise<Reply>): Promise<void> {
    const client = await this.#waitingClient();
    this.#isAnswered = true;
    client.reply.resolve(reply);
  }

  async #giveEdited({ headers, body }: AnswerBytes): Promise<void> {
    this.#recorder.edit('answer', body, { headers });
    this.#recorder.resume();
    await this.#give(Promise.resolve({ status: 200, rawHeaders: headers.flat(), body: [body] }));
  }
}

/** The same reply from memory, which fails where and as the first one did. */
async function readWhole(coming: Promise<Reply>, ended: Promise<void>): Promise<{ reply: Promise<Reply> }> {
  const reply = coming.then(async (head) => {
    const chunks: Uint8Array[] = [];
    let fault: Error | undefined;
    try {
      for await (const chunk of head.body) chunks.push(chunk);
    } catch (error) {
      fault = error as Error;
    }
    function* body(): Generator<Uint8Array> {
      yield* chunks;
      if (fault) throw fault;
    }
    return { ...head, body: body() };
  });
  await Promise.allSettled([reply, ended]);
  return { reply };
}
