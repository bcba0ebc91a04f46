import * as fc from 'fast-check';

const FIELDS =
  `model messages input instructions system systemInstruction contents parts tools functionDeclarations function
  role type content text name arguments args output source data image_url url functionCall functionResponse inlineData
  tool_calls parameters input_schema properties items anyOf $ref $defs enum cache_control choices delta message usage
  prompt_tokens input_tokens output_tokens iterations response item index candidates usageMetadata promptTokenCount
  partialArgs jsonPath error status content_block previous_response_id tool_choice response_format __proto__ toString`.split(
    /\s+/,
  );

const WORDS =
  `user assistant system tool text image image_url input_file document thinking reasoning tool_use tool_result
  function function_call function_call_output message namespace object array base64 message_start message_delta error
  content_block_start content_block_delta response.completed response.output_text.delta gpt-4o claude-opus-4-8
  gemini-2.0-flash #/$defs/type constructor`.split(/\s+/);

/** JSON made of the APIs' own words in no sensible order, which reaches far more code than random JSON does. */
export const jsonFrom = (fields: string[], words: string[]) =>
  fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(fc.constantFrom(...words), fc.constantFrom(null, true, 0, 7, -1, 1e300, 0.5, ''), fc.string()),
      tie('object'),
      fc.array(tie('object'), { maxLength: 3 }),
    ),
    object: fc.dictionary(fc.constantFrom(...fields), tie('value'), { maxKeys: 10, size: 'max' }),
  })).object;

export const apiJson = jsonFrom(FIELDS, WORDS);
