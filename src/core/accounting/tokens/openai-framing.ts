/** OpenAI's tokenizer is the one that we count with, so only the framing around the text is modelled. */
import type { CallRequest } from '../../calls/call.ts';
import { asObject, asText } from '../../calls/json.ts';
import type { Json } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import { countTokens } from './count.ts';
import type { Framing } from './framing.ts';
import { definitionOf, spacedJson, typeScriptDeclaration } from './schema-text.ts';

const PER_MESSAGE = 4;
/** More for each declaration before gpt-4o. */
const OLD_TOOL_MARKUP = 3;
const NAMESPACE = 'namespace functions {\n\n} // namespace functions';

/** Tokens around the tool declarations, and around one earlier call with its result. */
const FIXED = {
  chat: { gpt4: { tools: 8, call: 5 }, gpt5: { tools: 90, call: 10 } },
  responses: { gpt4: { tools: 3, call: 9 }, gpt5: { tools: 8, call: 9 } },
};

/** From OpenAI's guide to images: older models pay by the 512-pixel tile, newer ones by the 32-pixel patch. */
const IMAGE_RULES: [model: RegExp, rule: { base: number; perTile: number } | { perPatch: number; patches: number }][] =
  [
    [/gpt-4o-mini/, { base: 2833, perTile: 5667 }],
    [/o4-mini/, { perPatch: 1.72, patches: 1536 }],
    [/gpt-.*-mini/, { perPatch: 1.62, patches: 1536 }],
    [/gpt-.*-nano/, { perPatch: 2.46, patches: 1536 }],
    [/gpt-5\.[2-9]|gpt-[6-9]/, { perPatch: 1.2, patches: 2500 }],
    [/gpt-5/, { base: 70, perTile: 140 }],
    [/\bo[13]\b/, { base: 75, perTile: 150 }],
  ];
const USUAL_IMAGE_RULE = { base: 85, perTile: 170 };

export function openAiFraming(model: string, isChat: boolean): Framing {
  const isGpt4 = /gpt-?(3|4)/.test(model);
  const fixed = FIXED[isChat ? 'chat' : 'responses'][isGpt4 || (isChat && /\bo[134]\b/.test(model)) ? 'gpt4' : 'gpt5'];
  const perTool = /gpt-?(3|4(?![o.]))/.test(model) ? OLD_TOOL_MARKUP : 0;
  const imageRule = IMAGE_RULES.find(([pattern]) => pattern.test(model))?.[1] ?? USUAL_IMAGE_RULE;
  return {
    id: `openai ${isChat} ${model}`,
    systemFirst: false,
    keepsOldReasoning: false,
    perMessage: PER_MESSAGE,
    perParallelBatch: isChat ? 12 : 0,
    perPage: 800,
    text: countTokens,
    tool: (tool) => countTokens(typeScriptDeclaration(tool)) + perTool,
    toolCall: (name, argumentsText) => countTokens(name) + countTokens(argumentsText) + fixed.call,
    toolResult: (name, text) => countTokens(name) + countTokens(text),
    image({ width, height, detail }) {
      if ('perPatch' in imageRule) {
        return Math.min(imageRule.patches, Math.ceil(width / 32) * Math.ceil(height / 32)) * imageRule.perPatch;
      }
      const scale = Math.min(1, 2048 / Math.max(width, height), 768 / Math.min(width, height));
      const tiles = Math.ceil((width * scale) / 512) * Math.ceil((height * scale) / 512);
      return imageRule.base + (detail === 'low' ? 0 : tiles * imageRule.perTile);
    },
    toolPreamble(request) {
      // In gpt-4's Chat prompt, the declarations join the system message where there is one.
      const sharesMessage = isChat && isGpt4 && request.system.length > 0;
      const forced = isGpt4 ? forcedCallTokens(request) : 0;
      return countTokens(NAMESPACE) + fixed.tools - (sharesMessage ? PER_MESSAGE : 0) + forced;
    },
    answerFormat(request) {
      const sharesMessage = isChat && (request.system.length > 0 || request.tools.length > 0);
      return formatTokens(request, (isChat ? 13 : 7) - (sharesMessage ? PER_MESSAGE : 0));
    },
    closing: () => (isGpt4 ? 3 : 2),
  };
}

/** Chat templates differ, but nearly all of them show the tools as JSON under a short instruction. */
export function openModelFraming(): Framing {
  return {
    ...openAiFraming('', true),
    id: 'open model',
    perParallelBatch: 0,
    tool: (tool) => countTokens(spacedJson({ type: 'function', function: definitionOf(tool) })),
    toolPreamble: () => 80,
    answerFormat: () => 0,
  };
}

/** Naming the function to call writes the start of that call into the prompt. */
function forcedCallTokens({ settings }: CallRequest): number {
  const choice = asObject(settings.tool_choice ?? settings.function_call);
  const name = asText(asObject(choice.function).name ?? choice.name);
  return name ? countTokens(name) + 4 : 0;
}

function formatTokens({ settings }: CallRequest, fixedTokens: number): number {
  const format = asObject(asObject(settings.response_format).json_schema ?? asObject(settings.text).format);
  if (!isRecord(format.schema)) return 0;
  const isEnforced = (key: string, value: Json) =>
    (key === 'required' && Array.isArray(value)) || (key === 'additionalProperties' && value === false);
  const shown = JSON.stringify(format.schema, (key, value: Json) => (isEnforced(key, value) ? undefined : value));
  return countTokens(shown) + countTokens(asText(format.name)) + countTokens(asText(format.description)) + fixedTokens;
}
