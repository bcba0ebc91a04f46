/** Puts an answer that a person wrote or changed into the bytes that a client of its API expects. */
import type { HeaderList, JsonObject } from '../../log/events.ts';
import { UserError } from '../../log/user-error.ts';
import { ANTHROPIC } from '../anthropic.ts';
import { findApi } from '../apis.ts';
import { BEDROCK_CONVERSE } from '../bedrock-converse.ts';
import { createBodyParser } from '../body-parser.ts';
import type { CallReader, CallRequest, CallResponse, ToolCall } from '../call.ts';
import { pathOf } from '../define-api.ts';
import { GEMINI } from '../gemini.ts';
import { GEMINI_INTERACTIONS } from '../gemini-interactions.ts';
import { OLLAMA } from '../ollama.ts';
import { OPENAI_CHAT } from '../openai-chat.ts';
import { OPENAI_RESPONSES } from '../openai-responses.ts';
import { writeAnthropic } from './anthropic.ts';
import { writeConverse } from './bedrock-converse.ts';
import type { Draft, Written } from './draft.ts';
import { writeGemini } from './gemini.ts';
import { writeInteraction } from './gemini-interactions.ts';
import { writeOllama } from './ollama.ts';
import { writeChat } from './openai-chat.ts';
import { writeResponses } from './openai-responses.ts';

/** A tool call whose id is empty is given one, where its API has ids. */
export type WrittenAnswer = Pick<CallResponse, 'text' | 'toolCalls'>;

export interface AnswerBytes {
  headers: HeaderList;
  body: Uint8Array;
}

/** The call that is answered. `original` is what the provider gave for it with status 200, decompressed. */
export interface Answered {
  url: string;
  request: CallRequest;
  original?: AnswerBytes | undefined;
}

const WRITERS: [CallReader, (draft: Draft) => Written][] = [
  [OPENAI_CHAT, writeChat],
  [OPENAI_RESPONSES, writeResponses],
  [ANTHROPIC, writeAnthropic],
  [GEMINI, writeGemini],
  [GEMINI_INTERACTIONS, writeInteraction],
  [BEDROCK_CONVERSE, writeConverse],
  [OLLAMA, writeOllama],
];

/** Those that clients read. The rest may describe the provider's bytes, or hold a secret such as a cookie. */
const KEPT_HEADERS = /request-?id$|ratelimit|^x-amzn-bedrock-|^access-control-/i;

function writerOf({ url, request }: Answered) {
  return findApi('POST', url)?.compacts ? undefined : WRITERS.find(([{ api }]) => api === request.api);
}

export function canWriteAnswer(call: Answered): boolean {
  return writerOf(call) !== undefined;
}

/** Streamed if the request asked for that. Throws a `UserError` for an answer that its API cannot carry. */
export function writeAnswer({ text, toolCalls }: WrittenAnswer, call: Answered): AnswerBytes {
  const { url, request, original } = call;
  const [reader, write] = writerOf(call) ?? [];
  if (!reader || !write) throw new UserError('invalid', `This answer of ${request.api} cannot be edited.`);
  if (toolCalls.some(({ name }) => name.trim() === '')) throw new UserError('invalid', 'A tool call needs a name.');

  const objects: JsonObject[] = [];
  const ignore = () => {};
  const parser = createBodyParser(
    { onObject: (object) => objects.push(object), onPlainText: ignore, onProblem: ignore },
    null,
  );
  const given = reader.readResponse(200);
  for (const sink of [parser, given]) {
    sink.push(original?.body ?? new Uint8Array());
    sink.end();
  }
  // One that broke off may have a block of reasoning with no signature, which the provider would refuse.
  const was = given.read();
  const isWhole = was.finish !== undefined && was.finish !== 'error' && was.finish !== 'pending';
  const { contentType, body } = write({
    url,
    request,
    text,
    toolCalls: withoutRepeatedIds(toolCalls),
    original: isWhole ? objects : [],
    keepsText: isWhole && was.text === text,
  });
  const kept = original?.headers.filter(([name]) => KEPT_HEADERS.test(name)) ?? [];
  return { headers: [['content-type', contentType], ...kept], body };
}

/** Says so where the provider keeps its own copy of an answer, which the model may get in place of the edit. */
export function answerCaveat({ url, request, original }: Answered): string | undefined {
  const field = linkOf(url, request);
  if (!field) return undefined;
  const isLinked = request.held?.type === 'conversation' || request.held?.type === 'previous-response';
  const when = isLinked ? `This program goes on by "${field}", so` : `If the program goes on by "${field}",`;
  if (original) return `${when} the model will see the provider's own copy of this answer, and not your edit.`;
  const outcome = field.startsWith('previous') ? 'its next request will fail' : 'the model will not see this answer';
  return `${when} ${outcome}: the provider has no copy of an answer that you write.`;
}

/** The field by which a later request can name this answer, and not repeat it. */
function linkOf(url: string, { api, settings, held }: CallRequest): string | undefined {
  if (api === OLLAMA.api) return held && pathOf(url).endsWith('/generate') ? 'context' : undefined;
  if (api === OPENAI_RESPONSES.api && held?.type === 'conversation') return 'conversation';
  if (settings.store === false) return undefined;
  if (api === OPENAI_RESPONSES.api) return 'previous_response_id';
  return api === GEMINI_INTERACTIONS.api ? 'previous_interaction_id' : undefined;
}

/** A copy of a tool call is another call. */
function withoutRepeatedIds(calls: ToolCall[]): ToolCall[] {
  return calls.map((call, at) => (calls.findIndex(({ id }) => id === call.id) < at ? { ...call, id: '' } : call));
}
