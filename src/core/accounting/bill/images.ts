/** Image generation is no model call to our readers, but it is on the bill. */
import type { Usage } from '../../calls/billing.ts';
import { asObject, asText, parseJson } from '../../calls/json.ts';
import { readOpenAiUsage } from '../../calls/openai-usage.ts';
import { requestText, responseText } from '../../session/bodies.ts';
import type { ExchangeRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { priceCall } from '../prices/prices.ts';

export interface Bill {
  model: string;
  usage: Usage | null;
  usd: number | null;
}

const IMAGE_PATH = /^[^?#]*\/images\/(generations|edits)\/?([?#]|$)/;

export function isImageRequest({ http, url }: ExchangeRecord): boolean {
  return http?.method === 'POST' && IMAGE_PATH.test(url);
}

export function imageBill(index: SessionIndex, exchange: ExchangeRecord): Bill {
  const { url } = exchange;
  const sent = requestText(index, exchange);
  // An edit is sent as a multipart form.
  const model = asText(asObject(parseJson(sent)).model) || (/name="model"\r?\n\r?\n(.+)/.exec(sent)?.[1] ?? '');
  const reported = exchange.end && readUsage(responseText(exchange));
  if (!reported) return { model, usage: null, usd: null };

  // Unless the provider splits it, all of the output is the picture.
  const { usage, modalities } = reported;
  const output = { image: modalities?.output?.image ?? usage?.output };
  const call = { ...reported, modalities: { ...modalities, output }, url, model, at: exchange.at };
  return { model, usage, usd: priceCall(call, index.prices)?.usd ?? null };
}

/** A streamed generation reports its usage in the last event. */
function readUsage(body: string) {
  const last = body.slice(body.lastIndexOf('\ndata:') + 1).replace(/^data:/, '');
  return readOpenAiUsage(asObject(parseJson(last)).usage);
}
