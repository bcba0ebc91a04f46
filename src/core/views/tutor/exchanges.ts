/** Explains a model call, an image or any other request. */
import { type Charge, chargeOf, isBilled } from '../../accounting/bill/cost.ts';
import { errorOf, marksOf } from '../../accounting/bill/marks.ts';
import { cacheBreakOf } from '../../accounting/cache/cache-break.ts';
import { rowsOf } from '../../accounting/rows/rows.ts';
import { laneLabel } from '../../session/lanes.ts';
import { type CallRecord, type ExchangeRecord, unseenNoteOf } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatBytes, formatCount, formatShare, formatUsd, oneLine, plural } from '../../text/format.ts';
import { describeMarks } from '../../text/marks.ts';
import type { Explanation } from './views.ts';
import { callLink, explanation, listOf, quote, sentences, toolLink } from './wording.ts';

const LINKED_TOOLS = 4;
const ROWS = {
  system: "the system prompt's block",
  tool: 'the schema of',
  message: 'the message marked',
  overhead: 'the row',
  unseen: 'the row',
};

export function explainExchange(index: SessionIndex, exchange: ExchangeRecord): Explanation {
  if (exchange.call) return explainCall(index, exchange.call);
  if (isBilled(exchange)) {
    const charge = chargeOf(index, exchange);
    return explanation('tools', [
      `This asked ${oneLine(charge.model) || 'an image model'} for a picture. It is a request of its own, apart from the conversation, and is billed apart.`,
      sentences(troubleOf(charge), priceOf(charge)),
    ]);
  }
  const { http, url, body, purpose, end } = exchange;
  const status = http?.status;
  const outcome = status ? `The server answered ${status}.` : end ? 'No answer came.' : 'It has no answer yet.';
  return explanation('tools', [
    sentences(
      `This is a ${oneLine(http?.method ?? '')} request to ${quote(url)}, which is not a model call that the X-ray knows.`,
      body && `It sent ${formatBytes(body.sizeBytes)}.`,
      outcome,
    ),
    purpose === 'tool' &&
      'A tool made it. The model never sees this response, only the text that the tool returns from it.',
  ]);
}

function explainCall(index: SessionIndex, call: CallRecord): Explanation {
  const charge = chargeOf(index, call.exchange);
  const request = index.requestOf(call);
  const isSummary = call.exchange.purpose === 'summary';
  const lane = index.lanes.get(call.lane)?.parent && laneLabel(index, call.lane);
  const model = oneLine(charge.model) || 'a model';
  const carried = `${plural(request.messages.length, 'message')} and ${plural(request.tools.length, 'tool schema')}`;
  const cacheBreak = cacheBreakOf(index, call);

  if (call.reader.api === 'embeddings') {
    const what = `Call ${call.number} asked ${model} for embeddings: lists of numbers by which a program finds texts of like meaning.`;
    const bill =
      charge.usage && `The provider counted ${plural(charge.usage.input, 'token')} in. There is no output to pay for.`;
    const paragraphs = [
      sentences(what, 'It is no step of a conversation.'),
      sentences(bill ?? undefined, priceOf(charge)),
      troubleOf(charge),
    ];
    return explanation('harnesses', paragraphs, []);
  }

  const opening = sentences(
    isSummary
      ? `Call ${call.number} asked ${model} to summarize older messages. Middleware made it, to free room in the window.`
      : `Call ${call.number} is one request to ${model}${lane ? ` from the subagent ${oneLine(lane)}` : ''}.`,
    unseenNoteOf(call) ?? `It carried ${carried}.`,
    call.seen === 'wire' &&
      (request.held
        ? 'It also names input that the provider keeps, which is billed though it is not sent.'
        : 'A model remembers nothing between calls, so all that it should know is sent each time.'),
  );
  return explanation(
    isSummary ? 'middleware' : lane ? 'subagents' : 'harnesses',
    [
      opening,
      sentences(...describeMarks(marksOf(call.exchange)).map(({ text }) => text)),
      sentences(usageOf(index, call), priceOf(charge)),
      cacheBreak && `The cache missed here. ${cacheBreak.reason}`,
      !call.exchange.unsent && (troubleOf(charge) ?? (!call.exchange.answerEdit && replyOf(call))),
    ],
    [
      call.previous && callLink(call.previous, 'the one before'),
      ...call.tools.slice(0, LINKED_TOOLS).map((tool) => toolLink(index, tool, `Its ${tool.name} call`)),
    ],
  );
}

function usageOf(index: SessionIndex, call: CallRecord): string | undefined {
  const { usage, cacheUnstated } = call.response;
  if (!usage) return undefined;
  const [largest] = rowsOf(index, call).toSorted((a, b) => b.tokens - a.tokens);
  const cached = usage.cacheRead > 0 ? formatShare(Math.min(1, usage.cacheRead / usage.input)) : 'none';
  return sentences(
    cacheUnstated
      ? `The provider counted ${formatCount(usage.input)} tokens in and ${formatCount(usage.output)} out, and did not say how many came from a cache.`
      : `The provider counted ${formatCount(usage.input)} tokens in, ${cached} of them read from its cache, and ${formatCount(usage.output)} out.`,
    largest &&
      `The largest part of the input is ${ROWS[largest.kind]} ${quote(largest.label)}, at about ${plural(largest.tokens, 'token')}.`,
  );
}

function priceOf({ state, usage, usd, spent, exchange }: Charge): string | undefined {
  if (state === 'running' || state === 'refused' || exchange.unsent) return undefined;
  if (usd === null)
    return `${usage ? 'The model has no known price' : 'No usage was reported'}, so the cost is unknown.`;
  return spent
    ? `The request cost ${formatUsd(usd)}.`
    : `The request is priced at ${formatUsd(usd)}, which was not spent here.`;
}

function troubleOf({ state, exchange }: Charge): string | undefined {
  if (state === 'done') return undefined;
  if (state === 'running') return 'The log has no end for it yet.';
  const cause = errorOf(exchange);
  const status =
    exchange.http?.status === undefined ? 'It got no response' : `The server answered ${exchange.http?.status}`;
  return sentences(
    state === 'refused' ? `${status}, so nothing was billed.` : 'It did not finish, and may still have been billed.',
    cause && `The cause given: ${quote(cause)}.`,
  );
}

function replyOf({ response, exchange, reader }: CallRecord): string {
  if (response.finish === 'length') return 'The reply was cut at the limit on output, so it is incomplete.';
  if (response.finish === 'filtered') return "The provider's filter stopped the reply.";
  if (response.finish === 'pending') return 'The provider works on it in the background, and its answer is not in yet.';
  if (response.toolCalls.length > 0) {
    const names = listOf([...new Set(response.toolCalls.map(({ name }) => name))]);
    return `The model asked for ${plural(response.toolCalls.length, 'tool call')}: ${names}. It runs nothing itself. The harness does, and sends the results back in another call.`;
  }
  if (reader.compacts)
    return 'It asked the provider to compact the conversation. The reply is an encrypted summary, which later calls send in its place.';
  if (exchange.purpose === 'summary') return 'Its reply stands in for those messages from here on.';
  return 'The model asked for no tool, which is how a harness knows that its loop is over.';
}
