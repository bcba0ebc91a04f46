/**
 * A call that a source hands over in our own words, because it saw no HTTP: one from a program's log, say, or a span.
 * This is its stored form, which is kept for good like the events that hold it.
 */
import { z } from 'zod';
import { toBytes } from '#bytes';
import { type Json, type LogWriter, MAIN_LANE, type Place, type Seen } from '../log/events.ts';
import { UserError } from '../log/user-error.ts';
import { isCodingAgent } from '../text/coding-agents.ts';
import type { CallReader, CallRequest } from './call.ts';
import { readRequest } from './define-api.ts';
import { argumentsText } from './parts.ts';
import { createResponseReader, emptyAnswer } from './response-reader.ts';

const text = z.string();
const count = z.int().nonnegative();
const json = z.custom<Json>((value) => value !== undefined);
const words = z.object({ type: z.literal('text'), text });
const toolCall = z.object({ id: text, name: text, arguments: json });

/** What has no neutral form, such as a picture, whose size is then not known. */
const other = z.object({ type: z.literal('other'), label: text, value: json, opaque: z.boolean().optional() });

/** What decides the cost of a picture or a file, without its bytes. */
const media = z.object({
  type: z.literal('media'),
  mimeType: text,
  fingerprint: text,
  ...Object.fromEntries(['sizeBytes', 'width', 'height', 'pages'].map((name) => [name, count.optional()])),
});

const part = z.union([
  words,
  other,
  media,
  z.object({ type: z.literal('reasoning'), text, opaque: z.boolean().default(false) }),
  z
    .object({ type: z.literal('tool-call'), call: toolCall })
    .transform((asked) => ({ ...asked, argumentsText: argumentsText(asked.call.arguments) })),
  z.object({
    type: z.literal('tool-result'),
    toolCallId: text,
    name: text.optional(),
    isError: z.boolean().optional(),
    content: z.array(z.union([words, other, media])),
  }),
]);

const request = z.object({
  model: text.default(''),
  /** An earlier call's id. This request is that one's, and then `messages`. */
  continues: text.optional(),
  settings: z.record(text, json).default({}),
  system: z.array(z.object({ text })).default([]),
  tools: z
    .array(z.object({ name: text, description: text, parameters: json, hosted: z.boolean(), raw: json }))
    .default([]),
  messages: z
    .array(z.object({ role: z.enum(['system', 'user', 'assistant', 'tool']), parts: z.array(part) }))
    .optional(),
});

const wholeUsage = z.object({ input: count, output: count, cacheRead: count, cacheWrite: count, reasoning: count });

const answer = z.object({
  id: text.optional(),
  model: text.optional(),
  serviceTier: text.optional(),
  text: text.default(''),
  reasoning: text.default(''),
  toolCalls: z.array(toolCall).default([]),
  finish: z.enum(['stop', 'length', 'filtered']).default('stop'),
  error: text.optional(),
  statedUsd: z.number().nonnegative().optional(),
  cacheWriteLongTokens: count.optional(),
  lastPassInput: count.optional(),
  ranHostedTools: z.boolean().optional(),
  feeUses: z.object({ web_searches: count.optional() }).optional(),
  advisors: z.array(z.object({ model: text, usage: wholeUsage })).optional(),
  /** `input` includes what was cached, and `output` the reasoning. Leave out a count that the source does not state. */
  usage: z
    .object({
      input: count,
      output: count,
      cacheRead: count.optional(),
      cacheWrite: count.default(0),
      reasoning: count.default(0),
    })
    .optional(),
});

export interface NeutralCall extends Place {
  /** Unique in its session. */
  id: string;
  /** The name of the source's format, which `inspect --json` shows. */
  api: string;
  at: number;
  /** Without it, `at` only dates the call for its price, and no time is shown. */
  endedAt?: number;
  purpose?: 'summary';
  /** It was answered from a recording, so nothing was spent. */
  replayed?: boolean;
  /** Without `messages`, only the call's counts were seen. */
  request: z.input<typeof request>;
  answer: z.input<typeof answer>;
}

export function writeCall(log: LogWriter, call: NeutralCall): void {
  const { id: exchange, api, at, endedAt, branch, turn, purpose, replayed } = call;
  if (Number.isNaN(new Date(at).getTime() + new Date(endedAt ?? at).getTime())) {
    throw new UserError('invalid', `Its call ${exchange} has no valid time.`);
  }
  const seen = call.request.messages ? 'messages' : 'counts';
  // A lane is worked out from a call's messages, so a call without them has to be given one.
  const place = { exchange, branch, turn, lane: call.lane ?? (seen === 'counts' ? MAIN_LANE : undefined) };
  const given = log.putBlob(toBytes(JSON.stringify(call.request)));
  const untimed = endedAt === undefined || undefined;
  log.append({ kind: 'model.called', at, ...place, api, seen, given, purpose, untimed, ...(replayed && { replayed }) });
  const end = { at: endedAt ?? at, ...place };
  log.append({ kind: 'model.streamed', ...end, chunks: [{ afterMs: end.at - at, text: JSON.stringify(call.answer) }] });
  log.append({ kind: 'model.ended', ...end, outcome: 'complete' });
}

export function neutralReader(api: string, seen: Seen): CallReader {
  const held: CallRequest['held'] = { type: seen === 'counts' ? 'unlogged' : 'unlogged-head', id: '' };
  return {
    api,
    keptIn: api === 'otlp' ? 'a span' : 'a log',
    isAgentLog: isCodingAgent(api),
    readRequest: (_, body) =>
      readRequest(api, '', body, (fields) => {
        const { messages = [], ...head } = parse(request, fields);
        return { ...head, messages, held, stream: false };
      }),
    readResponse() {
      let read = emptyAnswer();
      return createResponseReader({
        // The answer is written whole, so its time is not that of its first token.
        hasOutput: false,
        add(fields) {
          const { usage, ...said } = parse(answer, fields);
          const cacheUnstated = usage && usage.cacheRead === undefined;
          read = { ...said, cacheUnstated, usage: usage ? { ...usage, cacheRead: usage.cacheRead ?? 0 } : null };
        },
        read: () => read,
      });
    },
  };
}

function parse<Shape extends z.ZodType>(shape: Shape, fields: Json): z.output<Shape> {
  const { data, error } = shape.safeParse(fields);
  if (error) throw new Error(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}.`)[0]);
  return data;
}
