import type { JsonObject } from '../../log/events.ts';
import type { CallResponse } from '../call.ts';
import { asCount, asObject, asObjects, asText } from '../json.ts';
import { readOpenAiUsage, readStatedCost, readTimings } from '../openai-usage.ts';
import { errorText } from '../parts.ts';
import { type Answer, emptyAnswer, type Fold } from '../response-reader.ts';
import { ChatMessage } from './message.ts';

const FINISHES = new Map<string, CallResponse['finish']>([
  ['length', 'length'],
  ['model_length', 'length'],
  ['max_tokens', 'length'],
  ['content_filter', 'filtered'],
  ['error', 'error'],
]);

/**
 * A whole completion is read as a stream of one chunk. Some servers send `delta` and `message` side by side: Perplexity
 * puts an empty delta beside a whole answer, and the answer so far beside each delta. So the two are kept apart, and
 * the message counts only where the deltas brought nothing.
 */
export class ChatFold implements Fold {
  private readonly answer = emptyAnswer();
  private readonly streamed = new ChatMessage();
  private whole = new ChatMessage();
  private timed: ReturnType<typeof readTimings>;

  get hasOutput(): boolean {
    return this.streamed.hasOutput || this.whole.hasOutput;
  }

  add(chunk: JsonObject): void {
    const { answer } = this;
    answer.id ||= asText(chunk.id) || undefined;
    answer.model = asText(chunk.model) || answer.model;
    answer.serviceTier = asText(chunk.service_tier) || answer.serviceTier;
    answer.error = errorText(chunk.error) || answer.error;
    const choice = asObjects(chunk.choices).find(({ index }) => (asCount(index) ?? 0) === 0) ?? {};
    const usage = chunk.usage ?? asObject(chunk.x_groq).usage ?? choice.usage;
    Object.assign(answer, readOpenAiUsage(usage), readStatedCost(usage));
    this.timed = readTimings(chunk.timings) ?? this.timed;

    this.streamed.add(asObject(choice.delta), false);
    if (choice.message && choice.delta) this.whole = new ChatMessage();
    if (!this.streamed.hasOutput) this.whole.add(asObject(choice.message), true);
    answer.error = errorText(choice.error) || answer.error;
    const reason = asText(choice.finish_reason);
    if (reason) answer.finish = FINISHES.get(reason) ?? 'stop';
    else if (choice.message && !choice.delta) answer.finish = 'stop';
  }

  read(): Answer {
    const { answer } = this;
    return {
      ...answer,
      ...(!answer.usage && this.timed),
      ...(this.streamed.hasOutput ? this.streamed : this.whole).read(),
    };
  }
}
