/** An answer as a person edits it, which is the same for every API. */
import { z } from 'zod';
import type { WrittenAnswer } from '../calls/writers/write-answer.ts';
import type { Json, JsonObject } from '../log/events.ts';
import { UserError } from '../log/user-error.ts';

const toolCall = z.strictObject({
  id: z.string().default(''),
  name: z.string().min(1),
  // Some tools take free text, and a model may have written arguments that are no JSON.
  arguments: z.union([z.record(z.string(), z.unknown()), z.string()], 'must be an object').default({}),
});
const answer = z.strictObject({ text: z.string().default(''), toolCalls: z.array(toolCall).default([]) });

export function answerJson({ text, toolCalls }: WrittenAnswer): JsonObject {
  return { text, toolCalls: toolCalls.map(({ id, name, arguments: given }) => ({ id, name, arguments: given })) };
}

/** Throws a `UserError` that names the field. */
export function checkAnswerEdit(edited: Json | undefined): WrittenAnswer {
  const { data, error } = answer.safeParse(edited);
  if (data) return data as WrittenAnswer;
  const { path = [], message } = error.issues[0] ?? {};
  const form = 'An answer is { "text": "…", "toolCalls": [{ "name": "…", "arguments": {} }] }.';
  throw new UserError('invalid', `${path.length > 0 ? `${path.join('.')}: ` : ''}${message}. ${form}`);
}
