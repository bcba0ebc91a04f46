import type { Json, JsonObject } from '../../log/events.ts';
import { formatUsd, plural } from '../../protocol/format.ts';
import type { WaitingGate } from '../../xray/status/queries.ts';
import { plainText } from '../plain-text.ts';

const VALUE_CHARS = 90;
const ARGUMENTS_CHARS = 240;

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
        gate.before
          ? `The graph stopped before ${gate.before.join(', ')}. Go on?`
          : `The graph waits for an answer to ${JSON.stringify(gate.value)}`,
        400,
      );
    case 'limit':
      return gate.limit === 'steps'
        ? `This turn has taken ${gate.reached} steps, and its limit is ${gate.allowed}. Go on?`
        : `This turn has cost ${formatUsd(gate.reached)}, and its limit is ${formatUsd(gate.allowed)}. Go on?`;
  }
}

/** The start of a long list says less than its length does. */
function brief(value: Json): string {
  const text = JSON.stringify(value);
  return Array.isArray(value) && text.length > VALUE_CHARS ? plural(value.length, 'item') : text;
}

/** Each value is cut by itself, so that a long one cannot push a short one, such as a path, out of sight. */
function argumentsOf(args: JsonObject): string {
  const pairs = Object.entries(args).map(([name, value]) => `${name}: ${plainText(brief(value), VALUE_CHARS)}`);
  return pairs.length === 0 ? '' : ` with ${plainText(pairs.join(', '), ARGUMENTS_CHARS)}`;
}
