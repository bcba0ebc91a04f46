import type { ExchangeObserver } from '../wire/exchange.ts';
import { observeSafely } from '../wire/exchange.ts';
import { teeFetch } from '../wire/tee.ts';
import { currentTask } from './current-task.ts';
import { recordExchange } from './exchange-recorder.ts';
import type { Scribe } from './scribe.ts';

/** Puts each of a harness's HTTP exchanges in the log, in the lane of the graph task that made it. */
export class TrafficRecorder {
  private readonly scribe: Scribe;
  private readonly isReplayed: boolean;
  private readonly open = new Set<ExchangeObserver>();

  constructor(scribe: Scribe, isReplayed: boolean) {
    this.scribe = scribe;
    this.isReplayed = isReplayed;
  }

  tee(inner: typeof fetch, sender: 'model' | 'tool'): typeof fetch {
    const { writer, place, now } = this.scribe;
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
      const observer = observeSafely(recordExchange(writer, labels, now), request);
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
