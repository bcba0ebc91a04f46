/** What a trial will send to a connection, and what that is likely to cost. */
import { toBytes } from '#bytes';
import { priceCall } from '../../accounting/prices/prices.ts';
import { layOut } from '../../accounting/rows/layout.ts';
import { PieceTable } from '../../accounting/rows/pieces.ts';
import { chooseFraming } from '../../accounting/tokens/choose-framing.ts';
import { findApi } from '../../calls/apis.ts';
import type { CallRequest } from '../../calls/call.ts';
import { asList, asObject, asText } from '../../calls/json.ts';
import { omitsUsage } from '../../calls/openai-chat.ts';
import { readBody } from '../../debug/request-body.ts';
import type { HeaderList, JsonObject } from '../../log/events.ts';
import { UserError } from '../../log/user-error.ts';
import { Memo } from '../../session/memo.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { clip } from '../../text/format.ts';
import { apiName, endpointOf, isSameServer } from '../../text/trials.ts';
import { checkedEdit, recordedOf, versionOf } from './draft.ts';
import type { TrialEdit } from './shapes.ts';
import { type Splice, spliceJson } from './splice.ts';
import { outputLimitOf, translate } from './translate.ts';
import type { Target, TrialEstimate, TrialRequest } from './views.ts';

interface Order {
  edit: TrialEdit;
  to: Target;
  model?: string;
  times: number;
}

const MEANINGFUL_HEADERS = ['anthropic-version', 'anthropic-beta', 'openai-beta'];
const FLAG = /^[\w.=-]{1,100}$/;
/** `oauth-…` describes the recorded credential, and the other is what recorders write over a value. */
const NO_FLAG = /^(oauth-|redacted$)/i;

const plans = new Memo<SessionIndex, TrialRequest>();
/** Each edit repeats nearly all of the last, and the table counts a text once. */
const tables = new Memo<SessionIndex, PieceTable>();

/** Throws a `UserError` that says why nothing can be sent. */
export function planOf(index: SessionIndex, call: CallRecord, order: Order): TrialRequest {
  const version = JSON.stringify([versionOf(call), call.response.usage, order]);
  return plans.get(index, () => makePlan(index, call, order), version);
}

function makePlan(index: SessionIndex, call: CallRecord, order: Order): TrialRequest {
  const { edit, to } = order;
  const recorded = recordedOf(index, call);
  const edited = checkedEdit(index, call, edit);
  const [was, request] = [readBody(call, recorded.body), readBody(call, edited.body)];
  const isOwnApi = call.reader.api === to.api;
  const keepsModel = request.model !== was.model || (isSameServer(call.exchange.url, to) && was.model !== '');
  const model = order.model ?? (keepsModel ? request.model : to.model);

  const notes = recorded.isWrittenOut
    ? ['The provider held earlier parts of this conversation. They are written out here, less their reasoning.']
    : [];
  const asksForUsage = to.api === 'openai-chat' && edit.askForUsage === true;
  let body: string;
  if (isOwnApi) body = spliceJson(edited.text, adapt(edited.body, model, asksForUsage, notes));
  else {
    const { text, leftOut } = translate(request, to.api, model);
    body = text;
    const rest = leftOut.length > 0 ? ` Left out: ${clip(leftOut.join(', '), 300)}.` : '';
    notes.push(`It is translated from ${apiName(call.reader.api)} to ${apiName(to.api)}.${rest}`);
  }

  const url = endpointOf(to);
  const sent = findApi('POST', url)?.readRequest(url, toBytes(body));
  if (!sent) throw new UserError('invalid', 'The base URL must have no query or fragment.');
  const hosted = sent.tools.filter((tool) => tool.hosted).map(({ name }) => name);
  if (hosted.length > 0 || asList(sent.settings.mcp_servers).length > 0) {
    const names = clip(hosted.join(', ') || 'its MCP servers', 200);
    notes.push(`The provider may run ${names} itself, for real, and what that costs is not in the estimate.`);
  }
  return {
    seq: call.seq,
    number: call.number,
    model,
    translatedFrom: isOwnApi ? undefined : call.reader.api,
    changes: edited.changes,
    notes,
    omitsUsage: to.api === 'openai-chat' && omitsUsage(sent),
    estimate: estimateOf(index, call, { was, sent, url, times: order.times }),
    body,
    headers: isOwnApi ? headersOf(call, edited.body) : [],
  };
}

/** The least that the connection's server needs changed. */
function adapt(body: JsonObject, model: string, asksForUsage: boolean, notes: string[]): Splice[] {
  const splices: Splice[] = body.model === model ? [] : [[['model'], model]];
  if (asksForUsage && body.stream === true) {
    splices.push([['stream_options'], { ...asObject(body.stream_options), include_usage: true }]);
  }
  if (body.background === true) {
    splices.push([['background'], undefined]);
    notes.push('It is sent without "background", so that its answer comes back at once.');
  }
  if ('anthropic_version' in body) {
    splices.push([['anthropic_version'], undefined], [['anthropic_beta'], undefined]);
    notes.push('It was sent to Bedrock or Vertex. Its model and versions are moved to where Anthropic takes them.');
  }
  return splices;
}

/** A recording is anyone's, so only plain flags under these few names are believed. */
function headersOf({ exchange }: CallRecord, body: JsonObject): HeaderList {
  const inBody = asList(body.anthropic_beta).map((flag) => ['anthropic-beta', asText(flag)] as const);
  const recorded = [...(exchange.http?.headers ?? []), ...inBody];
  return MEANINGFUL_HEADERS.flatMap((wanted): HeaderList => {
    const flags = recorded
      .flatMap(([name, value]) => (name.toLowerCase() === wanted ? value.split(',') : []))
      .map((flag) => flag.trim())
      .filter((flag) => FLAG.test(flag) && !NO_FLAG.test(flag));
    return flags.length > 0 ? [[wanted, [...new Set(flags)].join(',')]] : [];
  });
}

function estimateOf(
  index: SessionIndex,
  call: CallRecord,
  { was, sent, url, times }: { was: CallRequest; sent: CallRequest; url: string; times: number },
): TrialEstimate {
  const table = tables.get(index, () => new PieceTable(), call);
  const lay = (request: CallRequest, at: string) => layOut({ request, framing: chooseFraming(request, at), table });
  const { usage, ranHostedTools } = call.response;
  const { estimate, slots } = lay(sent, url);
  // The same model has billed nearly the same request, which says how far our count is off.
  const isAlike = usage && !ranHostedTools && sent.model === was.model && sent.api === was.api;
  const scale = (isAlike && usage.input / Math.max(1, lay(was, call.exchange.url).estimate)) || 1;
  const input = Math.round(estimate * scale);
  const limit = outputLimitOf(sent);
  const outputTokens = usage ? Math.min(usage.output, limit ?? Infinity) : null;

  const isMarked = slots.some(({ cacheMark }) => cacheMark) || 'cache_control' in sent.settings;
  const serviceTier = asText(sent.settings.service_tier).replace(/^(auto|standard_only)$/, '') || undefined;
  const price = (output: number, cacheWrite: number) => {
    const counts = { input, cacheRead: 0, cacheWrite, output, reasoning: 0 };
    return priceCall({ url, model: sent.model, at: Date.now(), serviceTier, usage: counts }, index.prices)?.usd;
  };
  const priceAll = (output: number) => {
    const [first, later] = [price(output, isMarked ? input : 0), price(output, 0)];
    return first === undefined || later === undefined ? undefined : first + later * (times - 1);
  };
  return {
    inputTokens: input,
    outputTokens,
    usd: priceAll(outputTokens ?? 0) ?? null,
    usdAtLimit: limit === undefined ? undefined : priceAll(limit),
  };
}
