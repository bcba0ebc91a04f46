/** One sidecar call. Its words and its bill are read from the wire, as the agent's are, but reach no log. */
import { createModel } from '../../agent/model.ts';
import { untraced } from '../../agent/untraced.ts';
import { findApi } from '../../core/calls/apis.ts';
import type { ResponseReader } from '../../core/calls/call.ts';
import type { Connection } from '../../core/log/config.ts';
import { explainFailure } from '../harness/failure.ts';
import { wholeRepliesOnly } from '../harness/model-fetch.ts';
import type { Prompt } from './prompts.ts';
import type { SidecarRecord } from './records.ts';

export interface CompletionOptions {
  connection: Connection;
  apiKey: string | undefined;
  prompt: Prompt;
  fetch: typeof fetch;
  signal: AbortSignal;
}

export interface Completion {
  /** What has arrived so far. */
  read(): Pick<SidecarRecord, 'text' | 'bill'>;
  /** Resolves with the cause if the call failed. */
  ended: Promise<string | undefined>;
}

export function complete({ connection, apiKey, prompt, fetch, signal }: CompletionOptions): Completion {
  const { api, baseUrl, model } = connection;
  const redact = (text: string) => (apiKey ? text.replaceAll(apiKey, '[key]') : text);
  const at = Date.now();
  let accepted: { url: string; reader: ResponseReader } | undefined;

  const tapped: typeof fetch = async (input, init) => {
    const response = await fetch(input, init);
    const url = input instanceof Request ? input.url : String(input);
    // `fetch` has decoded the body, so the reader must not be told of its encoding.
    const type = response.headers.get('content-type') ?? '';
    const reader = findApi('POST', url)?.readResponse(response.status, [['content-type', type]]);
    if (!response.ok || !response.body || !reader) return response;
    accepted = { url, reader };
    const tap = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, stream) {
        reader.push(bytes);
        stream.enqueue(bytes);
      },
      flush: () => reader.end(),
    });
    return new Response(response.body.pipeThrough(tap), response);
  };

  const client = createModel({ api, baseUrl, model, apiKey, fetch: wholeRepliesOnly(tapped), maxRetries: 0 });
  const messages = [{ role: 'system', content: prompt.system }, ...prompt.messages];
  return {
    read() {
      if (!accepted) return { text: '', bill: undefined };
      const { text, usage, cacheWriteLongTokens, serviceTier, model: named = model } = accepted.reader.read();
      const bill = { url: accepted.url, model: named, at, usage, cacheWriteLongTokens, serviceTier };
      return { text: redact(text), bill };
    },
    ended: client.invoke(messages, untraced({ signal })).then(
      () => accepted?.reader.read().error && `${connection.name} reported an error in its reply. Retry it.`,
      (error: unknown) => explainFailure(error, connection, redact).message,
    ),
  };
}
