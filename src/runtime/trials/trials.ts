/**
 * Sends a recorded call again. A trial runs in the daemon that was asked and needs no lease: it reads the log and writes
 * only its own records, by which any daemon shows it and any can stop it. Only `trial.send` ever starts a send.
 */
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { priceOverridesSchema } from '../../core/log/price-overrides.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { ActionParams, Caller, TrialActions } from '../../core/protocol/actions.ts';
import { isLogId } from '../../core/text/coding-agents.ts';
import type { TrialQueryParams } from '../../core/views/trials/shapes.ts';
import type { Original, TrialQueries, TrialRequest } from '../../core/views/trials/views.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { requireSession, type Store } from '../store/store.ts';
import { TrialRecords } from './records.ts';
import type { Send } from './send.ts';

const SAVE_EVERY_MS = 150;
const NO_TRIALS: TrialQueries['trials.list'] = {
  trials: [],
  counts: {},
  totals: { trials: 0, sends: 0, input: 0, output: 0, usd: 0, partial: false },
};

interface TrialParts {
  store: Store;
  kernel: Kernel;
  fetch: typeof fetch;
  project<Result>(name: string, sessionId: string, params: unknown): Promise<Result>;
  onChange: () => void;
}

type Queries = {
  [Name in keyof TrialQueries]: (
    sessionId: string,
    params: TrialQueryParams<Name>,
  ) => TrialQueries[Name] | Promise<TrialQueries[Name]>;
};

export class Trials {
  private readonly parts: TrialParts;
  private readonly records: TrialRecords;
  private readonly running = new Set<Promise<void>>();
  private readonly closing = new AbortController();

  constructor(parts: TrialParts) {
    this.parts = parts;
    this.records = new TrialRecords(parts.store, parts.onChange);
  }

  readonly actions: TrialActions = {
    'trial.send': (params, caller) => this.order(params, caller),
    'trial.stop': (params, caller) => this.change('stop', params, caller),
    'trial.remove': (params, caller) => this.change('remove', params, caller),
  };

  readonly queries: Queries = {
    'trials.list': (sessionId, params) => this.list(sessionId, params),
    'trials.get': (sessionId, { id }) => {
      const answers = this.records.require(sessionId, id).sends.map((_, at) => this.records.said(sessionId, id, at));
      return { ...this.records.sent(sessionId, id), answers };
    },
  };

  async dispose(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.running);
  }

  private change(how: 'stop' | 'remove', { sessionId, id }: ActionParams<'trial.stop'>, caller: Caller) {
    return caller.commit(() => {
      this.records.require(sessionId, id);
      this.records[how](sessionId, id);
      return {};
    });
  }

  private async order({ sessionId, connectionId, ...asked }: ActionParams<'trial.send'>, caller: Caller) {
    const { kernel, store } = this.parts;
    const connection = kernel.connection(connectionId);
    if (!connection) throw new UserError('not-found', 'There is no such connection. It may have been removed.');
    const { name, api, baseUrl, model } = connection;
    if (!connection.offers.includes('completions')) {
      throw new UserError('invalid', `The connection "${name}" is not set up for completions.`);
    }
    const to = { api, baseUrl, model };
    const request = await this.parts.project<TrialRequest>('trial.request', sessionId, { ...asked, to });
    const order = { connection, key: await kernel.keyFor(connection), request };
    const sending = await import('./send.ts');

    const id = randomBytes(6).toString('hex');
    const result = caller.commit(() => {
      if (this.closing.signal.aborted) throw new UserError('unavailable', 'The daemon is stopping.');
      requireSession(store, sessionId);
      const { seq, number, translatedFrom, changes } = request;
      const sends = Array.from({ length: asked.times }, () => ({ state: 'waiting' as const }));
      const about = { seq, number, model: request.model, translatedFrom, changes };
      const record = { id, at: Date.now(), connection: { id: connectionId, name }, ...about, sends };
      this.records.add(sessionId, record, sending.withoutKeys(order, { body: request.body, edit: asked.edit }));
      return { id };
    });
    // Another daemon may have taken the same action first.
    if (result.id === id) {
      const work = this.sendAll(sessionId, id, asked.times, () => new sending.Send(order));
      this.running.add(work);
      void work.then(() => this.running.delete(work));
    }
    return result;
  }

  /** One after another, so that each time is that of one answer, and stopping spares the rest. */
  private async sendAll(sessionId: string, id: string, times: number, create: () => Send): Promise<void> {
    let at = 0;
    try {
      try {
        for (; at < times && !this.closing.signal.aborted; at++) await this.sendOne(sessionId, id, at, create());
      } catch (error) {
        const send = { state: 'failed' as const, error: messageOf(error) };
        this.records.update(sessionId, id, at, { from: ['waiting', 'running'], send });
      }
      if (at < times) this.records.stop(sessionId, id);
    } catch {
      // Only the store can fail here, and the next action that meets it says so.
    }
  }

  private async sendOne(sessionId: string, id: string, at: number, send: Send): Promise<void> {
    const { records } = this;
    const save: (change: Parameters<TrialRecords['update']>[3]) => boolean = records.update.bind(
      records,
      sessionId,
      id,
      at,
    );
    if (!save({ from: ['waiting'], send: { state: 'running', bill: send.read().bill } })) return;

    const stop = new AbortController();
    const outcome = send.run(this.parts.fetch, AbortSignal.any([stop.signal, this.closing.signal]));
    const ended = outcome.then(() => true);
    try {
      for (let savedBytes = 0; !(await Promise.race([ended, sleep(SAVE_EVERY_MS, false)])); ) {
        if (records.stateOf(sessionId, id, at) !== 'running') break;
        if (send.receivedBytes === savedBytes) continue;
        savedBytes = send.receivedBytes;
        const { said, bill } = send.read();
        save({ from: ['running'], send: { bill }, said });
      }
    } finally {
      stop.abort();
    }
    const end = await outcome;
    const { said, bill } = send.read();
    save({ from: ['running', 'stopped'], send: { ...end, bill }, said });
  }

  private async list(sessionId: string, { seq, limit }: TrialQueryParams<'trials.list'>) {
    const { store, kernel } = this.parts;
    if (!isLogId(sessionId)) requireSession(store, sessionId);
    // The Context tab asks this of every session, and the price table should load only once there is a trial.
    if (seq === undefined && this.records.list(sessionId).length === 0) return NO_TRIALS;
    const call =
      seq === undefined
        ? undefined
        : await this.parts.project<{ seq: number; original: Original }>('trial.original', sessionId, { seq });
    const { listTrials } = await import('../../core/views/trials/list.ts');
    return listTrials({
      records: this.records.list(sessionId),
      call,
      saidIn: (id, send) => this.records.said(sessionId, id, send),
      prices: priceOverridesSchema.parse(kernel.prices()),
      limit,
    });
  }
}
