/** Builds OTLP/JSON requests, and reads back what `listen` stored. */
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { openStore } from '../../src/runtime/store/open-store.ts';

export const SPAN_TIME = Date.UTC(2026, 5, 1);

function anyValue(value) {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number') return Number.isInteger(value) ? { intValue: `${value}` } : { doubleValue: value };
  return Array.isArray(value)
    ? { arrayValue: { values: value.map(anyValue) } }
    : { kvlistValue: { values: pairs(value) } };
}

function pairs(attributes) {
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => ({ key, value: anyValue(value) }));
}

const ids = (id) => ({ traceId: 'ab'.repeat(16), spanId: id.toString(16).padStart(16, '0') });

/** `id` and `parent` are numbers above 0. Each span starts `id` seconds after the first, and takes half of one. */
export function span(id, attributes, { parent, at = SPAN_TIME + id * 1000, events = [], ...rest } = {}) {
  return {
    ...ids(id),
    parentSpanId: parent ? ids(parent).spanId : '',
    name: `span ${id}`,
    startTimeUnixNano: `${at}000000`,
    endTimeUnixNano: `${at + 500}000000`,
    attributes: pairs(attributes),
    events: events.map(([name, fields]) => ({ name, attributes: pairs(fields) })),
    ...rest,
  };
}

export function chat(input, output, more = {}) {
  const usage = { 'gen_ai.usage.input_tokens': input, 'gen_ai.usage.output_tokens': output };
  return { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o', ...usage, ...more };
}

export function batch(spans, resource = { 'service.name': 'shop' }, scope = 'tests') {
  return {
    resourceSpans: [{ resource: { attributes: pairs(resource) }, scopeSpans: [{ scope: { name: scope }, spans }] }],
  };
}

/** Log records of the span `id`, each an event's name and body. */
export function logBatch(id, ...events) {
  const logRecords = events.map(([eventName, body]) => ({ ...ids(id), eventName, body: anyValue(body) }));
  return { resourceLogs: [{ scopeLogs: [{ logRecords }] }] };
}

/** Oldest first. */
export function storedSessions(home) {
  const store = openStore(home);
  try {
    return store.sessions
      .list()
      .toReversed()
      .map(({ id, title }) => {
        const events = store.log.read(id, 0);
        const index = SessionIndex.of({ events, readBlob: (hash) => store.blobs.get(hash) });
        const calls = index.calls.map((call) => ({
          ...call.response,
          request: index.requestOf(call),
          seen: call.seen,
        }));
        return { id, title, events, calls, isOpen: store.leases.holder(id) !== undefined };
      });
  } finally {
    store.dispose();
  }
}

/** Each session's title, and the input tokens of its calls. */
export function storedInputs(home) {
  return storedSessions(home).map(({ title, calls }) => [title, calls.map(({ usage }) => usage?.input)]);
}
