/** The CLI's stream of frames. Any local program can use it without a token, so it is on only while someone watches. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { messageOf } from '../../core/log/user-error.ts';
import type { BrowserFrame } from '../../core/protocol/browser.ts';
import { type Chrome, resultOf } from './chrome.ts';

/** Longer than a viewer's request is held, so that one who asks again at once keeps the stream. */
const LINGER_MS = 4000;
/** What a stream says of its frames until the page is next resized, whatever size the page had when it started. */
const ASSUMED_SIZE = { width: 1280, height: 720 };
const RETRY_MS = 500;
const MAX_RETRY_MS = 8000;
/** These commands wait their turn behind the agent's. */
const COMMAND_TIMEOUT_MS = 700_000;
/** The CLI's daemon does not count our input as activity, and would time out under a user's hands. */
const KEEP_ALIVE_MS = 600_000;

type StreamMessage =
  | {
      type: 'frame';
      seq: number;
      data: string;
      metadata: { deviceWidth: number; deviceHeight: number; pageScaleFactor: number };
    }
  | { type: 'tabs'; tabs: unknown };

export class Screencast {
  /** Frame units to a CSS pixel. It is not 1 where a phone shows a desktop page zoomed out. */
  pageScale = 1;
  /** Set while a dropped stream is tried again. */
  problem?: string;
  private readonly chrome: Chrome;
  private readonly onChange: () => void;
  private received?: BrowserFrame;
  private watched?: { stopper: AbortController; linger: NodeJS.Timeout; maxFps: number };
  private readonly streams = new PQueue({ concurrency: 1 });

  constructor(chrome: Chrome, onChange: () => void) {
    this.chrome = chrome;
    this.onChange = onChange;
  }

  get frame(): BrowserFrame | undefined {
    const { received } = this;
    if (received?.width !== ASSUMED_SIZE.width || received.height !== ASSUMED_SIZE.height) return received;
    // A frame can come before the answer of the command that resized it, and is then new again to a viewer.
    const { size } = this.chrome;
    return { ...received, ...size, id: `${received.id} ${size.width} ${size.height}` };
  }

  /** Starts the stream, or keeps it going for a few seconds more. */
  keep(maxFps: number): void {
    if (this.watched?.maxFps === maxFps) return void this.watched.linger.refresh();
    this.stop();
    const stopper = new AbortController();
    this.watched = { stopper, maxFps, linger: setTimeout(() => this.stop(), LINGER_MS) };
    void this.streams.add(() => this.stream(maxFps, stopper.signal));
  }

  stop(): void {
    clearTimeout(this.watched?.linger);
    this.watched?.stopper.abort();
    this.watched = undefined;
    this.received = undefined;
    this.problem = undefined;
  }

  private async stream(maxFps: number, signal: AbortSignal): Promise<void> {
    const tell = (...row: string[]) => this.chrome.cli.batch([row], COMMAND_TIMEOUT_MS).catch(() => {});
    const keepAlive = setInterval(() => void tell('tab'), KEEP_ALIVE_MS);
    let retryMs = RETRY_MS;
    while (!signal.aborted) {
      const before = this.received;
      const problem = await this.receive(maxFps, signal).then(() => 'The stream dropped.', messageOf);
      if (signal.aborted) break;
      this.problem = problem;
      this.onChange();
      retryMs = this.received === before ? Math.min(2 * retryMs, MAX_RETRY_MS) : RETRY_MS;
      await sleep(retryMs, undefined, { signal }).catch(() => {});
    }
    clearInterval(keepAlive);
    await tell('stream', 'disable');
  }

  /** Resolves when the socket closes. */
  private async receive(maxFps: number, signal: AbortSignal): Promise<void> {
    const rows = ['enable', 'status'].map((verb) => ['stream', verb]);
    const [, status] = await this.chrome.cli.batch(rows, COMMAND_TIMEOUT_MS);
    signal.throwIfAborted();
    const socket = new WebSocket(`ws://127.0.0.1:${Number(resultOf(status).port)}/?pacing=ack&maxFps=${maxFps}`);
    socket.addEventListener('message', ({ data }) => {
      if (!signal.aborted) this.take(JSON.parse(String(data)) as StreamMessage, socket);
    });
    await Promise.race([once(socket, 'close', { signal }), once(socket, 'error')]).finally(() => socket.close());
  }

  private take(message: StreamMessage, socket: WebSocket): void {
    if (message.type === 'tabs') void this.chrome.page.follow(message.tabs);
    if (message.type !== 'frame') return;
    socket.send(JSON.stringify({ type: 'ack', seq: message.seq }));
    const { deviceWidth: width, deviceHeight: height, pageScaleFactor } = message.metadata;
    this.received = { id: randomUUID(), jpeg: message.data, width, height };
    this.pageScale = pageScaleFactor || 1;
    this.problem = undefined;
    this.onChange();
  }
}
