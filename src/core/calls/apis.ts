/**
 * Which traffic is a model call, and who reads it. The path decides, since a host does not prove a provider. Where other
 * services or models use the same path, the request's body decides too.
 */
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import { ANTHROPIC, HOSTED_CLAUDE } from './anthropic.ts';
import { BEDROCK_CONVERSE } from './bedrock-converse.ts';
import type { CallReader } from './call.ts';
import { pathOf } from './define-api.ts';
import { EMBEDDINGS } from './embeddings.ts';
import { GEMINI } from './gemini.ts';
import { GEMINI_INTERACTIONS } from './gemini-interactions.ts';
import { OLLAMA } from './ollama.ts';
import { OPENAI_CHAT } from './openai-chat.ts';
import { OPENAI_COMPACT, OPENAI_RESPONSES } from './openai-responses.ts';

const APIS = [
  OPENAI_RESPONSES,
  OPENAI_COMPACT,
  OPENAI_CHAT,
  ANTHROPIC,
  HOSTED_CLAUDE,
  GEMINI,
  GEMINI_INTERACTIONS,
  BEDROCK_CONVERSE,
  OLLAMA,
  EMBEDDINGS,
];

const POLLS: [RegExp, CallReader][] = [
  [/\/responses\/([^/]+)$/, OPENAI_RESPONSES],
  [/\/v1\w*\/(?:projects\/.+\/)?interactions\/([^/]+)$/, GEMINI_INTERACTIONS],
];

/** `parseBody` is called only for a path that is shared. */
export function findApi(method: string, url: string, parseBody?: () => Json | undefined): CallReader | undefined {
  if (method.toUpperCase() !== 'POST') return undefined;
  const path = pathOf(url);
  return APIS.find(({ callPath, isCall }) => callPath.test(path) && (!isCall || isCall(objectFrom(parseBody), path)));
}

/** Recognises the GET that fetches or resumes a background response. Its body reads like the POST's. */
export function findPoll(method: string, url: string): { reader: CallReader; responseId: string } | undefined {
  if (method.toUpperCase() !== 'GET') return undefined;
  for (const [pollPath, reader] of POLLS) {
    const responseId = pollPath.exec(pathOf(url))?.[1];
    if (responseId) return { reader, responseId };
  }
  return undefined;
}

function objectFrom(parseBody: (() => Json | undefined) | undefined): JsonObject | undefined {
  try {
    const body = parseBody?.();
    return isRecord(body) ? body : undefined;
  } catch {
    // It expands past the size limit, so only its path is known.
    return undefined;
  }
}
