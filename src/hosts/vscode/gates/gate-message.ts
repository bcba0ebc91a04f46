import type { Json, JsonObject } from '../../../core/log/events.ts';
import { formatUsd } from '../../../core/text/format.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import { interruptInWords, pairsInWords } from '../../../core/views/events/in-words.ts';
import type { WaitingGate } from '../../../core/views/status/queries.ts';

/** The editor cuts a notification at 1,000 characters, and the links must fit too. */
const MESSAGE_CHARS = 500;
const NO_BREAK = '\u00a0';

/** What a gate asks, as one line that is safe to put in a notification. */
export function gateMessage({ gate, laneName }: WaitingGate): string {
  const who = laneName === 'main' ? 'The agent' : `The ${plainText(laneName, 40)} subagent`;
  switch (gate.type) {
    case 'approval':
      return plainText(`${who} wants to run ${gate.tool}${argumentsOf(gate.args)}`);
    case 'rerun':
      return plainText(
        `${gate.tool} may already have run when the turn was cut off. Run it again${argumentsOf(gate.args)}?`,
      );
    case 'question':
      return plainText(`${who} asks: ${gate.question}`, 400);
    case 'interrupt':
      return plainText(
        gate.before ? `The graph stopped before ${gate.before.join(', ')}. Go on?` : asked(gate.value),
        400,
      );
    case 'limit':
      return gate.limit === 'steps'
        ? `This turn has taken ${gate.reached} steps, and its limit is ${gate.allowed}. Go on?`
        : `This turn has cost ${formatUsd(gate.reached)}, and its limit is ${formatUsd(gate.allowed)}. Go on?`;
  }
}

/** `message` followed by links. A `[` left open in it would make its own words part of the first link. */
export function noticeText(message: string, links: { label: string; target: string }[]): string {
  const text = plainText(message, MESSAGE_CHARS).replace(/\[(?=[^\]]*$)/g, '［');
  const choices = links.map(({ label, target }) => `[${label.replaceAll(' ', NO_BREAK)}](${target} "${label}")`);
  return `${text}${/[.?!…]”?$/.test(text) ? '' : '.'} ${choices.join(`${NO_BREAK}· `)}`;
}

function asked(value: Json): string {
  const { text, isQuestion } = interruptInWords(value);
  return isQuestion ? `The graph asks: ${text}` : `The graph waits for an answer${text && ` about ${text}`}`;
}

function argumentsOf(args: JsonObject): string {
  const pairs = pairsInWords(args);
  return pairs && ` with ${pairs}`;
}
