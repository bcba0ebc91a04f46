import { useEffect, useMemo, useState } from 'preact/hooks';
import type { BrowserControl, BrowserInput } from '../../src/core/protocol/browser.ts';
import { act } from '../bridge/index.ts';

const MAX_BATCH = 200;

export interface Sender {
  input(input: BrowserInput): void;
  control(control: BrowserControl): void;
  close(): void;
  /** A control is under way. */
  busy: boolean;
  error: string | undefined;
  dismiss(): void;
}

/** Sends in order, one batch at a time. Moves and turns of the wheel that pile up meanwhile become one. */
class Outbox {
  readonly waiting: BrowserInput[] = [];
  private readonly send: (inputs: BrowserInput[]) => Promise<unknown>;
  private isSending = false;

  constructor(send: (inputs: BrowserInput[]) => Promise<unknown>) {
    this.send = send;
  }

  add(input: BrowserInput): void {
    const last = this.waiting.at(-1);
    if (last?.type === 'move' && input.type === 'move') Object.assign(last, input);
    else if (last?.type === 'wheel' && input.type === 'wheel') {
      Object.assign(last, { deltaX: last.deltaX + input.deltaX, deltaY: last.deltaY + input.deltaY });
    } else this.waiting.push(input);
    if (!this.isSending) void this.drain();
  }

  private async drain(): Promise<void> {
    this.isSending = true;
    while (this.waiting.length > 0) await this.send(this.waiting.splice(0, MAX_BATCH));
    this.isSending = false;
  }
}

export function useSender(sessionId: string): Sender {
  const [error, setError] = useState<string>();
  const [pending, setPending] = useState(0);
  const fail = (cause: unknown) => setError((cause as Error).message);
  const outbox = useMemo(
    () => new Outbox((inputs) => act('browser.input', { sessionId, inputs }).catch(fail)),
    [sessionId],
  );
  useEffect(() => () => void outbox.waiting.splice(0), [outbox]);

  function track(work: Promise<unknown>): void {
    setError(undefined);
    setPending((count) => count + 1);
    void work.catch(fail).finally(() => setPending((count) => count - 1));
  }

  return {
    input: (input) => outbox.add(input),
    control: (control) => track(act('browser.control', { sessionId, control })),
    close: () => track(act('browser.close', { sessionId })),
    busy: pending > 0,
    error,
    dismiss: () => setError(undefined),
  };
}
