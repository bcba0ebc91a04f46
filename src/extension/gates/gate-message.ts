import { asText, isObject, without } from '../../dialects/json.ts';
import type { Json, JsonObject } from '../../log/events.ts';
import { formatUsd, plural } from '../../protocol/format.ts';
import type { WaitingGate } from '../../xray/status/queries.ts';
import { plainText } from '../plain-text.ts';

const VALUE_CHARS = 90;
const ARGUMENTS_CHARS = 240;
/** The editor cuts a notification at 1,000 characters, and the links must fit too. */
const MESSAGE_CHARS = 500;
const NO_BREAK = '\u00a0';
const QUESTION_KEYS = ['question', 'prompt', 'message', 'instruction', 'instructions', 'description', 'task'];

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

/** An interrupt's value is any JSON. Its question comes first, where it has one, and then the rest. */
function asked(value: Json): string {
  if (Array.isArray(value) && value.length === 1) return asked(value[0] ?? null);
  const fields = isObject(value) ? value : {};
  const key = QUESTION_KEYS.find((name) => asText(fields[name]).trim() !== '');
  const question = plainText(asText(key === undefined ? value : fields[key]), ARGUMENTS_CHARS);
  if (question !== '') {
    const rest = key === undefined ? '' : pairsOf(without(fields, [key]));
    return `The graph asks: ${question}${rest && ` (${rest})`}`;
  }
  const subject = isObject(value) ? pairsOf(value) : value === null || typeof value === 'string' ? '' : inWords(value);
  return `The graph waits for an answer${subject && ` about ${subject}`}`;
}

function inWords(value: Json): string {
  if (value === null || (typeof value === 'object' && Object.keys(value).length === 0)) return 'none';
  if (typeof value === 'string') return `“${plainText(value, VALUE_CHARS)}”`;
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'number') return String(value);
  if (!Array.isArray(value)) return `(${plainText(pairsOf(value), VALUE_CHARS)})`;
  // The start of a long list says less than its length does.
  const items = value.slice(0, VALUE_CHARS).map(inWords).join(', ');
  return items.length > VALUE_CHARS ? plural(value.length, 'item') : items;
}

/** Each value is cut by itself, so that a long one cannot push a short one, such as a path, out of sight. */
function pairsOf(fields: JsonObject): string {
  const pairs = Object.entries(fields).map(([name, value]) => `${name}: ${inWords(value)}`);
  return plainText(pairs.join('; '), ARGUMENTS_CHARS);
}

function argumentsOf(args: JsonObject): string {
  const pairs = pairsOf(args);
  return pairs && ` with ${pairs}`;
}
