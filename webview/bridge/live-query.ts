import { messageOf } from '../../src/core/log/user-error.ts';

export interface Answer<Value> {
  /** Names the question that was answered, which may no longer be the current one. */
  key: string;
  value?: Value;
  error?: string;
}

interface Question<Value> {
  key: string;
  ask: () => Promise<Value>;
}

const SHORTEST_REST_MS = 60;
/** A large answer is refreshed less often, which bounds what a live run sends to the view. */
const CHARS_PER_MS = 400;

/**
 * Keeps one answer fresh with one request in flight. Whatever changes meanwhile costs one more request, so a fast
 * stream or a fast scroll never queues work on the host. An answer that repeats the last one is not passed on.
 */
export class LiveQuery<Value> {
  private readonly onAnswer: (answer: Answer<Value>) => void;
  private question?: Question<Value>;
  private lastText = '';
  private wanted = false;
  private inFlight = false;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(onAnswer: (answer: Answer<Value>) => void) {
    this.onAnswer = onAnswer;
  }

  /** With no question it falls silent, also about a request in flight. */
  set(question: Question<Value> | undefined): void {
    this.question = question;
    this.askNow();
  }

  /** The answer may have changed. */
  refresh(): void {
    this.timer ??= setTimeout(() => this.askNow(), Math.max(SHORTEST_REST_MS, this.lastText.length / CHARS_PER_MS));
  }

  askNow(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.wanted = true;
    if (!this.inFlight) void this.drain();
  }

  private async drain(): Promise<void> {
    this.inFlight = true;
    while (this.wanted && this.question) {
      this.wanted = false;
      const { key, ask } = this.question;
      const answer = await ask().then(
        (value) => ({ key, value }),
        (error: unknown) => ({ key, error: messageOf(error) }),
      );
      const text = JSON.stringify(answer);
      if (this.question && text !== this.lastText) this.onAnswer(answer);
      this.lastText = text;
    }
    this.inFlight = false;
  }
}
