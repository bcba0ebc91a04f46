/** Sends spans to a collector. It runs in a worker thread, whose sockets and retries end with the thread. */
import { setTimeout as sleep } from 'node:timers/promises';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import type { ReadableSpan, SpanExporter } from '@opentelemetry/sdk-trace';
import type { JsonObject } from '../../core/log/events.ts';
import type { StrikeOptions } from '../../core/share/options.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { sdkSpans } from '../../export/otlp/sdk-spans.ts';
import { closedSpans, openSpans } from '../../export/otlp/span-tree.ts';
import { UpstreamAgents } from '../../sources/proxy/upstream-agents.ts';
import { addressOf, type Target } from './target.ts';

const BATCH_SPANS = 512;
/** Collectors and the proxies before them commonly refuse a request of more than a few megabytes. */
const BATCH_CHARS = 1_000_000;
const EXIT_WAIT_MS = 2500;

export interface SendRequest {
  sessionId: string;
  prices: JsonObject;
  target: Target;
  /** Sends the spans that were closed by the events in this range; by default, by any. */
  afterSeq?: number;
  throughSeq?: number;
  /** Also sends those that are still open, as they stand. */
  isFinal: boolean;
  /** What to take out of the session first. */
  strike?: StrikeOptions;
}

export interface SendResult {
  spans: number;
  /** Why the rest were not sent. */
  failure?: string;
}

const exiting = Promise.withResolvers<void>();
let current: { key: string; exporter: SpanExporter } | undefined;

/** From now on a request gets only a short time to be answered, because the process wants to end. */
export function hurry(): void {
  exiting.resolve();
}

export async function sendSpans(index: SessionIndex, request: SendRequest): Promise<SendResult> {
  const { sessionId, target, afterSeq, throughSeq, isFinal } = request;
  const exporter = exporterFor(target);
  const nodes = [...closedSpans(index, afterSeq, throughSeq), ...(isFinal ? openSpans(index) : [])];
  let spans = 0;
  for (const batch of inBatches(sdkSpans({ index, sessionId, includeContent: target.includeContent }, nodes))) {
    const cause = await Promise.race([
      post(exporter, batch),
      exiting.promise.then(() => sleep(EXIT_WAIT_MS, 'no answer in time')),
    ]);
    if (cause) return { spans, failure: describeFailure(target, cause) };
    spans += batch.length;
  }
  return { spans };
}

function describeFailure(target: Target, cause: string): string {
  const failure = `The collector at ${addressOf(target)} did not take the spans (${cause}).`;
  if (cause !== 'HTTP 415') return failure;
  // Some read only one form, as Phoenix reads only protobuf.
  const other = target.protocol === 'http/json' ? 'http/protobuf' : 'http/json';
  return `${failure} It may not read ${target.protocol}: try OTEL_EXPORTER_OTLP_PROTOCOL=${other}.`;
}

/** Resolves to the cause, if it failed. The answer's body is left out, as it may repeat a key. */
function post(exporter: SpanExporter, batch: ReadableSpan[]): Promise<string | undefined> {
  return new Promise((resolve) =>
    exporter.export(batch, ({ error }) => {
      const { code } = (error ?? {}) as { code?: string | number };
      resolve(error && (typeof code === 'number' ? `HTTP ${code}` : (code ?? error.message)));
    }),
  );
}

function exporterFor(target: Target): SpanExporter {
  const key = JSON.stringify(target);
  if (current?.key === key) return current.exporter;
  // The SDK reads `process.env`, of which this thread has its own copy.
  for (const name of Object.keys(process.env)) if (name.startsWith('OTEL_')) delete process.env[name];
  Object.assign(process.env, target.variables);
  const Exporter = target.protocol === 'http/json' ? JsonExporter : ProtobufExporter;
  // The SDK's own agent knows no CA variable and takes loopback through a proxy, but only it reads OTLP's certificates.
  const hasOwnTls = Object.entries(target.variables).some(([name, value]) => value && name.endsWith('_CERTIFICATE'));
  const agentFor = () => new UpstreamAgents(target.network).agentFor(new URL(target.url));
  current = { key, exporter: new Exporter({ url: target.url, httpAgentOptions: hasOwnTls ? undefined : agentFor }) };
  return current.exporter;
}

function* inBatches(spans: Iterable<ReadableSpan>): Iterable<ReadableSpan[]> {
  let batch: ReadableSpan[] = [];
  let chars = 0;
  for (const span of spans) {
    batch.push(span);
    for (const value of Object.values(span.attributes)) chars += typeof value === 'string' ? value.length : 0;
    if (batch.length < BATCH_SPANS && chars < BATCH_CHARS) continue;
    yield batch;
    [batch, chars] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
