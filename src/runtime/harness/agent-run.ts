/** Builds the agent from ordinary parts, with the recorder on the outside of each. */
import { isDeepStrictEqual } from 'node:util';
import { type AssembledAgent, assembleAgent } from '../../agent/assemble.ts';
import { createModel } from '../../agent/model.ts';
import type { AgentOptions, Assets } from '../../agent/options.ts';
import { revisionOf } from '../../agent/request-settings.ts';
import type { Connection, SessionConfig } from '../../core/log/config.ts';
import type { Failure, Place, StatedWindow } from '../../core/log/events.ts';
import type { PriceOverrides } from '../../core/log/price-overrides.ts';
import { SafeWriter } from '../../core/log/safe-writer.ts';
import { messageOf } from '../../core/log/user-error.ts';
import { isLean } from '../../core/text/lean.ts';
import { currentTask } from '../../sources/harness/current-task.ts';
import { TrafficRecorder } from '../../sources/http/traffic-recorder.ts';
import { SqliteMemoryStore } from '../store/memory-store.ts';
import type { SessionLog } from '../turns/session-log.ts';
import { explainFailure } from './failure.ts';
import type { HarnessInputs } from './inputs.ts';
import { stoppedBy, wholeRepliesOnly } from './model-fetch.ts';
import { readPaperInThread } from './paper-reader.ts';
import { SessionCheckpointer } from './threads.ts';

export interface Job {
  log: SessionLog;
  inputs: HarnessInputs;
  connection: Connection;
  apiKey: string | undefined;
  prices: PriceOverrides;
  signal: AbortSignal;
}

type AssemblyOptions = Pick<AgentOptions, 'skills' | 'now' | 'extraTools' | 'guards'> & { config: SessionConfig };

/** Owns what one stretch of work has open. After `dispose`, nothing of it reaches the network or the log. */
export class AgentRun {
  readonly writer: SafeWriter;
  readonly signal: AbortSignal;
  /** Set once a replay has left its recording, even if the agent went on as though nothing had happened. */
  departure?: Failure;
  private readonly job: Job;
  private readonly traffic: TrafficRecorder;
  private readonly stopper = new AbortController();
  private window?: StatedWindow;

  constructor(job: Job, place: Place) {
    this.job = job;
    this.writer = new SafeWriter(job.log, place, job.log.now);
    this.traffic = new TrafficRecorder(this.writer, job.inputs.isReplay);
    this.signal = AbortSignal.any([job.signal, this.stopper.signal]);
  }

  /** To be done before `assemble`. */
  async findWindow(): Promise<void> {
    const { log, inputs, connection, apiKey } = this.job;
    // A turn of the first revision, going on after a pause, never had one.
    const window =
      revisionOf(connection.settings) < 2 ? undefined : await inputs.window(connection, apiKey, this.signal);
    this.signal.throwIfAborted();
    this.window = window;
    if (isDeepStrictEqual(window, log.state.window)) return;
    log.write(() => [{ kind: 'window.stated', ...this.writer.place, window }]);
  }

  assemble({ config, ...options }: AssemblyOptions): AssembledAgent {
    const { log, inputs, connection, apiKey } = this.job;
    const { api, baseUrl, model, offers, settings = { revision: 1 } } = connection;
    const windowTokens = this.window?.tokens;
    const network = inputs.network((failure) => {
      this.departure ??= failure;
      // Not at once, so that the request is logged as failed rather than as abandoned.
      setImmediate(() => this.stopper.abort());
    });
    const recorded = (sender: 'model' | 'tool') => stoppedBy(this.signal, this.traffic.tee(network, sender));
    return assembleAgent({
      ...options,
      model: createModel({
        api,
        baseUrl,
        model,
        apiKey,
        settings,
        windowTokens,
        fetch: wholeRepliesOnly(recorded('model')),
      }),
      server: `${api} ${baseUrl}`,
      revision: settings.revision,
      windowTokens,
      checkpointer: new SessionCheckpointer(log.store, log.sessionId),
      store: new SqliteMemoryStore(log.store, {
        scope: inputs.memoryScope,
        onChange: (path, content) => this.noteMemory(path, content),
      }),
      instructions: config.instructions,
      parts: config.parts,
      compactAtTokens: config.compactAtTokens,
      fetch: recorded('tool'),
      assets: this.assets(),
      readPaper: readPaperInThread,
      services: {
        ...config.services,
        openAlexKey: inputs.openAlexKey?.(config.services.openAlexUrl),
        ...(inputs.isReplay && { pacing: false }),
      },
      images: offers.includes('images') ? { baseUrl, apiKey, model: config.imageModel } : undefined,
    });
  }

  explain(error: unknown): Failure {
    if (this.departure) return this.departure;
    const { apiKey, connection, log } = this.job;
    // A server may quote the key that it refused.
    const withoutKey = (text: string) => (apiKey ? text.replaceAll(apiKey, '[key]') : text);
    return explainFailure(error, connection, withoutKey, { window: this.window, isLean: isLean(log.state.config) });
  }

  dispose(): void {
    this.stopper.abort();
    this.traffic.close();
    this.writer.close();
  }

  private noteMemory(path: string, content: string | null): void {
    const { writer } = this;
    writer.note('A change to memory', () => [
      { kind: 'memory.changed', path, content: content === null ? null : writer.putText(content) },
    ]);
  }

  /** The log is where binaries are kept, so a failure here is the tool's and no mere gap. */
  private assets(): Assets {
    const { log } = this.job;
    return {
      put: (path, bytes, mimeType) => {
        this.signal.throwIfAborted();
        const place = { ...this.writer.place, lane: currentTask().lane };
        try {
          log.write(() => [{ kind: 'asset.stored', ...place, path, mimeType, content: log.putBlob(bytes) }]);
        } catch (error) {
          throw new Error(`${path} could not be stored: ${messageOf(error)}`, { cause: error });
        }
      },
      get(path) {
        const asset = log.state.assets.get(path);
        return asset && log.store.blobs.get(asset.content.hash);
      },
    };
  }
}
