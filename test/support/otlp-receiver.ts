/** A stand-in for a collector, on loopback. It reads OTLP/JSON, and keeps other bodies as bytes. */
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { sendJson, serveOnLoopback } from '../../fixtures/loopback.ts';

function plain(value) {
  if (value.arrayValue) return value.arrayValue.values.map(plain);
  return 'intValue' in value ? Number(value.intValue) : Object.values(value)[0];
}

const byKey = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));

export function readSpans(json: string | Uint8Array) {
  return JSON.parse(Buffer.from(json).toString()).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => ({ ...span, attributes: byKey(span.attributes), resource: byKey(resource.attributes) })),
  );
}

/** Each span's name under its parent's, in order of start. An orphan is left out, so that it fails a comparison. */
export function treeOf(spans, parent?): string[] {
  return spans
    .filter((span) => span.parentSpanId === parent?.spanId && (!parent || span.traceId === parent.traceId))
    .toSorted((a, b) => Number(BigInt(a.startTimeUnixNano) - BigInt(b.startTimeUnixNano)))
    .flatMap((span) => [span.name, ...treeOf(spans, span).map((line) => `  ${line}`)]);
}

export function usageOf(spans) {
  const sum = (name) => spans.reduce((total, { attributes }) => total + (attributes[`gen_ai.usage.${name}`] ?? 0), 0);
  return {
    input: sum('input_tokens'),
    cacheRead: sum('cache_read.input_tokens'),
    cacheWrite: sum('cache_write.input_tokens'),
    output: sum('output_tokens'),
    reasoning: sum('reasoning.output_tokens'),
  };
}

export function ledgerUsage({ input, cacheRead, cacheWrite, output, reasoning }) {
  return { input, cacheRead, cacheWrite, output, reasoning };
}

/** With `status: null` it takes each request and never answers. */
export async function startReceiver({ status = 200 }: { status?: number | null } = {}) {
  const requests = [];
  const server = await serveOnLoopback(async (request, response) => {
    const { url, headers } = request;
    const bytes = await buffer(request);
    requests.push({ url, headers, body: headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes });
    if (status !== null) sendJson(response, status, {});
  });
  return {
    ...server,
    requests,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: server.origin, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' },
    spans: () => requests.flatMap(({ body }) => readSpans(body)),
  };
}
