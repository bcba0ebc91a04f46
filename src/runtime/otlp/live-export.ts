/**
 * Sends the spans of the events that this process appends. An append costs a number's update here: the log is the
 * queue, and a worker thread reads it. The thread starts only once export is set up.
 */
import type { JsonObject } from '../../core/log/events.ts';
import { messageOf } from '../../core/log/user-error.ts';
import type { Env } from '../paths.ts';
import type { Store } from '../store/store.ts';
import { queryThread, type Thread } from '../thread.ts';
import type { SendRequest, SendResult } from './sender.ts';
import { findTarget } from './target.ts';

const SEND_AFTER_MS = 1000;

export interface LiveExportParts {
  home: string;
  env: Env;
  store: Store;
  prices(): JsonObject;
  /** Hears of a failure once, and again only after spans have got through. */
  warn?: (message: string) => void;
}

type Stretch = Required<Pick<SendRequest, 'sessionId' | 'afterSeq' | 'throughSeq' | 'isFinal'>>;

export class LiveExport {
  private readonly parts: LiveExportParts;
  private readonly pending: Stretch[] = [];
  private worker?: Thread;
  private timer?: NodeJS.Timeout;
  private sending?: Promise<void>;
  private isFailing = false;
  private isStopping = false;

  constructor(parts: LiveExportParts) {
    this.parts = parts;
  }

  appended(sessionId: string, seq: number): void {
    const last = this.pending.findLast((stretch) => stretch.sessionId === sessionId);
    // After a hole, the events between were another daemon's.
    if (last?.throughSeq === seq - 1) last.throughSeq = seq;
    else this.pending.push({ sessionId, afterSeq: seq - 1, throughSeq: seq, isFinal: false });
    this.schedule();
  }

  /** Nothing more will be appended, so the spans that no event ends, such as a captured conversation's, can go. */
  finished(sessionId: string): void {
    this.pending.push({ sessionId, afterSeq: 0, throughSeq: 0, isFinal: true });
    this.schedule();
  }

  /** Sends what is left. A collector that does not answer holds this up for a few seconds, once. */
  async dispose(): Promise<void> {
    this.isStopping = true;
    clearTimeout(this.timer);
    await this.hurry();
    await this.sending;
    await this.sendPending();
    await this.worker?.dispose();
  }

  private schedule(): void {
    if (this.timer || this.isStopping || this.pending.length === 0) return;
    this.timer = setTimeout(() => {
      this.sending = this.sendPending().finally(() => {
        this.timer = undefined;
        this.schedule();
      });
    }, SEND_AFTER_MS).unref();
  }

  private async sendPending(): Promise<void> {
    for (const stretch of this.pending.splice(0)) {
      const { spans, failure } = await this.send(stretch).catch((error: unknown) => ({
        spans: 0,
        failure: messageOf(error),
      }));
      if (spans > 0) this.isFailing = false;
      if (failure === undefined) continue;
      const remedy = `Send them later with: agent-xray export ${stretch.sessionId} --format otlp`;
      if (!this.isFailing) this.parts.warn?.(`OpenTelemetry: ${failure} ${remedy}`);
      this.isFailing = true;
      if (!this.isStopping) continue;
      this.pending.length = 0;
      return;
    }
  }

  private async send(stretch: Stretch): Promise<SendResult> {
    const { home, env, store } = this.parts;
    const target = findTarget(store, env);
    if (!target || !store.sessions.get(stretch.sessionId)) return { spans: 0 };
    this.worker ??= queryThread(home);
    if (this.isStopping) await this.hurry();
    const request: SendRequest = { ...stretch, target, prices: this.parts.prices() };
    return this.worker.ask<SendResult>('otlp.send', request);
  }

  private async hurry(): Promise<void> {
    // A worker that has died is reported by the request that it drops.
    await this.worker?.ask('otlp.hurry', {}).catch(() => {});
  }
}
