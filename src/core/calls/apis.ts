/** Which traffic is a model call, and who reads it. Only the path decides: a host does not prove a provider. */
import { ANTHROPIC } from './anthropic.ts';
import type { CallReader } from './call.ts';
import { pathOf } from './define-api.ts';
import { GEMINI } from './gemini.ts';
import { OPENAI_CHAT } from './openai-chat.ts';
import { OPENAI_RESPONSES } from './openai-responses.ts';

const APIS = [OPENAI_RESPONSES, OPENAI_CHAT, ANTHROPIC, GEMINI];

export function findApi(method: string, url: string): CallReader | undefined {
  if (method.toUpperCase() !== 'POST') return undefined;
  const path = pathOf(url);
  return APIS.find(({ callPath }) => callPath.test(path));
}

/** Recognises the GET that fetches or resumes a background response. Its body reads like the POST's. */
export function findPoll(method: string, url: string): { reader: CallReader; responseId: string } | undefined {
  if (method.toUpperCase() !== 'GET') return undefined;
  const responseId = /\/responses\/([^/]+)$/.exec(pathOf(url))?.[1];
  return responseId ? { reader: OPENAI_RESPONSES, responseId } : undefined;
}
