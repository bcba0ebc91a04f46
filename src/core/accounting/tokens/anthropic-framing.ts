/** What Anthropic writes around a request's parts. The sizes of its markup were measured in bills. */
import type { CallRequest } from '../../calls/call.ts';
import { asObject, asText, parseJson } from '../../calls/json.ts';
import { isRecord } from '../../log/json-scan.ts';
import { sumOf } from './apportion.ts';
import type { Framing } from './framing.ts';
import { definitionOf, spacedJson } from './schema-text.ts';
import { countForClaude, countForClaude47 } from './vocabularies.ts';

/** Tags around a declaration, a call with its result, one argument, and several calls in one message. */
const MARKUP = { tool: 6.5, call: 41, argument: 13, batch: 34 };
const THINKING_PROMPT = 29;
const FORMAT_PROMPT = 81;
/** Before 4.5 the tool prompt has a passage on parallel calls, which goes when they are turned off. */
const PARALLEL_PASSAGE = 43;

/** The size of the system prompt that tools bring, as Anthropic lists it: with a free choice, and a forced one. */
function toolPromptTokens(model: string, version: number): [free: number, forced: number] {
  if (version >= 5) return version === 5 && model.includes('sonnet') ? [354, 474] : [286, 406];
  if (version >= 4.8) return [290, 410];
  if (version >= 4.7) return [675, 804];
  if (version >= 4.5) return [496, 588];
  if (version >= 3.7 || /3.5-sonnet.*(20241022|latest)/.test(model)) return [313, 315];
  if (model.includes('haiku')) return [264, 340];
  if (version >= 3.5) return [294, 261];
  return model.includes('opus') ? [530, 281] : [159, 235];
}

/** 4.5 for `claude-sonnet-4-5-20250929`, 3.5 for `claude-3.5-haiku`. An id with no version is taken to be recent. */
export function claudeVersion(model: string): number {
  const [, major, minor = '0'] = /claude\D*(\d)(?:[-.](\d)(?!\d))?/.exec(model) ?? [];
  return major ? Number(`${major}.${minor}`) : 5;
}

export function anthropicFraming(model: string): Framing {
  const version = claudeVersion(model);
  const text = version >= 4.7 ? countForClaude47 : countForClaude;
  const opening = version >= 4.8 ? 3 : version >= 4.7 ? 8 : 4;
  const [longestEdge, mostImageTokens] = version >= 4.7 ? [2576, 4784] : [1568, 1600];
  return {
    id: `anthropic ${model}`,
    systemFirst: false,
    keepsOldReasoning: version >= 4.6 || (version >= 4.5 && model.includes('opus')),
    perMessage: 3,
    perSystem: 0,
    perParallelBatch: MARKUP.batch,
    perPage: 2000,
    text,
    tool: (tool) => text(spacedJson(definitionOf(tool))) + MARKUP.tool,
    toolCall(name, argumentsText) {
      const args = parseJson(argumentsText);
      const fields = Object.entries(isRecord(args) ? args : { input: argumentsText });
      const values = sumOf(fields, ([key, value]) => text(key) + text(asText(value) || spacedJson(value)));
      return text(name) + MARKUP.call + values + fields.length * MARKUP.argument;
    },
    toolResult: (_name, content) => text(content),
    image({ width, height }) {
      const scale = Math.min(1, longestEdge / Math.max(width, height));
      return Math.min(mostImageTokens, (width * height * scale ** 2) / 750);
    },
    toolPreamble({ settings }) {
      const { isForced, name, isSerial } = toolChoiceOf(settings);
      // Naming a tool writes the start of its call into the prompt.
      const start = name ? text(name) + (version < 3.7 && model.includes('haiku') ? 17 : 2) : 0;
      const dropped = isSerial && version >= 3.7 && version < 4.5 ? PARALLEL_PASSAGE : 0;
      return toolPromptTokens(model, version)[isForced ? 1 : 0] + start - dropped;
    },
    answerFormat({ settings }) {
      const { schema } = asObject(asObject(settings.output_config).format ?? settings.output_format);
      return schema ? text(JSON.stringify(schema, null, 2)) + FORMAT_PROMPT : 0;
    },
    closing: ({ settings }) => opening + (asObject(settings.thinking).type === 'enabled' ? THINKING_PROMPT : 0),
  };
}

/** In Anthropic's words, or in OpenAI's through a gateway. */
function toolChoiceOf({ tool_choice: given, parallel_tool_calls }: CallRequest['settings']) {
  const choice = asObject(given);
  return {
    isForced: !['', 'auto', 'none'].includes(asText(choice.type ?? given)),
    name: asText(choice.name ?? asObject(choice.function).name),
    isSerial: choice.disable_parallel_tool_use === true || parallel_tool_calls === false,
  };
}
