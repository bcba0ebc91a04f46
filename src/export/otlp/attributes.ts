/**
 * A span's name and attributes, by https://github.com/open-telemetry/semantic-conventions-genai. Only model spans carry
 * usage, so that a sum over a trace counts each token once. Nothing here holds text from a prompt, answer or error.
 */
import { type Attributes, SpanKind } from '@opentelemetry/api';
import { type Charge, chargeOf } from '../../core/accounting/bill/cost.ts';
import { errorOf, marksOf, shownStateOf } from '../../core/accounting/bill/marks.ts';
import { bedrockModel } from '../../core/accounting/prices/price-table.ts';
import { OUTPUT_LIMITS } from '../../core/calls/call.ts';
import { asObject } from '../../core/calls/json.ts';
import type { LogEvent } from '../../core/log/events.ts';
import type { CallRecord, ExchangeRecord } from '../../core/session/records.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import type { SpanNode, Subject } from './span-tree.ts';

const NAME_CHARS = 200;
const FINISH_REASONS = {
  stop: 'stop',
  'tool-calls': 'tool_call',
  length: 'length',
  filtered: 'content_filter',
  error: 'error',
  pending: undefined,
};
/** Providers that speak another's API, and so are known only by their address. */
const PROVIDER_HOSTS: [RegExp, string][] = [
  [/\.openai\.azure\.com$/, 'azure.ai.openai'],
  [/aiplatform\.googleapis\.com$/, 'gcp.vertex_ai'],
  [/^generativelanguage\.googleapis\.com$/, 'gcp.gemini'],
  [/^bedrock[\w.-]*\.(amazonaws\.com|api\.aws)$/, 'aws.bedrock'],
  [/^api\.deepseek\.com$/, 'deepseek'],
  [/^api\.groq\.com$/, 'groq'],
  [/^api\.mistral\.ai$/, 'mistral_ai'],
  [/^api\.perplexity\.ai$/, 'perplexity'],
  [/^api\.x\.ai$/, 'x_ai'],
];

interface Description {
  operation: string;
  /** The model, tool or agent: the second word of the span's name. */
  about: string;
  errorType?: string;
  attributes: Attributes;
}

export function describeSpan(index: SessionIndex, sessionId: string, span: SpanNode) {
  const { operation, about, errorType, attributes } = describeSubject(index, span);
  return {
    name: `${operation} ${about.slice(0, NAME_CHARS)}`.trim().toWellFormed(),
    kind: span.subject.type === 'model' ? SpanKind.CLIENT : SpanKind.INTERNAL,
    failed: errorType !== undefined,
    attributes: {
      'gen_ai.operation.name': operation,
      'gen_ai.conversation.id': sessionId,
      'error.type': errorType,
      ...attributes,
      'agent_xray.source': index.created?.source,
      'agent_xray.scripted': index.created?.scripted || undefined,
      'agent_xray.branch': span.branch,
    } satisfies Attributes,
  };
}

function describeSubject(index: SessionIndex, { subject, closedBy }: SpanNode): Description {
  switch (subject.type) {
    case 'turn': {
      const end = closedBy?.kind === 'turn.ended' ? closedBy : undefined;
      const agent = describeAgent('main', subject.turn.calls[0]);
      const attributes = {
        ...agent.attributes,
        'agent_xray.turn': subject.turn.id,
        'agent_xray.resumed': subject.resumed || undefined,
        'agent_xray.outcome': end?.outcome ?? 'unfinished',
      };
      return { ...agent, attributes, errorType: end?.failure?.code ?? (end?.outcome === 'cut' ? 'cut' : undefined) };
    }
    case 'lane':
      return describeAgent(subject.lane.name, subject.lane.calls[0]);
    case 'model':
      return describeCharge(index, chargeOf(index, subject.exchange));
    case 'tool':
      return describeTool(subject, closedBy);
  }
}

function describeAgent(name: string, firstCall: CallRecord | undefined): Description {
  const attributes = { 'gen_ai.agent.name': name, 'gen_ai.provider.name': firstCall && providerOf(firstCall.exchange) };
  return { operation: 'invoke_agent', about: name, attributes };
}

function describeTool({ tool, inferred }: Extract<Subject, { type: 'tool' }>, closedBy?: LogEvent): Description {
  const carried = tool.carried && (tool.carried.isError ? 'error' : 'ok');
  const outcome = (closedBy?.kind === 'tool.ended' ? closedBy.outcome : carried) ?? 'unfinished';
  return {
    operation: 'execute_tool',
    about: tool.name,
    errorType: outcome === 'error' ? 'tool_error' : undefined,
    attributes: {
      'gen_ai.tool.name': tool.name,
      'gen_ai.tool.type': 'function',
      'gen_ai.tool.call.id': tool.id || undefined,
      'agent_xray.outcome': outcome,
      'agent_xray.decision': tool.gate?.decided?.decision.type,
      'agent_xray.inferred': inferred || undefined,
    },
  };
}

function describeCharge(index: SessionIndex, charge: Charge): Description {
  const { exchange, model, usage, usd, spent } = charge;
  const [state, marks] = [shownStateOf(charge), marksOf(exchange)];
  const cachedUsage = charge.cacheUnstated ? null : usage;
  const { call, http, purpose, untimed, end } = exchange;
  const status = http?.status;
  const asked = (call && index.requestOf(call).model) || model;
  const url = URL.parse(exchange.url);
  const hasFailed = state === 'refused' || state === 'failed';
  const brokenOff = end?.outcome !== 'complete' ? end?.outcome : errorOf(exchange) ? 'provider_error' : 'ended_early';
  return {
    operation: operationOf(call),
    about: asked,
    errorType: hasFailed ? (status && status >= 300 ? String(status) : brokenOff) : undefined,
    attributes: {
      'gen_ai.provider.name': providerOf(exchange),
      'gen_ai.request.model': asked || undefined,
      ...(call ? callAttributes(index, call) : { 'gen_ai.output.type': 'image' }),
      'gen_ai.usage.input_tokens': usage?.input,
      'gen_ai.usage.output_tokens': usage?.output,
      'gen_ai.usage.cache_read.input_tokens': cachedUsage
        ? Math.min(cachedUsage.cacheRead, cachedUsage.input)
        : undefined,
      'gen_ai.usage.cache_write.input_tokens': cachedUsage?.cacheWrite ?? (usage?.cacheWrite || undefined),
      'gen_ai.usage.reasoning.output_tokens': usage?.reasoning,
      'server.address': url?.hostname,
      'server.port': url ? Number(url.port || (url.protocol === 'https:' ? 443 : 80)) : undefined,
      // Not in the conventions, but it is where Langfuse and others look for a cost.
      'gen_ai.usage.cost': usd ?? undefined,
      'agent_xray.cost_usd': usd ?? undefined,
      'agent_xray.spent': spent,
      'agent_xray.request_edit': marks?.request,
      'agent_xray.answer_edit': marks?.answer,
      'agent_xray.replayed': marks?.replayed,
      'agent_xray.purpose': purpose,
      'agent_xray.untimed': untimed,
      'agent_xray.outcome': state === 'running' ? 'unfinished' : state,
    },
  };
}

function operationOf(call: CallRecord | undefined): string {
  if (!call || call.reader.api.startsWith('gemini')) return 'generate_content';
  return call.reader.api === 'embeddings' ? 'embeddings' : 'chat';
}

function callAttributes(index: SessionIndex, call: CallRecord): Attributes {
  const { stream, settings } = index.requestOf(call);
  const { id, model } = call.response;
  const nested =
    settings.generationConfig ?? settings.generation_config ?? settings.inferenceConfig ?? settings.options;
  const fields = { ...settings, ...asObject(nested) };
  const numberIn = (...names: string[]) => names.map((name) => fields[name]).find((value) => typeof value === 'number');
  const finishReason = finishReasonOf(call);
  const firstChunkMs = stream && !call.exchange.untimed ? call.exchange.chunks[0]?.afterMs : undefined;
  return {
    'gen_ai.request.stream': stream,
    'gen_ai.request.temperature': numberIn('temperature'),
    'gen_ai.request.top_p': numberIn('top_p', 'topP'),
    'gen_ai.request.max_tokens': numberIn(...OUTPUT_LIMITS),
    'gen_ai.response.id': id,
    'gen_ai.response.model': model,
    'gen_ai.response.finish_reasons': finishReason && [finishReason],
    'gen_ai.response.time_to_first_chunk': firstChunkMs === undefined ? undefined : firstChunkMs / 1000,
    'agent_xray.call': call.number,
  };
}

function providerOf({ http, url, call }: ExchangeRecord): string {
  if (!http) return 'unknown';
  const host = URL.parse(url)?.hostname ?? '';
  const byHost = PROVIDER_HOSTS.find(([pattern]) => pattern.test(host))?.[1];
  if (byHost) return byHost;
  if (bedrockModel(url) !== undefined) return 'aws.bedrock';
  if (call?.reader.api === 'ollama-chat' || url.includes('/api/embed')) return 'ollama';
  if (url.includes('/publishers/')) return 'gcp.vertex_ai';
  if (call?.reader.api.startsWith('gemini') || /:(batchE|e)mbedContent/.test(url)) return 'gcp.gemini';
  return call?.reader.api === 'anthropic-messages' ? 'anthropic' : 'openai';
}

export function finishReasonOf({ response }: CallRecord): string | undefined {
  return response.finish && FINISH_REASONS[response.finish];
}
