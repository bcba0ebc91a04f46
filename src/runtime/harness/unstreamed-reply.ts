import { z } from 'zod';
import { parseJson } from '../../core/calls/json.ts';

const message = z.looseObject({ tool_calls: z.array(z.looseObject({})).nullish() });
const completion = z.looseObject({ choices: z.array(z.looseObject({ message })).min(1) });
const refusal = z.looseObject({ error: z.union([z.string().min(1), z.looseObject({})]) });

/**
 * Some Chat Completions servers ignore `stream` and send one object, or send an error with status 200. The SDK reads
 * only events, so this is the one event that says the same. Undefined for any other body.
 */
export function asEvent(body: string): string | undefined {
  const json = parseJson(body);
  const data = refusal.safeParse(json).data ?? asChunk(completion.safeParse(json).data);
  // The blank line ends whatever the SDK has made of the object itself.
  return data && `\n\ndata: ${JSON.stringify(data)}\n\n`;
}

function asChunk(reply: z.infer<typeof completion> | undefined): object | undefined {
  if (!reply) return undefined;
  const choices = reply.choices.map(({ message: said, ...choice }) => ({
    ...choice,
    delta: { ...said, tool_calls: said.tool_calls?.map((call, index) => ({ ...call, index })) },
  }));
  return { ...reply, choices };
}
