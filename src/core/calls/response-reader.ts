import { MAX_BODY_BYTES } from '../log/compression.ts';
import type { HeaderList, Json, JsonObject } from '../log/events.ts';
import { messageOf } from '../log/user-error.ts';
import { type BodyListener, createBodyParser } from './body-parser.ts';
import type { CallResponse, ResponseReader } from './call.ts';
import { asObject, asText } from './json.ts';

export type Answer = Omit<CallResponse, 'problems'>;

/** An API's own part of reading a response: it takes the body's JSON objects one by one. */
export interface Fold {
  readonly hasOutput: boolean;
  /** The API streams one object to a line. */
  readonly streamsLines?: boolean;
  add(object: JsonObject): void;
  read(): Answer;
}

export function emptyAnswer(): Answer {
  return { text: '', reasoning: '', toolCalls: [], usage: null };
}

export function createResponseReader(fold: Fold, status?: number, headers: HeaderList = []): ResponseReader {
  const failed = status !== undefined && status >= 400;
  const problems = new Set<string>();
  let refusal = '';
  let receivedBytes = 0;
  let isClosed = false;
  /** The body is no stream, or is one that said that it was over. Some servers never name a finish. */
  let isWhole = failed;

  const listener: BodyListener = {
    streamsLines: fold.streamsLines,
    onObject(object, event) {
      if (failed || event === 'error') refusal ||= errorText(object.error) || errorText(object.detail ?? object);
      fold.add(object);
    },
    onWhole() {
      isWhole = true;
    },
    onPlainText(excerpt) {
      isWhole = true;
      if (failed) refusal ||= excerpt;
      else problems.add(excerpt ? `The response is not JSON: ${excerpt}` : 'The response has no body.');
    },
    onProblem: (problem) => void problems.add(problem),
  };
  const encoding = headers.find(([name]) => name.toLowerCase() === 'content-encoding')?.[1] ?? '';
  const parser = createBodyParser(listener, encoding);

  function attempt(step: () => void): void {
    if (isClosed) return;
    try {
      step();
    } catch (error) {
      problems.add(`The response could not be read. ${messageOf(error)}`);
      isClosed = true;
    }
  }

  return {
    get hasOutput() {
      return fold.hasOutput;
    },
    push(bytes) {
      attempt(() => {
        receivedBytes += bytes.byteLength;
        if (receivedBytes > MAX_BODY_BYTES) throw new Error(`It is over the limit of ${MAX_BODY_BYTES / 2 ** 20} MB.`);
        parser.push(bytes);
      });
    },
    end() {
      attempt(() => parser.end());
      isClosed = true;
    },
    read() {
      const answer = withoutBlankUsage(fold.read());
      const toolCalls = answer.toolCalls.filter((call) => call.name !== '');
      const error = answer.error || refusal || (failed ? `HTTP ${status}` : undefined);
      const finish = answer.finish === 'stop' && toolCalls.length > 0 ? 'tool-calls' : answer.finish;
      const found = [...problems];
      if (isClosed && !finish && !error && found.length === 0) found.push('The response ends before the answer does.');
      // Usage may follow the finish, and be what was cut.
      const isCut = !finish || (!answer.usage && problems.size > 0);
      const early = isClosed && !isWhole && isCut && { endsEarly: true };
      const open = isClosed && !isWhole && !isCut && !answer.usage && { mayLackTail: true };
      return { ...answer, ...early, ...open, toolCalls, error, finish: error ? 'error' : finish, problems: found };
    },
  };
}

/** No answer is made from no tokens. Servers that do not count fill the fields with zeros. */
function withoutBlankUsage(answer: Answer): Answer {
  const { usage, text, reasoning, toolCalls, finish } = answer;
  const isAnswered = text !== '' || reasoning !== '' || toolCalls.length > 0 || finish === 'stop';
  return isAnswered && usage?.input === 0 && usage.output === 0 ? { ...answer, usage: null } : answer;
}

/** The words of an error, in any of the shapes that servers give one. */
export function errorText(error: Json | undefined): string {
  if (error === undefined || error === null || error === false) return '';
  if (typeof error === 'string') return error;
  const fields = asObject(error);
  if (Object.keys(fields).length === 0 && !Array.isArray(error)) return '';
  return asText(fields.message) || errorText(fields.error) || JSON.stringify(error).slice(0, 500);
}
