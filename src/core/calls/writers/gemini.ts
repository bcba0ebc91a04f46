import type { JsonObject } from '../../log/events.ts';
import { laterReport } from '../billing.ts';
import { asCount, asObject, asObjects, without } from '../json.ts';
import { type Draft, freshId, json, objectArguments, reviseBlocks, sse, type Written } from './draft.ts';

const NO_USAGE = { promptTokenCount: 0, candidatesTokenCount: 0, totalTokenCount: 0 };
/** Gemini 3 refuses a call that comes back unsigned. This is Google's word for a call that no model made. */
const UNSIGNED = 'skip_thought_signature_validator';

const isText = (part: JsonObject) => typeof part.text === 'string' && part.thought !== true;
const isCall = (part: JsonObject) => part.functionCall !== undefined;
const isFirst = ({ index }: JsonObject) => (asCount(index) ?? 0) === 0;

/** A stream has all of the answer in one chunk. */
export function writeGemini(draft: Draft): Written {
  const { url, request } = draft;
  const chunks = draft.original.map((chunk) => asObject(chunk.response ?? chunk));
  const candidates = chunks.flatMap((chunk) => asObjects(chunk.candidates));
  const parts = candidates.filter(isFirst).flatMap(({ content }) => asObjects(asObject(content).parts));
  const first = { content: { role: 'model', parts: writeParts(draft, parts) }, finishReason: 'STOP', index: 0 };
  const answer = {
    responseId: freshId(''),
    modelVersion: request.model,
    usageMetadata: NO_USAGE,
    ...without(chunks.reduce<JsonObject>(laterReport, {}), ['promptFeedback', 'error']),
    candidates: [first, ...candidates.filter((candidate) => !isFirst(candidate))],
  };
  // Gemini CLI's Code Assist endpoint wraps it.
  const body = /\/v1internal(:|%3A)/i.test(url) ? { response: answer } : answer;
  if (!request.stream) return json(body);
  return /[?&](\$|%24)?alt=sse\b/.test(url) ? sse([body]) : json([body]);
}

function writeParts(draft: Draft, original: JsonObject[]): JsonObject[] {
  const hasIds = original.some(({ functionCall }) => asObject(functionCall).id);
  const said = original.filter((part) => isCall(part) || isText(part));
  const unsigned = original.map((part) => (said.includes(part) ? without(part, ['thoughtSignature']) : part));
  const parts = reviseBlocks(
    unsigned.filter(({ text, thought }) => text !== '' || thought),
    draft,
    {
      isText,
      isCall,
      textBlock: () => ({ text: draft.text }),
      callBlock(call) {
        const id = call.id || (hasIds && freshId('', 8));
        return { functionCall: { ...(id && { id }), name: call.name, args: objectArguments(call) } };
      },
    },
  );
  if (!parts.some((part) => isCall(part) || isText(part))) parts.push({ text: '' });
  // An answer's signature is on its first call, or else on its last text.
  const signed = parts.find(isCall) ?? parts.findLast(isText);
  const needsOne = signed && isCall(signed) && !/gemini-[12]\./.test(draft.request.model);
  const thoughtSignature = said.find((part) => part.thoughtSignature)?.thoughtSignature ?? (needsOne && UNSIGNED);
  return parts.map((part) => (part === signed && thoughtSignature ? { ...part, thoughtSignature } : part));
}
