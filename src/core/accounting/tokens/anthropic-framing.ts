/** Claude's tokenizer is not public, so its counts are o200k's, stretched by the ratio seen in bills. */
import { asObject } from '../../calls/json.ts';
import { isRecord } from '../../log/json-scan.ts';
import { countTokens } from './count.ts';
import type { Framing } from './framing.ts';
import { definitionOf, spacedJson } from './schema-text.ts';

const STRETCH = { before47: 1.12, since47: 1.42 };
const CALL_MARKUP = 52;
const THINKING_PROMPT = 29;
const FORMAT_PROMPT = 142;

/** The size of the system prompt that tools bring, as Anthropic lists it: with a free choice, and a forced one. */
function toolPromptTokens(model: string, version: number): [free: number, forced: number] {
  if (version >= 5) return version === 5 && model.includes('sonnet') ? [354, 474] : [286, 406];
  if (version >= 4.8) return [290, 410];
  if (version >= 4.7) return [675, 804];
  if (version >= 4.5) return [496, 588];
  if (version >= 3.7 || /sonnet-(20241022|latest)/.test(model)) return [313, 315];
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
  const stretch = version >= 4.7 ? STRETCH.since47 : STRETCH.before47;
  const text = (content: string) => countTokens(content) * stretch;
  const [longestEdge, mostImageTokens] = version >= 4.7 ? [2576, 4784] : [1568, 1600];
  return {
    id: `anthropic ${model}`,
    systemFirst: false,
    keepsOldReasoning: version >= 4.6 || (version >= 4.5 && model.includes('opus')),
    perMessage: 4,
    perParallelBatch: 0,
    perPage: 2000,
    text,
    tool: (tool) => text(spacedJson(definitionOf(tool))),
    toolCall: (name, argumentsText) => text(name) + text(argumentsText) + CALL_MARKUP,
    toolResult: (_name, content) => text(content),
    image({ width, height }) {
      const scale = Math.min(1, longestEdge / Math.max(width, height));
      return Math.min(mostImageTokens, (width * height * scale ** 2) / 750);
    },
    toolPreamble({ settings }) {
      const choice = isRecord(settings.tool_choice) ? settings.tool_choice.type : settings.tool_choice;
      const isForced = choice !== undefined && choice !== null && choice !== 'auto' && choice !== 'none';
      return toolPromptTokens(model, version)[isForced ? 1 : 0];
    },
    answerFormat({ settings }) {
      const { schema } = asObject(asObject(settings.output_config).format ?? settings.output_format);
      return schema ? text(JSON.stringify(schema)) + FORMAT_PROMPT : 0;
    },
    closing: ({ settings }) => 3 + (asObject(settings.thinking).type === 'enabled' ? THINKING_PROMPT : 0),
  };
}
