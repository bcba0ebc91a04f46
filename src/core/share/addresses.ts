/** Rewrites an exchange's address and headers. Of the address, only what decides its reader and its price has to stay. */
import { findProvider } from '@pydantic/genai-prices';
import { toBytes } from '#bytes';
import { isImageRequest } from '../accounting/bill/images.ts';
import { bedrockModel, findListing } from '../accounting/prices/price-table.ts';
import { chooseFraming } from '../accounting/tokens/choose-framing.ts';
import { findApi, findPoll } from '../calls/apis.ts';
import { modelInPath, pathOf } from '../calls/define-api.ts';
import { isBilledPath, isFreePath } from '../calls/unread-paths.ts';
import type { HeaderList, Json } from '../log/events.ts';
import type { ExchangeRecord } from '../session/records.ts';
import { DEPLOYMENT, withoutAccount } from './model-names.ts';
import type { Rewriter } from './rewriter.ts';
import { WORD } from './wire-words.ts';

const ORIGIN = /^(?:[a-z]+:\/\/(?:(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?(?![^/?#]))?)?/i;
/** A query is one part. */
const PART = /(?<=[?#]).+|[^/.:?#]+/gs;
const VERSION = /^(?:v\d\w{0,8}|api)$/;

/** They describe bytes that have changed, or are hashes from which a short text could be guessed. */
const STALE_HEADER = /^(?:content-(?:encoding|length|md5)|etag|if-(?:none-)?match)$|digest|sha256|checksum|crc32/i;
const API_HEADER = /^(?:content-type|anthropic-beta|upgrade|retry-after)$/;
const SENDER_HEADER = /^(?:x-claude-code-(?:session|agent|parent-agent)-id|x-openai-subagent)$/;

export function rewriteHeaders(headers: HeaderList, rewriter: Rewriter): HeaderList {
  return headers.flatMap(([name, value]): HeaderList => {
    if (STALE_HEADER.test(name)) return [];
    if (SENDER_HEADER.test(name)) return [[rewriter.keep(name), rewriter.id(value)]];
    if (API_HEADER.test(name)) {
      const [words = '', ...rest] = value.split(';');
      const details = rewriter.pen.blanks ? [] : rest.map((detail) => rewriter.label(detail));
      const isWords = words.split(/, ?/).every((word) => WORD.test(word));
      if (isWords) return [[rewriter.keep(name), [rewriter.keep(words), ...details].join(';')]];
    }
    return rewriter.pen.blanks ? [] : [[rewriter.label(name).replace(/[[\]]/g, ''), rewriter.text(value)]];
  });
}

export interface Addressed {
  exchange: ExchangeRecord;
  /** Absent for what is no provider's traffic. */
  model?: string;
  parseBody: () => Json | undefined;
}

function meaningOf(url: string, { exchange, model, parseBody }: Addressed): string {
  const { call, at, http = { method: '', headers: [] } } = exchange;
  const reader = findApi(http.method, url, parseBody);
  const asked = call?.reader.readRequest(url, toBytes('{}'));
  const listing = model === undefined ? undefined : findListing(model, url, at);
  return JSON.stringify([
    [reader?.api, reader?.compacts, findPoll(http.method, url)?.reader.api, asked?.model, asked?.stream],
    [isBilledPath(url, http), isFreePath(url), isImageRequest({ ...exchange, url })],
    model !== undefined && [listing?.provider.id, listing?.model.id, findProvider({ providerApiUrl: url })?.id],
    call && [bedrockModel(url), chooseFraming({ api: call.reader.api, model: model ?? '' }, url).id],
  ]);
}

export function rewriteUrl(addressed: Addressed, rewriter: Rewriter): string {
  if (!rewriter.pen.blanks) return replaceParts(addressed, rewriter);
  const { exchange, model } = addressed;
  const url = withoutAccount(exchange.url).replace(DEPLOYMENT, rewriter.modelName);
  const renamed = { ...addressed, exchange: { ...exchange, url }, model: model && rewriter.modelName(model) };
  const result = replaceParts(renamed, rewriter);
  if (model !== undefined) rewriter.tally.names.models.add(modelInPath(pathOf(result)));
  if (rewriter.striker.spans(result).length > 0) rewriter.tally.addKept('address', result);
  return result;
}

/** Each part with a match in it is replaced, unless the address would then mean something else. */
function replaceParts(addressed: Addressed, rewriter: Rewriter): string {
  const { url } = addressed.exchange;
  const { pen, tally } = rewriter;
  const spans = pen.spans(url);
  if (spans.length === 0) return url;
  const meaning = meaningOf(url, addressed);
  const origin = ORIGIN.exec(url)?.[0] ?? '';
  const hostEnd = origin.length + url.slice(origin.length).search(/[/?#]|$/);
  const struck = new Set<(typeof spans)[number]>();
  let [result, from] = [origin, origin.length];
  let isKept = (spans[0]?.start ?? 0) < origin.length;

  for (const { 0: part, index } of url.slice(origin.length).matchAll(PART)) {
    const [start, end] = [origin.length + index, origin.length + index + part.length];
    const inside = spans.filter((span) => span.start < end && span.end > start);
    const clipped = inside.map((span) => ({ start: Math.max(0, span.start - start), end: span.end - start }));
    const named = rewriter.replace(part, clipped, (text) => pen.name(text));
    const isPort = start < hostEnd && url[start - 1] === ':' && inside.length > 0;
    const other = isPort ? '1' : start < hostEnd ? named.replace(/[[\]]/g, '-').replace(/^-|-$/g, '') : named;
    const before = result + url.slice(from, start);
    const isNeeded =
      inside.length > 0 &&
      ((pen.blanks && VERSION.test(part)) || meaningOf(before + other + url.slice(end), addressed) !== meaning);
    if (!isNeeded) for (const span of inside) struck.add(span);
    isKept ||= isNeeded;
    [result, from] = [before + (isNeeded || inside.length === 0 ? part : other), end];
  }
  tally.addSpans(url, [...struck]);
  if (isKept && !pen.blanks) tally.addKept('address', url);
  return result + url.slice(from);
}
