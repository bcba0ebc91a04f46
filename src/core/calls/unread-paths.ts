/**
 * The paths of requests that a provider bills and that we have no reader for, and of free ones that look billed.
 */
import type { HeaderList } from '../log/events.ts';
import { headerValue } from '../log/exchange.ts';
import { pathOf } from './define-api.ts';

/** Words such as `videos` and `batches` are common in other sites' paths, so they count only at an API's root. */
const ROOT = String.raw`(^|/v\d\w*|/openai)`;

const BILLED_POSTS = [
  /\/images\/(generations|edits|variations)$/,
  /\/audio\/(transcriptions|translations|speech)$/,
  /\/v1\/(text-to-speech\/.+|speech-to-text|ocr)$/,
  /\/videos\/(generations|edits|extensions|[^/]+\/remix)$|\/video\/generations\/jobs$/,
  /\/rerank(ing)?$/,
  // Cohere, and the completions of before chat.
  /\/v[12]\/(chat|embed)$|\/v1\/(generate|complete)$|\/completions$/,
  new RegExp(`${ROOT}/(videos|(messages/)?batches|batch/jobs|fine_tuning/jobs|threads/(thread_[^/]+/)?runs)$`),
  // Google. A cache is billed for as long as it is stored.
  /(?<!count-tokens):(predict|predictLongRunning|rawPredict|streamRawPredict)$/,
  /:(batchGenerateContent|asyncBatchEmbedContent)$|\/(cachedContents|batchPredictionJobs)$/,
  // Bedrock.
  /\/model\/.+\/invoke(-with-[a-z]+-stream)?$/,
  /\/agents\/.+\/(text|completions)$|^\/agents\/[^/]+$|\/flows\/[^/]+\/aliases\/[^/]+$/,
  /\/(retrieveAndGenerate(Stream)?|async-invoke|model-invocation-job)$/,
  /\/realtime(\/calls)?$/,
  // These may name no model and report no usage.
  /\/submit_tool_outputs$|\/v1\/sessions\/sesn_[^/]+\/events$|\/guardrail\/.+\/apply$/,
  /\/(serving-)?endpoints\/[^/]+\/(async-)?invocations(-response-stream)?$/,
  /\/ai\/(run\/.+|[a-z]+-model)$|\/hf-inference\/models\//,
];

/** They take a prompt without running it, or repeat the usage of an earlier request. */
const FREE_POSTS = [
  /[/:]((count|compute|estimate|input)[-_]?tokens?(-count)?|token[-_]?count(er)?|(de)?tokeniz[a-z]+(-text)?)(:rawPredict)?$/i,
  /\/(moderations|apply-template|api\/(create|show))$/,
  /[/:](cancel|fetchPredictOperation)$|\/chat\/completions\/[^/]+$|\/runs\/run_[^/]+$/,
  /\/realtime\/(client_secrets|(transcription_)?sessions)$/,
];

export function isFreePath(url: string): boolean {
  const path = pathOf(url);
  return FREE_POSTS.some((pattern) => pattern.test(path));
}

const BILLED_SOCKETS = /\/(realtime|responses)$|BidiGenerate\w+$/;

/** For a request that is no model call. */
export function isBilledPath(url: string, http: { method: string; headers: HeaderList; status?: number }): boolean {
  const path = pathOf(url);
  if (http.method.toUpperCase() === 'POST') return BILLED_POSTS.some((pattern) => pattern.test(path));
  const isUpgrade = http.status === 101 || /^wss?:/i.test(url) || headerValue(http.headers, 'upgrade') !== undefined;
  return isUpgrade && BILLED_SOCKETS.test(path);
}
