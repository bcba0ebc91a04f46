/** Which traffic is a model call, and who reads it. Only the path decides: a host does not prove a provider. */
import type { Api } from '../log/config.ts';
import { readAnthropicRequest } from './anthropic/request.ts';
import { AnthropicFold } from './anthropic/response.ts';
import type { CallReader } from './call.ts';
import { readGeminiRequest } from './gemini/request.ts';
import { GeminiFold } from './gemini/response.ts';
import { readChatRequest } from './openai-chat/request.ts';
import { ChatFold } from './openai-chat/response.ts';
import { readResponsesRequest } from './openai-responses/request.ts';
import { ResponsesFold } from './openai-responses/response.ts';
import { type FieldReader, readRequest } from './request-reader.ts';
import { createResponseReader, type Fold } from './response-reader.ts';

function defineApi(
  api: Api,
  callPath: RegExp,
  readFields: FieldReader,
  createFold: () => Fold,
): CallReader & { callPath: RegExp } {
  return {
    api,
    callPath,
    readRequest: (url, body, parse) => readRequest(api, pathOf(url), body, readFields, parse),
    readResponse: (status, headers) => createResponseReader(createFold(), status, headers),
  };
}

const RESPONSES = defineApi('openai-responses', /\/responses$/, readResponsesRequest, () => new ResponsesFold());

const APIS = [
  RESPONSES,
  defineApi('openai-chat', /\/chat\/completions$/, readChatRequest, () => new ChatFold()),
  // The AI SDK puts `/v1` in the base URL, so it may be missing. OpenAI's `/threads/ID/messages` is not a call.
  defineApi('anthropic-messages', /(^|\/v1|\/anthropic)\/messages$/, readAnthropicRequest, () => new AnthropicFold()),
  defineApi('gemini', /:(generateContent|streamGenerateContent)$/, readGeminiRequest, () => new GeminiFold()),
];

export function findApi(method: string, url: string): CallReader | undefined {
  if (method.toUpperCase() !== 'POST') return undefined;
  const path = pathOf(url);
  return APIS.find(({ callPath }) => callPath.test(path));
}

/** Recognises the GET that fetches or resumes a background response. Its body reads like the POST's. */
export function findPoll(method: string, url: string): { reader: CallReader; responseId: string } | undefined {
  if (method.toUpperCase() !== 'GET') return undefined;
  const responseId = /\/responses\/([^/]+)$/.exec(pathOf(url))?.[1];
  return responseId ? { reader: RESPONSES, responseId } : undefined;
}

/** Not `new URL`, which throws on the placeholders that scrubbed recordings have for a host. */
function pathOf(url: string): string {
  const [address = ''] = url.split(/[?#]/, 1);
  return address
    .replace(/^[a-z]+:\/\/[^/]*/i, '')
    .replace(/%3A/gi, ':')
    .replace(/\/$/, '');
}
