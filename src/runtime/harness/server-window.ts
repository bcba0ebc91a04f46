/** Asks a model's server how large its window is. No API has a place for that, so each kind of server has its own. */
import { z } from 'zod';
import type { Connection } from '../../core/log/config.ts';
import type { StatedWindow } from '../../core/log/events.ts';

const TIMEOUT_MS = 3000;
/** Their windows are in the price table. */
const MAKERS = /^https:\/\/api\.(openai|anthropic)\.com(\/|$)/;

/** 0 and null both mean that it is not known. */
const tokens = z.int().positive().optional().catch(undefined);
const llamaProps = z.object({ default_generation_settings: z.object({ n_ctx: tokens }) });
const ollamaRunning = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) });
const listed = z.object({
  id: z.string(),
  loaded_context_length: tokens,
  max_model_len: tokens,
  top_provider: z.object({ context_length: tokens }).optional().catch(undefined),
  context_length: tokens,
});
const models = z.object({ data: z.array(listed) });

interface Answer {
  window?: StatedWindow;
  /** The server may be started again with another window, or may not have loaded the model yet. */
  mayChange: boolean;
}

export type WindowAsker = (
  connection: Connection,
  apiKey: string | undefined,
  signal: AbortSignal,
) => Promise<StatedWindow | undefined>;

/** A hosted service is asked once; one's own server is asked each time. A server that does not say has no window. */
export function windowAsker(network: typeof fetch): WindowAsker {
  const lasting = new Map<string, Answer>();
  return async (connection, apiKey, signal) => {
    if (MAKERS.test(connection.baseUrl)) return undefined;
    const key = `${connection.baseUrl} ${connection.model}`;
    const answer = lasting.get(key) ?? (await ask(connection, apiKey, network, signal));
    if (!answer.mayChange) lasting.set(key, answer);
    return answer.window;
  };
}

async function ask(
  { api, baseUrl, model }: Connection,
  apiKey: string | undefined,
  network: typeof fetch,
  signal: AbortSignal,
): Promise<Answer> {
  const root = baseUrl.replace(/\/v1$/, '');
  const isAnthropic = api === 'anthropic-messages';
  const headers = new Headers(
    apiKey ? [isAnthropic ? ['x-api-key', apiKey] : ['authorization', `Bearer ${apiKey}`]] : [],
  );
  let isUnsure = false;

  async function read(url: string, init?: RequestInit): Promise<unknown> {
    const soon = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
    try {
      const response = await network(url, { headers, redirect: 'manual', signal: soon, ...init });
      // A server that is starting, or has refused the key, may say more next time.
      isUnsure ||= response.status >= 500 || [401, 429].includes(response.status);
      return await response.json().catch(() => undefined);
    } catch {
      isUnsure = true;
      return undefined;
    }
  }
  const own = (source: StatedWindow['source'], stated: number | undefined): Answer => ({
    window: stated === undefined ? undefined : { source, tokens: stated },
    mayChange: true,
  });
  const entryIn = (list: unknown) => models.safeParse(list).data?.data.find(({ id }) => id === model);

  const [list, props, running, studio] = await Promise.all([
    read(`${isAnthropic ? `${baseUrl}/v1` : baseUrl}/models`),
    read(`${root}/props?model=${encodeURIComponent(model)}`),
    read(`${root}/api/ps`),
    read(`${root}/api/v0/models`),
  ]);
  const llama = llamaProps.safeParse(props).data;
  if (llama) return own('llama.cpp', llama.default_generation_settings.n_ctx);
  if (ollamaRunning.safeParse(running).success) {
    // Ollama settles the window as it loads the model. With no prompt it does only that, which may take minutes.
    await read(`${root}/api/generate`, { method: 'POST', body: JSON.stringify({ model }), signal });
    const loaded = ollamaRunning.safeParse(await read(`${root}/api/ps`)).data?.models;
    const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
    return own('Ollama', loaded?.find(({ name }) => names.includes(name.toLowerCase()))?.context_length);
  }
  if (entryIn(studio)) return own('LM Studio', entryIn(studio)?.loaded_context_length);
  const entry = entryIn(list);
  if (entry?.max_model_len) return own('vLLM', entry.max_model_len);
  const stated = entry?.top_provider?.context_length ?? entry?.context_length;
  return { ...own('list', stated), mayChange: isUnsure };
}
