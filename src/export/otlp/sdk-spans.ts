/** Turns our spans into the SDK's. The provider is never registered, so nothing global is touched. */
import { ROOT_CONTEXT, SpanStatusCode, TraceFlags, trace } from '@opentelemetry/api';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { type ReadableSpan, TracerProvider } from '@opentelemetry/sdk-trace';
import manifest from '../../../package.json' with { type: 'json' };
import { hashOf } from '#bytes';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { describeSpan } from './attributes.ts';
import { contentOf } from './content.ts';
import { closedSpans, openSpans, rootOf, type SpanNode } from './span-tree.ts';

export interface SpanSource {
  index: SessionIndex;
  sessionId: string;
  includeContent: boolean;
}

/** One at a time, since with content a long session's spans grow with its square. */
export function* sdkSpans({ index, sessionId, includeContent }: SpanSource, nodes: SpanNode[]): Iterable<ReadableSpan> {
  // Ids come from the log, so that a child can name a parent that another process will send.
  const idOf = (kind: string, { key }: SpanNode, digits: number) =>
    hashOf(`${sessionId} ${kind} ${key}`).slice(0, digits);
  const next = { traceId: '', spanId: '' };
  const ended: ReadableSpan[] = [];
  const tracer = new TracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': manifest.name }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanLimits: { attributeValueLengthLimit: lengthLimit() },
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.spanId },
    spanProcessors: [{ onStart() {}, onEnd: (span) => ended.push(span), async forceFlush() {}, async shutdown() {} }],
  }).getTracer(manifest.name, manifest.version);

  for (const node of nodes) {
    const traceId = idOf('trace', rootOf(node), 32);
    Object.assign(next, { traceId, spanId: idOf('span', node, 16) });
    const parent = node.parent && { traceId, spanId: idOf('span', node.parent, 16), traceFlags: TraceFlags.SAMPLED };
    const context = parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT;
    const { name, kind, failed, attributes } = describeSpan(index, sessionId, node);
    const span = tracer.startSpan(name, { kind, startTime: new Date(node.startAt) }, context);
    for (const [key, value] of Object.entries({ ...attributes, ...(includeContent && contentOf(index, node)) })) {
      if (value !== undefined) span.setAttribute(key, value);
    }
    if (failed) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(node.endAt));
    yield* ended.splice(0);
  }
}

/** The whole session as one OTLP/JSON request. */
export function encodeOtlp(source: SpanSource): Uint8Array {
  const spans = sdkSpans(source, [...closedSpans(source.index), ...openSpans(source.index)]);
  return Buffer.concat([JsonTraceSerializer.serializeRequest([...spans]) ?? Buffer.from('{}'), Buffer.from('\n')]);
}

/** This part of the SDK leaves the variables to its caller. */
function lengthLimit(): number | undefined {
  const { OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT: ofSpans, OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: ofAll } = process.env;
  const limit = Number(ofSpans || ofAll);
  return limit > 0 ? limit : undefined;
}
