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

/**
 * Keeps one answer fresh with one request in flight. Whatever changes meanwhile costs one more request, so a fast
 * stream or a fast scroll never queues work on the host.
 */
export class LiveQuery<Value> {
  private readonly onAnswer: (answer: Answer<Value>) => void;
  private question?: Question<Value>;
  private stale = false;
  private inFlight = false;

  constructor(onAnswer: (answer: Answer<Value>) => void) {
    this.onAnswer = onAnswer;
  }

  /** With no question it falls silent, also about a request in flight. */
  set(question: Question<Value> | undefined): void {
    this.question = question;
    this.refresh();
  }

  refresh(): void {
    this.stale = true;
    if (!this.inFlight) void this.drain();
  }

  private async drain(): Promise<void> {
    this.inFlight = true;
    while (this.stale && this.question) {
      this.stale = false;
      const { key, ask } = this.question;
      const answer = await ask().then(
        (value) => ({ key, value }),
        (error: unknown) => ({ key, error: error instanceof Error ? error.message : String(error) }),
      );
      if (this.question) this.onAnswer(answer);
    }
    this.inFlight = false;
  }
}
