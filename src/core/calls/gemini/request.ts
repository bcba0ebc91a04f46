import type { Json, JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import type { ContentPart, Message, ToolSchema } from '../call.ts';
import { asObjects, asText, without } from '../json.ts';
import { inlineMedia, linkedMedia } from '../media.ts';
import { otherPart, readingOnce, readRole, systemBlocks, toolCallPart, toolSchema } from '../parts.ts';
import type { RequestFields } from '../request-reader.ts';
import { camelFields } from './fields.ts';

const readMessageOnce = readingOnce(readMessage);

export function readGeminiRequest(outer: JsonObject, path: string): RequestFields {
  // Gemini CLI's Code Assist endpoint wraps the request.
  const body = camelFields(isRecord(outer.request) ? outer.request : outer);
  const cache = asText(body.cachedContent);
  const settings = without(body, ['model', 'systemInstruction', 'tools', 'contents', 'cachedContent']);
  if (settings.generationConfig) settings.generationConfig = camelFields(settings.generationConfig);
  return {
    model: asText(outer.model) || (/\/(?:models|tunedModels|endpoints)\/([^/]+):\w+$/.exec(path)?.[1] ?? ''),
    stream: path.endsWith(':streamGenerateContent'),
    system: systemBlocks(readContents(body.systemInstruction).flatMap(({ parts }) => parts)),
    tools: asObjects(body.tools).flatMap(readTools),
    messages: readContents(body.contents),
    ...(cache && { held: { type: 'cached-content', id: cache } }),
    settings,
  };
}

function readContents(contents: Json | undefined): Message[] {
  if (typeof contents === 'string') return [{ role: 'user', parts: [{ type: 'text', text: contents }] }];
  return asObjects(contents).map(readMessageOnce);
}

function readMessage(content: JsonObject): Message {
  return { role: readRole(content.role), parts: asObjects(content.parts).flatMap(readPart) };
}

function readPart(source: JsonObject): ContentPart[] {
  const part = camelFields(source);
  const opaque = Boolean(part.thoughtSignature);
  if (part.thought === true) return [{ type: 'reasoning', text: asText(part.text), opaque }];
  const data = readData(without(part, ['thoughtSignature']));
  return opaque ? [{ type: 'reasoning', text: '', opaque }, data] : [data];
}

function readData(part: JsonObject): ContentPart {
  if (isRecord(part.functionCall)) {
    return toolCallPart(part.functionCall.id, part.functionCall.name, part.functionCall.args);
  }
  if (isRecord(part.functionResponse)) {
    const { id, name, response, parts } = part.functionResponse;
    const text: ContentPart = { type: 'text', text: JSON.stringify(response ?? {}) };
    const content = [text, ...asObjects(parts).flatMap(readPart)];
    return { type: 'tool-result', toolCallId: asText(id), name: asText(name), content };
  }
  const file = camelFields(part.inlineData ?? part.fileData);
  const mimeType = asText(file.mimeType) || 'application/octet-stream';
  if (part.inlineData) return inlineMedia(asText(file.data), mimeType);
  if (part.fileData) return linkedMedia(asText(file.fileUri), mimeType);
  if (typeof part.text === 'string') return { type: 'text', text: part.text };
  return otherPart(Object.keys(part)[0] ?? '', part);
}

function readTools(source: JsonObject): ToolSchema[] {
  return Object.entries(camelFields(source)).flatMap(([kind, value]) => {
    if (value === null) return [];
    if (kind !== 'functionDeclarations') return [toolSchema({ [kind]: value }, { name: kind }, true)];
    return asObjects(value).map((declaration) => {
      const fields = camelFields(declaration);
      return toolSchema(
        declaration,
        { ...fields, parameters: fields.parametersJsonSchema ?? fields.parameters ?? null },
        false,
      );
    });
  });
}
