import { type ExchangeObserver, observeSafely } from '../../core/log/exchange.ts';
import type { SafeWriter } from '../../core/log/safe-writer.ts';
import { currentTask } from '../harness/current-task.ts';
import { recordExchange } from './exchange-recorder.ts';
import { teeFetch } from './tee.ts';

/** Puts each of a harness's HTTP exchanges in the log, in the lane of the graph task that made it. */
export class TrafficRecorder {
  private readonly writer: SafeWriter;
  private readonly isReplayed: boolean;
  private readonly open = new Set<ExchangeObserver>();

  constructor(writer: SafeWriter, isReplayed: boolean) {
    this.writer = writer;
    this.isReplayed = isReplayed;
  }

  tee(inner: typeof fetch, sender: 'model' | 'tool'): typeof fetch {
    const { place, now } = this.writer;
    return teeFetch(inner, (request) => {
      const { lane, node, isSummary } = currentTask();
      const modelPurpose = isSummary ? 'summary' : undefined;
      const labels = {
        ...place,
        lane,
        node: node || undefined,
        purpose: sender === 'tool' ? sender : modelPurpose,
        replayed: this.isReplayed || undefined,
      } as const;
      const observer = observeSafely(recordExchange(this.writer, labels, now), request);
      this.open.add(observer);
      return {
        ...observer,
        end: (outcome, error) => {
          this.open.delete(observer);
          observer.end(outcome, error);
        },
      };
    });
  }

  /** Ends what is still open now, so that its last chunks are in the log before its turn ends. */
  close(): void {
    for (const observer of this.open) observer.end('aborted');
    this.open.clear();
  }
}
