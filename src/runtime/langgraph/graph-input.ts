/**
 * How a prompt becomes a graph's input. A graph drops any field that its state lacks without a word, so the prompt is
 * fitted to the input schema first, and is refused where it would be lost.
 */
import pRetry from 'p-retry';
import { asList, asObject, asObjects, asText, parseJson } from '../../core/calls/json.ts';
import type { Json, JsonObject } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { isConnectionLost, type Server, statusOf } from './server.ts';

const MESSAGES = 'messages';
const SHOWN_FIELDS = 12;
const SAMPLES: Record<string, Json> = { string: '…', integer: 0, number: 0, boolean: false, array: [], object: {} };

export interface InputField {
  name: string;
  /** JSON Schema's name for it; empty where none is stated. */
  type: string;
  isRequired: boolean;
}

/** Empty where the schema does not say which fields there are. */
export function fieldsOf(schema: Json | undefined): InputField[] {
  const { properties, required } = asObject(schema);
  return Object.entries(asObject(properties)).map(([name, field]) => {
    const { anyOf, oneOf } = asObject(field);
    const types = [asObject(field), ...asObjects(anyOf ?? oneOf)].flatMap(({ type }) => type ?? []).map(asText);
    return { name, type: types.find((type) => type !== 'null') ?? '', isRequired: asList(required).includes(name) };
  });
}

/** Where the fields are unknown, messages are the best guess. */
function takesMessages(fields: InputField[]): boolean {
  return fields.length === 0 || fields.some(({ name }) => name === MESSAGES);
}

/** The one text field, or else the one that is required. A lone field of no stated type counts too. */
function promptField(fields: InputField[]): string | undefined {
  const texts = fields.filter(({ type }) => type === 'string' || (type === '' && fields.length === 1));
  return [texts, texts.filter(({ isRequired }) => isRequired)].find(({ length }) => length === 1)?.[0]?.name;
}

function sampleOf(fields: InputField[]): string {
  const shown = fields
    .toSorted((a, b) => Number(b.isRequired) - Number(a.isRequired))
    .slice(0, SHOWN_FIELDS)
    .map(({ name, type }) => `${JSON.stringify(name)}: ${JSON.stringify(SAMPLES[type] ?? null)}`);
  return `{${shown.join(', ')}}`;
}

/** What to tell somebody who is about to chat with a graph that takes no messages. */
export function describeInput(fields: InputField[]): string | undefined {
  if (takesMessages(fields)) return undefined;
  const field = promptField(fields);
  const asJson = `a JSON object, such as ${sampleOf(fields)}`;
  if (field === undefined) return `This graph takes no messages. Send its input as ${asJson}.`;
  const others = fields.length > 1 ? ` To set other fields too, send ${asJson}.` : '';
  return `This graph takes no messages, so what you type becomes its “${field}”.${others}`;
}

/** The graph would get nothing of the prompt. */
export class UnfitPrompt extends Error {}

export interface GraphInput {
  input: JsonObject;
  warning?: string;
  /** It holds messages only because the graph's fields are unknown. */
  isGuess?: boolean;
}

/** A prompt that is a JSON object is the whole input. Throws an `UnfitPrompt` where it has no place. */
export function inputFor(prompt: string, fields: InputField[]): GraphInput {
  const json = parseJson(prompt);
  if (isRecord(json)) return { input: json, warning: checkNames(Object.keys(json), fields) };
  if (takesMessages(fields)) {
    return { input: { [MESSAGES]: [{ type: 'human', content: prompt }] }, isGuess: fields.length === 0 };
  }
  const isBroken = json === undefined && /^\s*\{\s*["']/.test(prompt);
  const field = isBroken ? undefined : promptField(fields);
  if (field !== undefined) return { input: { [field]: prompt } };
  throw refusal(isBroken ? 'That is not valid JSON' : 'This graph takes no messages', fields);
}

function checkNames(names: string[], fields: InputField[]): string | undefined {
  const strays = names.filter((name) => !fields.some((field) => field.name === name));
  if (fields.length === 0 || strays.length === 0) return undefined;
  const listed = strays.slice(0, SHOWN_FIELDS).map((name) => `“${name}”`);
  const problem = `The graph’s input has no field ${listed.join(' or ')}`;
  if (strays.length === names.length) throw refusal(problem, fields);
  return `${problem}, so expect it to be ignored.`;
}

function refusal(problem: string, fields: InputField[]): UnfitPrompt {
  return new UnfitPrompt(`${problem}, so nothing was run. Send a JSON object, such as ${sampleOf(fields)}.`);
}

/** After a run whose input was a guess: says so if the state shows that the guess was wrong. */
export function warnIfDropped(state: JsonObject): string | undefined {
  if (MESSAGES in state) return undefined;
  return 'This graph keeps no messages, so it did not get your prompt, and its server does not say what it takes. Send its input as a JSON object, with the fields of its state.';
}

/**
 * For a graph with no schema at run time, the JavaScript server compiles the source, which takes seconds, and does so
 * again each time that it fails. So every session of this process shares a request that is open or was refused.
 */
const slowAnswers = new Map<string, Promise<InputField[]>>();

/** One broken connection must not turn a known input into a guess. A server that was silent is not waited for twice. */
function askForSchemas({ sdk }: Server, assistantId: string) {
  return pRetry(() => sdk.assistants.getSchemas(assistantId), {
    retries: 1,
    minTimeout: 0,
    shouldRetry: ({ error }) => isConnectionLost(error) && !error.name.includes('Timeout'),
  });
}

/** Empty where the server has not said when `deadline` fires. It never fails, since a graph can be run without it. */
export function fetchInputFields(server: Server, assistantId: string, deadline: AbortSignal): Promise<InputField[]> {
  const key = `${server.url} ${assistantId}`;
  const answer =
    slowAnswers.get(key) ??
    askForSchemas(server, assistantId).then(
      (schemas) => {
        slowAnswers.delete(key);
        const { input_schema, state_schema } = asObject(schemas as unknown as Json);
        return fieldsOf(input_schema ?? state_schema);
      },
      (error: unknown) => {
        if (statusOf(error) !== 500) slowAnswers.delete(key);
        return [];
      },
    );
  slowAnswers.set(key, answer);
  return new Promise((resolve) => {
    if (deadline.aborted) resolve([]);
    deadline.addEventListener('abort', () => resolve([]), { once: true });
    void answer.then(resolve);
  });
}
