/** Gemini's vocabulary gives nearly o200k's counts, but that each digit and each underscore is a token. */
import { asList, asObject, asText, parseJson } from '../../calls/json.ts';
import type { Json } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import { sumOf } from './apportion.ts';
import { countTokens } from './count.ts';
import type { Framing } from './framing.ts';
import { definitionOf } from './schema-text.ts';

const PER_TILE = 258;
const CALL_MARKUP = 15;

export function geminiFraming(model: string, url: string): Framing {
  const version = Number(/gemini-(\d+(\.\d)?)/.exec(model)?.[1] ?? 3);
  // Vertex, and models before 2.5, bill the strings in a structure and none of its punctuation.
  const billsStrings = version < 2.5 || url.includes('aiplatform.');
  const structure = (json: string) => (billsStrings ? stringTokens(parseJson(json) ?? json) : text(json));
  return {
    id: `gemini ${billsStrings} ${model}`,
    systemFirst: true,
    keepsOldReasoning: true,
    perMessage: billsStrings ? 0 : 1,
    perParallelBatch: 0,
    perPage: version >= 3 ? 560 : PER_TILE,
    text,
    tool: (tool) =>
      billsStrings
        ? text(tool.name) + text(tool.description) + schemaTokens(tool.parameters)
        : text(JSON.stringify(definitionOf(tool))) + 2,
    toolCall: (name, argumentsText) => text(name) + structure(argumentsText) + (billsStrings ? 0 : CALL_MARKUP),
    toolResult: (name, content) => text(name) + structure(content),
    image({ width, height }) {
      if (version >= 3) return 1120;
      return version < 2 ? PER_TILE : Math.ceil(width / 768) * Math.ceil(height / 768) * PER_TILE;
    },
    toolPreamble: () => 0,
    answerFormat({ settings }) {
      const config = asObject(settings.generationConfig);
      return billsStrings ? schemaTokens(config.responseSchema ?? config.responseJsonSchema) : 0;
    },
    closing: () => 0,
  };
}

function text(content: string): number {
  let extra = 0;
  // o200k takes up to three digits as one token.
  for (const [digits] of content.matchAll(/\d{2,3}/g)) extra += digits.length - 1;
  const spaced = content.replace(/(?<=[a-z])_(?=[a-z])/gi, () => {
    extra += 1;
    return ' ';
  });
  return countTokens(spaced) + extra;
}

function stringTokens(value: Json): number {
  if (Array.isArray(value)) return sumOf(value, stringTokens);
  if (isRecord(value)) return sumOf(Object.entries(value), ([key, field]) => text(key) + stringTokens(field));
  return typeof value === 'string' ? text(value) : 1;
}

function schemaTokens(value: Json | undefined): number {
  if (!isRecord(value)) return 0;
  const fields = Object.entries(asObject(value.properties ?? value.$defs));
  return (
    (value.type === undefined ? 0 : 1) +
    text(asText(value.description)) +
    stringTokens([...asList(value.enum), ...asList(value.required)]) +
    sumOf([value.items, ...asList(value.anyOf)], schemaTokens) +
    sumOf(fields, ([name, field]) => text(name) + schemaTokens(field))
  );
}
