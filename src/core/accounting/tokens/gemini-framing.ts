/** Each generation of Gemini is shown its tools in another form, and Vertex bills less than the model reads. */
import type { ToolSchema } from '../../calls/call.ts';
import { asList, asObject, asText, parseJson } from '../../calls/json.ts';
import type { Json } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import { sumOf } from './apportion.ts';
import type { Framing } from './framing.ts';
import { bracedText, bracedDeclaration, pythonDeclaration } from './gemini-schema-text.ts';
import { spacedJson } from './schema-text.ts';
import { countForGemini as text } from './vocabularies.ts';

const PER_TILE = 258;

interface ToolForm {
  tool(tool: ToolSchema): number;
  /** A call's arguments or a result, with the markers around it. */
  value(value: Json): number;
}

const FORMS = {
  strings: {
    tool: (tool) => text(tool.name) + text(tool.description) + schemaTokens(tool.parameters),
    value: stringTokens,
  },
  python: { tool: (tool) => text(pythonDeclaration(tool)), value: (value) => text(spacedJson(value)) + 5 },
  braces: { tool: (tool) => text(bracedDeclaration(tool)) + 4, value: (value) => text(bracedText(value)) + 4.5 },
} satisfies Record<string, ToolForm>;

export function geminiFraming(model: string, url: string): Framing {
  const version = Number(/gemini-(\d+(\.\d)?)/.exec(model)?.[1] ?? 3);
  // Vertex, and models before 2.5, bill the strings in a structure and none of its punctuation.
  const billsStrings = version < 2.5 || url.includes('aiplatform.');
  const form = FORMS[billsStrings ? 'strings' : version < 3 ? 'python' : 'braces'];
  const exchanged = (name: string, json: string) => text(name) + form.value(parseJson(json) ?? json);
  return {
    id: `gemini ${billsStrings} ${model}`,
    systemFirst: true,
    keepsOldReasoning: true,
    perMessage: billsStrings ? 0 : 1,
    perParallelBatch: 0,
    perPage: version >= 3 ? 560 : PER_TILE,
    text,
    tool: form.tool,
    toolCall: exchanged,
    toolResult: exchanged,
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
