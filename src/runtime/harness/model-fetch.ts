import { z } from 'zod';
import { parseJson } from '../../core/calls/json.ts';
import { createSseParser, type SseEvent } from '../../core/calls/sse.ts';
import { describeFailure } from '../../core/log/exchange.ts';

/** A fault of the network itself. The SDKs reword these, but keep them as the cause. */
export class NetworkFault extends Error {
  readonly kind: 'unreachable' | 'dropped' | 'no-stream';

  constructor(kind: NetworkFault['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** Unescaped quotes cannot occur inside a JSON string, so a model's words cannot pass for these. */
const LAST_FRAME = /"finish_reason":\s*"[^"]|"type":\s*"(response\.(completed|incomplete|failed)|message_stop|error)"/;

function endsReply({ data }: SseEvent): boolean {
  return data === '[DONE]' || (LAST_FRAME.test(data) && data.trimEnd().endsWith('}'));
}

function earlyEnd({ headers }: Response): NetworkFault {
  const type = /^(text\/html|application\/json)/.exec(headers.get('content-type') ?? '')?.[0];
  return type ? new NetworkFault('no-stream', type) : new NetworkFault('dropped', 'it ended without its last event');
}

/** The SDKs take a stream that closes early for a whole reply, and half of a tool call would then be run. */
export function wholeRepliesOnly(inner: typeof fetch): typeof fetch {
  return async (input, init) => {
    const blame = (kind: NetworkFault['kind'], error: unknown) =>
      init?.signal?.aborted ? error : new NetworkFault(kind, describeFailure(error));
    const response = await inner(input, init).catch((error: unknown) => {
      throw blame('unreachable', error);
    });
    if (!response.ok || !response.body) return response;

    let isWhole = false;
    const parser = createSseParser((event) => {
      isWhole ||= endsReply(event);
    });
    const isJson = response.headers.get('content-type')?.startsWith('application/json');
    const jsonChunks: Uint8Array[] = [];
    const reader = response.body.getReader();
    const body = new ReadableStream<Uint8Array>(
      {
        async pull(controller) {
          const { done, value } = await reader.read().catch((error: unknown) => {
            if (isWhole) return { done: true, value: undefined } as const;
            throw blame('dropped', error);
          });
          if (!done) {
            parser.push(value);
            if (isJson) jsonChunks.push(value);
            return controller.enqueue(value);
          }
          parser.end();
          if (!isWhole) {
            const event = asEvent(Buffer.concat(jsonChunks).toString());
            if (!event) throw earlyEnd(response);
            controller.enqueue(Buffer.from(event));
          }
          controller.close();
        },
        cancel: (reason) => reader.cancel(reason),
      },
      { highWaterMark: 0 },
    );
    return new Response(body, response);
  };
}

/** Whatever a tool or SDK does with its own signal, nothing leaves or goes on once `signal` has fired. */
export function stoppedBy(signal: AbortSignal, inner: typeof fetch): typeof fetch {
  return async (input, init) => {
    signal.throwIfAborted();
    return inner(input, { ...init, signal: init?.signal ? AbortSignal.any([signal, init.signal]) : signal });
  };
}

const message = z.looseObject({ tool_calls: z.array(z.looseObject({})).nullish() });
const completion = z.looseObject({ choices: z.array(z.looseObject({ message })).min(1) });
const refusal = z.looseObject({ error: z.union([z.string().min(1), z.looseObject({})]) });

/**
 * Some Chat Completions servers ignore `stream` and send one object, or send an error with status 200. The SDK reads
 * only events, so this is the one event that says the same. Undefined for any other body.
 */
function asEvent(body: string): string | undefined {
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
