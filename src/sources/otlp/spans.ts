/** Reads an OTLP export request, in the shape of its JSON form, into plain spans and events. */
import { fromBase64 } from '#bytes';
import { asObject, asObjects, asText } from '../../core/calls/json.ts';
import type { Json, JsonObject } from '../../core/log/events.ts';

const STATUS_ERROR: Json[] = [2, 'STATUS_CODE_ERROR'];

/** A span's own event, or a log record. `fields` are its attributes, and those of its body. */
export interface SpanEvent {
  name: string;
  fields: JsonObject;
}

export interface Span {
  /** The trace's id and its own, which name it everywhere. */
  key: string;
  parentKey?: string;
  name: string;
  /** Milliseconds since the epoch, where they are given. */
  at?: number;
  endedAt?: number;
  attributes: JsonObject;
  events: SpanEvent[];
  /** The status message, perhaps empty, of a span that failed. */
  error?: string;
  /** The name of the instrumentation that made it. */
  scope: string;
  resource: JsonObject;
}

/** Tempo's files still have the names of the protocol's drafts. */
export function readSpans(request: JsonObject): Span[] {
  return asObjects(request.resourceSpans ?? request.batches).flatMap((group) => {
    const resource = readAttributes(asObject(group.resource).attributes);
    return asObjects(group.scopeSpans ?? group.instrumentationLibrarySpans).flatMap((scoped) => {
      const scope = asText(asObject(scoped.scope ?? scoped.instrumentationLibrary).name);
      return asObjects(scoped.spans).map((span) => ({ ...readSpan(span), scope, resource }));
    });
  });
}

/** The log records that belong to a span, each with that span's key. */
export function readLogEvents(request: JsonObject): (SpanEvent & { key: string })[] {
  const scopes = asObjects(request.resourceLogs).flatMap((group) => asObjects(group.scopeLogs));
  return scopes
    .flatMap((scoped) => asObjects(scoped.logRecords))
    .flatMap((record) => {
      const key = keyOf(record.traceId, record.spanId);
      if (!key) return [];
      const fields = { ...readAttributes(record.attributes), ...asObject(readValue(record.body)) };
      return { key, name: asText(record.eventName) || asText(fields['event.name']), fields };
    });
}

function readSpan(span: JsonObject): Omit<Span, 'scope' | 'resource'> {
  const { code = 0, message } = asObject(span.status);
  return {
    // The protocol requires both ids. A span without them is still a span, though nothing can repeat it.
    key: keyOf(span.traceId, span.spanId) ?? crypto.randomUUID(),
    parentKey: keyOf(span.traceId, span.parentSpanId),
    name: asText(span.name),
    at: readTime(span.startTimeUnixNano),
    endedAt: readTime(span.endTimeUnixNano),
    attributes: readAttributes(span.attributes),
    events: asObjects(span.events).map(({ name, attributes }) => ({
      name: asText(name),
      fields: readAttributes(attributes),
    })),
    error: STATUS_ERROR.includes(code) ? asText(message) : undefined,
  };
}

function keyOf(traceId: Json | undefined, spanId: Json | undefined): string | undefined {
  const ids = [readId(traceId), readId(spanId)];
  return ids.every((id) => /[^0]/.test(id)) ? ids.join('-') : undefined;
}

/** OTLP writes ids in hex, but protobuf's own JSON writes them in base64, which for 8 or 16 bytes ends in `=`. */
function readId(value: Json | undefined): string {
  const id = asText(value).slice(0, 64);
  if (!id.endsWith('=')) return id.toLowerCase();
  return [...fromBase64(id)].map((byte) => byte.toString(16).padStart(2, '0')).join('');
}

function readTime(nanoseconds: Json | undefined): number | undefined {
  const text = typeof nanoseconds === 'number' ? nanoseconds.toFixed(0) : asText(nanoseconds);
  return /^\d{7,20}$/.test(text) ? Number(text.slice(0, -6)) : undefined;
}

function readAttributes(list: Json | undefined): JsonObject {
  return Object.fromEntries(asObjects(list).map(({ key, value }) => [asText(key), readValue(value)]));
}

function readValue(value: Json | undefined): Json {
  const { stringValue, boolValue, intValue, doubleValue, arrayValue, kvlistValue, bytesValue } = asObject(value);
  if (arrayValue) return asObjects(asObject(arrayValue).values).map(readValue);
  if (kvlistValue) return readAttributes(asObject(kvlistValue).values);
  const number = intValue ?? doubleValue;
  if (typeof number === 'number' || typeof number === 'string') return Number(number);
  return stringValue ?? boolValue ?? bytesValue ?? null;
}
