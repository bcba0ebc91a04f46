/** Image generation is no model call to the dialects, but it is on the bill. */
import { z } from 'zod';
import type { Usage } from '../../dialects/call.ts';
import type { ExchangeRecord } from '../index/records.ts';
import type { SessionIndex } from '../index/session-index.ts';
import { priceCall } from '../prices/prices.ts';
import { parseJson, requestText, responseText } from '../timeline/bodies.ts';

export interface Bill {
  model: string;
  usage: Usage | null;
  usd: number | null;
}

const IMAGE_PATH = /^[^?#]*\/images\/(generations|edits)\/?([?#]|$)/;
const tokens = z.number().nonnegative();
const namesModel = z.object({ model: z.string() });
const reportsUsage = z.object({ usage: z.object({ input_tokens: tokens, output_tokens: tokens }) });

export function isImageRequest({ request }: ExchangeRecord): boolean {
  return request.method === 'POST' && IMAGE_PATH.test(request.url);
}

export function imageBill(index: SessionIndex, exchange: ExchangeRecord): Bill {
  const sent = requestText(index, exchange);
  // An edit is sent as a multipart form.
  const model = namesModel.safeParse(parseJson(sent)).data?.model ?? /name="model"\r?\n\r?\n(.+)/.exec(sent)?.[1] ?? '';
  const usage = exchange.end ? readUsage(responseText(exchange)) : null;
  const price = priceCall({ url: exchange.request.url, model, usage, at: exchange.at }, index.prices);
  return { model, usage, usd: price?.usd ?? null };
}

/** A streamed generation reports its usage in the last event. */
function readUsage(body: string): Usage | null {
  const last = body.slice(body.lastIndexOf('\ndata:') + 1).replace(/^data:/, '');
  const usage = reportsUsage.safeParse(parseJson(last)).data?.usage;
  if (!usage) return null;
  return { input: usage.input_tokens, cacheRead: 0, cacheWrite: 0, output: usage.output_tokens, reasoning: 0 };
}
