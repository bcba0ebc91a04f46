/**
 * What a recording's lines must hold before a projection may trust them. Other fields are allowed, and sets of words
 * are left open, so a recording from a later release with more of either still loads.
 */
import { z } from 'zod';
import type { EventBodies, EventKind, Gate } from './events.ts';

const text = z.string();
const optionalText = text.optional();
const flag = z.boolean().optional();
const count = z.int().nonnegative();
const object = z.record(text, z.unknown());
const hash = text.regex(/^[0-9a-f]{64}$/);
const headers = z.array(z.tuple([text, text]));
/** The range of a `Date`. */
const time = z.number().min(-8.64e15).max(8.64e15);
const blobRef = z.object({ hash, sizeBytes: count });

export const headerLine = z.object({ title: text, events: count, pieces: count, blobs: count });
export const pieceLine = z.union([z.object({ text }), z.object({ base64: text })]);
export const blobLine = blobRef.extend({ runs: z.array(z.tuple([count, z.int().positive()])) });

const config = z.object({
  connectionId: optionalText,
  model: optionalText,
  instructions: text,
  parts: z.record(text, z.boolean()),
  policy: z.record(text, text),
  limits: z.object({ stepsPerTurn: z.number(), usdPerTurn: z.number() }),
  compactAtTokens: z.number().nullish(),
  services: z.record(text, text),
});

const settings = z.object({ revision: count, maxOutputTokens: count.optional() }).optional();
const connection = z.object({ name: optionalText, api: text, baseUrl: text, model: text, settings }).optional();

const chunk = z.union([z.object({ afterMs: time, text }), z.object({ afterMs: time, base64: text })]);

const topology = z.object({
  nodes: z.array(text),
  edges: z.array(z.object({ from: text, to: text })),
  tools: z.array(z.object({ name: text, description: text })),
  sections: z.array(z.object({ contributor: text, opens: text, closes: optionalText })).optional(),
});

const toolCall = { toolCallId: text, tool: text, args: object };

const GATES = {
  approval: { ...toolCall, schema: object.optional(), why: optionalText, allowed: z.array(text).optional() },
  rerun: toolCall,
  question: { toolCallId: text, question: text, choices: z.array(text) },
  interrupt: { value: z.unknown().nonoptional(), before: z.array(text).optional() },
  limit: { limit: text, reached: z.number(), allowed: z.number() },
} satisfies Record<Gate['type'], z.ZodRawShape>;

const gate = z.union([
  ...Object.entries(GATES).map(([type, shape]) => z.object({ type: z.literal(type), ...shape })),
  z.object({ type: text.refine((type) => !Object.hasOwn(GATES, type)), toolCallId: optionalText }),
]);

const decision = z.object({
  type: text,
  forSession: flag,
  args: object.optional(),
  reason: optionalText,
  text: optionalText,
});

const counts = z.record(text, count);
export const struckSchema = z.object({
  noContent: flag,
  places: counts,
  distinct: counts.optional(),
  leftOut: counts,
  unsearched: counts,
});

/** Any event may have these. */
const COMMON = { by: optionalText, typed: optionalText, checkpoint: optionalText, taskId: optionalText, connection };

/** A field that is added to an event does not compile until it is named here. */
type Shapes = {
  [Kind in EventKind]: Record<Exclude<keyof EventBodies[Kind], keyof typeof COMMON>, z.ZodType> & z.ZodRawShape;
};

const BODIES = {
  'session.created': {
    source: text,
    origin: optionalText,
    agent: optionalText,
    project: optionalText,
    scripted: flag,
    config: config.optional(),
    server: z.object({ url: text, assistantId: text, folder: optionalText }).optional(),
  },
  'session.configured': { config },
  'prompt.queued': { promptId: text, text },
  'prompt.withdrawn': { promptId: text },
  'turn.started': { text, promptId: optionalText, replays: z.object({ turn: text, clockAt: time }).optional() },
  'turn.paused': { gateIds: z.array(text) },
  'turn.resumed': {},
  'turn.ended': { outcome: text, failure: z.object({ code: text, message: text, detail: optionalText }).optional() },
  'thread.opened': { thread: text, from: optionalText },
  'window.stated': { window: z.object({ tokens: z.int().positive(), source: text }).optional() },
  'branch.created': { parent: text, forkSeq: count },
  'branch.selected': {},
  'lane.opened': { parent: text, name: text, toolCallId: optionalText },
  'http.request': {
    exchange: text,
    method: text,
    url: text,
    headers,
    body: blobRef.optional(),
    node: optionalText,
    purpose: optionalText,
    replayed: flag,
    untimed: flag,
  },
  'http.response': { exchange: text, status: count, headers },
  'http.chunks': { exchange: text, chunks: z.array(chunk) },
  'http.end': { exchange: text, outcome: text, error: optionalText },
  'debug.paused': { exchange: text, side: text, reason: text },
  'debug.resumed': { exchange: text },
  'debug.edited': { exchange: text, side: text, body: blobRef, headers: headers.optional(), kept: flag },
  'model.called': {
    exchange: text,
    given: blobRef,
    api: optionalText,
    seen: optionalText,
    node: optionalText,
    purpose: optionalText,
    earlier: flag,
    replayed: flag,
    untimed: flag,
  },
  'model.streamed': { exchange: text, chunks: z.array(chunk) },
  'model.ended': { exchange: text, outcome: text, given: blobRef.optional(), purpose: optionalText },
  'run.started': { runId: text, gateIds: z.array(text) },
  'run.ended': {},
  'graph.said': { node: text, text: blobRef },
  'graph.state': { values: blobRef },
  'graph.topology': { agent: text, topology },
  'graph.task': { taskId: text, node: text, phase: text, error: optionalText },
  'graph.update': { node: text, keys: z.array(text), update: blobRef },
  'tool.ruled': { toolCallId: text, tool: text, rule: text },
  'tool.started': { toolCallId: text, tool: text, args: blobRef },
  'tool.ended': { toolCallId: text, tool: text, outcome: text, result: blobRef },
  'gate.opened': { gateId: text, gate, interrupt: z.object({ id: text, isPython: flag }).optional() },
  'gate.decided': { gateId: text, decision },
  'files.edited': { changes: z.array(z.object({ path: text, content: blobRef.nullable() })) },
  'asset.stored': { path: text, mimeType: text, content: blobRef },
  'asset.removed': { path: text },
  'skills.offered': { files: z.array(z.object({ path: text, content: blobRef })) },
  'memory.changed': { path: text, content: blobRef.nullable(), found: flag },
  'context.compacted': {
    given: blobRef.optional(),
    summary: blobRef,
    sealed: flag,
    replacedMessages: count,
    keptMessages: count,
    archivePath: optionalText,
  },
  'browser.result': {
    resultId: text,
    toolCallId: text,
    tool: text,
    outcome: text,
    durationMs: count,
    text: blobRef,
    image: blobRef.optional(),
    page: z.object({ url: text, title: text }).optional(),
  },
  'browser.still': { resultId: text, picture: blobRef },
  'browser.input': { action: text, text },
  notice: { level: text, message: text, skipped: flag, struck: struckSchema.optional() },
  gap: { message: text },
} satisfies Shapes;

export const anyEvent = z.object({
  kind: text,
  seq: count,
  at: time,
  branch: optionalText,
  turn: optionalText,
  lane: optionalText,
});

export const EVENT_BODIES: ReadonlyMap<string, z.ZodType> = new Map(
  Object.entries(BODIES).map(([kind, shape]) => [kind, z.object({ ...COMMON, ...shape })]),
);
