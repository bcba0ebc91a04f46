/** Records a capture. In a rush of calls, passing them on comes first, and the recording catches up in batches. */
import type { LogWriter } from '../../core/log/events.ts';
import { type ExchangeObserver, type Observe, observeSafely } from '../../core/log/exchange.ts';
import { recordExchange } from '../../sources/http/exchange-recorder.ts';

/** More open exchanges than this are a rush. */
const FEW_EXCHANGES = 8;
const LONGEST_WAIT_MS = 250;
const MOST_WAITING_BYTES = 4 << 20;

/** `onPause` hears each time that the last open exchange has ended, and so all is in the log. */
export function recordCapture(log: LogWriter, onPause: () => void, now = Date.now): Observe {
  const waiting: { at: number; step: () => void }[] = [];
  let waitingBytes = 0;
  let timer: NodeJS.Timeout | undefined;
  let seenAt: number | undefined;
  let open = 0;
  const record = recordExchange(log, {}, () => seenAt ?? now());

  function catchUp(): void {
    clearTimeout(timer);
    [timer, waitingBytes] = [undefined, 0];
    for (const { at, step } of waiting.splice(0)) {
      seenAt = at;
      step();
    }
    seenAt = undefined;
  }

  function add(step: () => void, sizeBytes = 0): void {
    waiting.push({ at: now(), step });
    waitingBytes += sizeBytes;
    // The last few of a rush would otherwise wait while all the others are recorded.
    const isCalm = open <= (timer ? 0 : FEW_EXCHANGES);
    if (isCalm || waitingBytes > MOST_WAITING_BYTES) catchUp();
    else timer ??= setTimeout(catchUp, LONGEST_WAIT_MS);
  }

  return (request) => {
    let recorder: ExchangeObserver;
    open++;
    add(() => (recorder = observeSafely(record, request)), request.body?.length);
    return {
      response: (status, headers) => add(() => recorder.response(status, headers)),
      chunk: (bytes) => add(() => recorder.chunk(bytes), bytes.length),
      end(outcome, error) {
        open--;
        add(() => recorder.end(outcome, error));
        if (open === 0) onPause();
      },
    };
  };
}
