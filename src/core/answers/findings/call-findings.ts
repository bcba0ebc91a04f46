/** Findings about whole calls. */
import { chargeOf } from '../../accounting/bill/cost.ts';
import { lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { isEdited } from '../../accounting/bill/marks.ts';
import { asksForLongWindow, windowOf } from '../../accounting/window.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { clipAtWord, toolCallInWords, withoutEscapes } from '../../text/excerpts.ts';
import { formatCount, formatShare, formatTokens, plural } from '../../text/format.ts';
import { conclude, evidenceAt, type Finding, isAgentLog, sumWaste, type Waste } from './finding.ts';
import { loopsOf } from './loops.ts';

/** A limit this low is meant to be reached: it is a probe, or a one-word classification. */
const PROBE_TOKENS = 16;
const NEARLY_FULL = 0.8;
const RESULT_CHARS = 48;
/** A cassette keeps every run that was recorded into it. A loop or a retry would not wait this long. */
const ANOTHER_RUN_MS = 60_000;

function billOf(index: SessionIndex, call: CallRecord, share = 1): Waste {
  const { usage, usd } = chargeOf(index, call.exchange);
  const tokens = usage ? Math.round((usage.input + usage.output) * share) : 0;
  return { tokens, usd: usd === null ? null : usd * share, partial: usd === null };
}

/** A retry after a refusal or a failure is no repeat, and neither is what a rewind or an edit brought about. */
export function repeatedRequestsOf(index: SessionIndex): { call: CallRecord; first: CallRecord }[] {
  const answered = index.calls.filter(
    ({ exchange, seen, reader }) =>
      seen !== 'counts' && reader.api !== 'embeddings' && exchange.body && chargeOf(index, exchange).state === 'done',
  );
  const own = answered.filter(({ exchange }) => !isEdited(exchange));
  const groups = Map.groupBy(own, ({ branch, exchange }) => `${branch} ${exchange.url} ${exchange.body?.hash}`);
  return [...groups.values()].flatMap((calls) => {
    let [first] = calls;
    return calls.slice(1).flatMap((call, position) => {
      if (call.exchange.untimed && call.at - (calls[position]?.at ?? 0) > ANOTHER_RUN_MS) first = call;
      // Requests that are sent side by side are samples.
      const wasAnswered = (first?.exchange.end?.seq ?? Infinity) < call.seq;
      // The same words mean something new each time that the provider holds the conversation.
      return first && wasAnswered && call.response.usage?.input === first.response.usage?.input ? { call, first } : [];
    });
  });
}

export function findRepeatedRequests(index: SessionIndex): Finding[] {
  const evidence = repeatedRequestsOf(index).map(({ call, first }) =>
    evidenceAt(call, `the same request as call ${first.number}`, billOf(index, call)),
  );
  return conclude(evidence, {
    kind: 'repeated-requests',
    title: `${plural(evidence.length, 'call repeats', 'calls repeat')} a request that was already answered`,
    detail: 'The request is the same byte for byte, and the first attempt had succeeded.',
    advice: 'Unless you want several samples, keep the first answer. Look for a loop or a retry that ignores success.',
  });
}

export function findRepeatedToolCalls(index: SessionIndex): Finding[] {
  const evidence = loopsOf(index).flatMap((tools) => {
    const [first, last] = [tools[0], tools.at(-1)];
    if (!first || !last) return [];
    const bills = tools.slice(1).map(({ call }) => billOf(index, call, 1 / call.tools.length));
    const asked = `asked ${tools.length}× in calls ${first.call.number} to ${last.call.number}`;
    const result = clipAtWord(withoutEscapes((index.resultOf(last) ?? '').slice(0, 8 * RESULT_CHARS)), RESULT_CHARS);
    const label = `${toolCallInWords(last.name, last.args)}, ${asked}, gave ${result ? `“${result}”` : 'no text'} each time`;
    return evidenceAt(last.call, label, sumWaste(bills));
  });
  return conclude(evidence, {
    kind: 'repeated-tool-calls',
    title: `${plural(evidence.length, 'tool call was', 'tool calls were')} repeated to no effect`,
    detail:
      'Within one turn, the arguments and the result were the same each time, and nothing was changed in between. The model calls that asked again are counted here.',
    advice: isAgentLog(index)
      ? 'Interrupt the agent when it repeats itself, and tell it what the result means or what to try instead.'
      : 'Have the result say what to do next, or stop the loop in the harness after the second identical call.',
  });
}

export function findCutOutput(index: SessionIndex): Finding[] {
  const evidence = lifetimesOf(index).calls.flatMap((call) => {
    const { finish, usage } = call.response;
    if (finish !== 'length' || (usage && usage.output <= PROBE_TOKENS)) return [];
    const reasoning = usage?.reasoning ? `, ${formatCount(usage.reasoning)} of them reasoning` : '';
    const label = usage ? `stopped after ${formatCount(usage.output)} tokens${reasoning}` : 'stopped at the limit';
    return evidenceAt(call, label, billOf(index, call));
  });
  return conclude(evidence, {
    kind: 'cut-output',
    title: `${plural(evidence.length, 'answer was', 'answers were')} cut off at the output limit`,
    detail: 'The model had not finished, and the whole call was billed.',
    advice: isAgentLog(index)
      ? 'Ask for less at a time, such as a long file in parts, or raise the limit on output in the agent’s settings.'
      : 'Raise the limit on output tokens, which reasoning also counts against, or ask for less at a time.',
  });
}

/** It is a risk and not a cost, so it wastes nothing. */
export function findFullWindows(index: SessionIndex): Finding[] {
  const windows = new Map<string, number | null>();
  const full = lifetimesOf(index).calls.flatMap((call) => {
    // A batch of embeddings is billed as one, but each text has the window to itself.
    if (call.reader.api === 'embeddings') return [];
    const model = `${chargeOf(index, call.exchange).model} ${asksForLongWindow(call)}`;
    if (!windows.has(model)) windows.set(model, windowOf(index, call));
    const window = windows.get(model);
    const { usage, lastPassInput, ranHostedTools } = call.response;
    // Hosted tools bill the sum of several passes, which no one window held.
    const tokens = lastPassInput ?? (ranHostedTools ? 0 : (usage?.input ?? 0));
    return window && tokens >= window * NEARLY_FULL ? { call, model, tokens, window, share: tokens / window } : [];
  });
  // A request that outgrew the window and was answered shows that the model had a larger one.
  const outgrown = new Set(full.flatMap(({ model, share }) => (share > 1 ? model : [])));
  const fullest = full.filter(({ model }) => !outgrown.has(model)).sort((a, b) => b.share - a.share);
  const peaks = [...Map.groupBy(fullest, ({ call }) => call.lane).values()].flatMap((calls) => calls.slice(0, 1));
  const evidence = peaks.map(({ call, tokens, window }) => {
    const label = `${index.lanes.get(call.lane)?.name}: ${formatTokens(tokens)} of ${formatTokens(window)} tokens`;
    return evidenceAt(call, label, { tokens: 0, usd: 0, partial: false });
  });
  return conclude(evidence, {
    kind: 'full-window',
    title: `The context window was ${formatShare(peaks[0]?.share)} full`,
    detail: 'A request that outgrows the window is refused, or loses its oldest messages.',
    advice: isAgentLog(index)
      ? 'Compact the conversation at a natural break, or start a new one for the next task.'
      : 'Summarize sooner, clear old tool results, or hand long reading to a subagent.',
  });
}
