/** Image generation is no model call to our readers, but it is on the bill. */
import { z } from 'zod';
import type { Usage } from '../../calls/billing.ts';
import { parseJson } from '../../calls/json.ts';
import { requestText, responseText } from '../../session/bodies.ts';
import type { ExchangeRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { findListing, findOverride } from '../prices/price-table.ts';
import { priceCall } from '../prices/prices.ts';

export interface Bill {
  model: string;
  usage: Usage | null;
  usd: number | null;
}

const IMAGE_PATH = /^[^?#]*\/images\/(generations|edits)\/?([?#]|$)/;
const tokens = z.number().nonnegative();
const namesModel = z.object({ model: z.string() });
const details = z.object({ image_tokens: tokens.optional() }).nullish();
const reportsUsage = z.object({
  usage: z.object({
    input_tokens: tokens,
    output_tokens: tokens,
    input_tokens_details: details,
    output_tokens_details: details,
  }),
});

export function isImageRequest({ http, url }: ExchangeRecord): boolean {
  return http?.method === 'POST' && IMAGE_PATH.test(url);
}

export function imageBill(index: SessionIndex, exchange: ExchangeRecord): Bill {
  const { url } = exchange;
  const sent = requestText(index, exchange);
  // An edit is sent as a multipart form.
  const model = namesModel.safeParse(parseJson(sent)).data?.model ?? /name="model"\r?\n\r?\n(.+)/.exec(sent)?.[1] ?? '';
  const reported = exchange.end && readUsage(responseText(exchange));
  if (!reported) return { model, usage: null, usd: null };

  const { input_tokens: input, output_tokens: output } = reported;
  const usage = { input, cacheRead: 0, cacheWrite: 0, output, reasoning: 0 };
  const price = priceCall({ url, model, usage, at: exchange.at }, index.prices);
  if (!price) return { model, usage, usd: null };

  // The table prices image tokens apart from text. A user's own price covers both.
  const listed = findOverride(model, index.prices) ? undefined : findListing(model, url, exchange.at)?.model_price;
  const surcharge = (usdPerMillion: unknown, textRate: number, imageTokens = 0) =>
    typeof usdPerMillion === 'number' ? (usdPerMillion / 1e6 - textRate) * imageTokens : 0;
  const usd =
    price.usd +
    surcharge(listed?.input_image_mtok, price.rates.input, reported.input_tokens_details?.image_tokens) +
    surcharge(listed?.output_image_mtok, price.rates.output, reported.output_tokens_details?.image_tokens ?? output);
  return { model, usage, usd };
}

/** A streamed generation reports its usage in the last event. */
function readUsage(body: string) {
  const last = body.slice(body.lastIndexOf('\ndata:') + 1).replace(/^data:/, '');
  return reportsUsage.safeParse(parseJson(last)).data?.usage;
}
