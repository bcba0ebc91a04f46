/** Made-up traffic whose bill is what the test says it is. Claude's prices here are $4 and $20 a million. */
import { whatIfOf } from '../../../src/core/answers/what-if/what-if.ts';
import { prose } from '../../support/agent-logs.ts';
import { WireLog } from '../../support/wire-log.ts';

const PRICES = { 'claude-sonnet-4': { input: 4, output: 20 } };
export const text = (words: string, ttl?: string) => ({
  type: 'text',
  text: words,
  ...(ttl && { cache_control: { type: 'ephemeral', ttl } }),
});
export const said = (role: string, words: string, ttl?: string) => ({ role, content: [text(words, ttl)] });

export class ClaudeRun extends WireLog {
  /** `wait` is the pause before it, in seconds. `input` is all of it, and `read` the part that the bill calls cached. */
  call({ messages, input, system = [text(prose(2000))], model = 'claude-sonnet-4', wait = 1, read = 0, ...rest }) {
    this.at += 1000 * wait;
    const content = [
      text(`This is answer number ${this.events.length}, and it is long enough to be told from others.`),
    ];
    const usage = { input_tokens: input - read, cache_read_input_tokens: read, output_tokens: 0 };
    this.exchange({
      path: '/v1/messages',
      request: { model, max_tokens: 99, system, messages, ...rest },
      response: { type: 'message', model, content, stop_reason: 'end_turn', usage },
    });
    return { role: 'assistant', content };
  }

  /** A chat in which each request ends in a mark. Each step is the options of its call. */
  chat(...steps: object[]): this {
    const history = [];
    for (const [at, { ttl = '5m', padding = 0, ...step }] of steps.entries()) {
      for (let pad = 0; pad < padding; pad++) history.push(said('user', `Note ${at}.${pad}`));
      const answer = this.call({ ...step, messages: [...history, said('user', `Question ${at}`, ttl)] });
      history.push(said('user', `Question ${at}`), answer);
    }
    return this;
  }

  whatIf(changes = {}, prices = PRICES) {
    return whatIfOf(this.index(prices), changes);
  }
}
