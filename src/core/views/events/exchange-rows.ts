/** The row of one exchange: a model call, an image, or any other request. */
import { type Charge, cacheReadOf, chargeOf, isBilled } from '../../accounting/bill/cost.ts';
import { errorOf, marksOf } from '../../accounting/bill/marks.ts';
import { isUnsupported } from '../../accounting/bill/unread.ts';
import { answerText } from '../../accounting/rows/edits.ts';
import { requestText, responseText } from '../../session/bodies.ts';
import { Memo } from '../../session/memo.ts';
import { type CallRecord, durationOf, type ExchangeRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { sideCallOf } from '../../session/side-calls.ts';
import { openingOf } from '../../session/wire-turns.ts';
import { oneLine } from '../../text/format.ts';
import { bodySection, factsOf, jsonSection, textSection } from './sections.ts';
import type { Content, Summary } from './views.ts';

const UNREAD = 'This request looks billed, but its API is not read. The totals leave out its tokens and cost.';

const promptLines = new Memo<CallRecord, string | undefined>();

/** Where no turns were logged, what the user said has no row, so it goes with the call that first carries it. */
function promptOf(index: SessionIndex, call: CallRecord): string | undefined {
  if (call.turn !== undefined || index.lanes.get(call.lane)?.parent || sideCallOf(index, call)) return undefined;
  return promptLines.get(call, () => oneLine(openingOf(index, call)?.text ?? '') || undefined, call.exchange.body);
}

/** What a call answered, on one line. */
export function gistOf({ response, exchange }: CallRecord): string {
  const names = [...Map.groupBy(response.toolCalls, (call) => call.name)];
  const asked = names.map(([name, calls]) => (calls.length > 1 ? `${name} ×${calls.length}` : name)).join(', ');
  const said = response.error || response.text || (asked && `asks for ${asked}`) || response.reasoning;
  return oneLine(said || exchange.end?.error || '').replace(/^#+ |\*\*(\S.*?)\*\*/g, '$1');
}

export function markOf({ http, end, call, unsent }: ExchangeRecord, state?: Charge['state']): Summary['mark'] {
  if (http?.status !== undefined && http.status >= 400) return { text: `HTTP ${http.status}`, tone: 'error' };
  if (call?.response.finish === 'length') return { text: 'cut at limit', tone: 'warning' };
  if (call?.response.finish === 'filtered') return { text: 'filtered', tone: 'warning' };
  if (state === 'done' || unsent) return undefined;
  if (end?.outcome === 'aborted') return { text: 'stopped', tone: 'warning' };
  const isCut = state && end?.outcome === 'complete' && call?.response.endsEarly && !call.response.error;
  if (isCut) return { text: 'ended early', tone: 'error' };
  return end?.outcome === 'failed' || state === 'failed' ? { text: 'failed', tone: 'error' } : undefined;
}

export function summarizeExchange(index: SessionIndex, exchange: ExchangeRecord): Summary {
  const { http, url, call, end } = exchange;
  if (http && !isBilled(exchange)) {
    const text = oneLine(url.replace(/^https?:\/\//, ''));
    return {
      label: oneLine(http.method),
      text,
      mark: markOf(exchange) ?? (isUnsupported(index, exchange) ? { text: 'unread', tone: 'warning' } : undefined),
      running: !end,
      figure: `${http.status ?? ''}`,
    };
  }
  const { usage, state, model } = chargeOf(index, exchange);
  return {
    label: nameOf(exchange),
    text: call ? gistOf(call) : oneLine(model),
    prompt: call && promptOf(index, call),
    icon: call ? undefined : 'file-media',
    figure: usage ? { unit: 'flow', from: usage.input, to: usage.output } : undefined,
    mark: markOf(exchange, state),
    marks: marksOf(exchange),
    running: !end && !exchange.paused,
  };
}

export function nameOf({ call, purpose }: ExchangeRecord): string {
  if (!call) return 'image';
  return `${purpose === 'summary' ? 'summarizer' : 'call'} ${call.number}`;
}

export function exchangeContent(index: SessionIndex, exchange: ExchangeRecord): Content {
  const { http, url, call, end } = exchange;
  const charge = isBilled(exchange) ? chargeOf(index, exchange) : undefined;
  const usage = charge?.usage;
  const facts = factsOf({
    Model: charge?.model,
    In: { unit: 'tokens', amount: usage?.input },
    Cached: { unit: 'tokens', amount: charge && cacheReadOf(charge) },
    Out: { unit: 'tokens', amount: usage?.output },
    Reasoning: { unit: 'tokens', amount: usage?.reasoning || undefined },
    [charge?.spent ? 'Cost' : 'Recorded cost']: end && { unit: 'usd', amount: charge?.usd },
    'First token': { unit: 'ms', amount: call?.firstTokenMs },
    Duration: { unit: 'ms', amount: exchange.unsent ? undefined : durationOf(exchange) },
    'Paused at': exchange.paused?.reason,
    Status: http?.status?.toString(),
    Request: http ? `${http.method} ${url}` : `Not seen: rebuilt from ${call?.reader.keptIn}`,
  });
  const failure = textSection('Error', errorOf(exchange));
  if (!call) {
    const bodies = [
      ...bodySection('Request body', requestText(index, exchange)),
      ...bodySection('Response body', responseText(exchange)),
    ];
    const unread = !charge && isUnsupported(index, exchange) ? textSection('Unread', UNREAD) : [];
    return { facts, sections: [...failure, ...unread, ...bodies] };
  }
  const { reasoning, text, toolCalls, problems } = call.response;
  const own = exchange.answerEdit?.original;
  const sections = [
    ...failure,
    ...textSection('Reasoning', reasoning, 'markdown'),
    ...textSection('Answer', text, 'markdown'),
    ...toolCalls.flatMap((asked) => jsonSection(`Asks for ${asked.name}`, asked.arguments)),
    ...textSection('The model’s own answer', own && !own.error ? answerText(own).trimEnd() : ''),
    ...textSection('Not understood', problems.join('\n')),
  ];
  return { facts, sections };
}
