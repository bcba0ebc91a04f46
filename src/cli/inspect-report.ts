/** What `inspect --json` prints. Programs read it, so fields are added and never changed. */
import type { MemoryLog } from '../log/memory-log.ts';
import { cacheBreakOf } from '../xray/cache/cache-break.ts';
import { layoutOf } from '../xray/context/layouts.ts';
import { rowsOf } from '../xray/context/rows.ts';
import type { CallRecord } from '../xray/index/records.ts';
import { SessionIndex } from '../xray/index/session-index.ts';
import { modelOf, priceOf } from '../xray/prices/call-price.ts';

/** JSON leaves these as they are, and a terminal would obey them. */
const UNESCAPED_CONTROLS = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Lays each request out while the index still holds it parsed, so that no body is parsed twice. */
export function indexForInspection(log: MemoryLog): SessionIndex {
  const index = new SessionIndex(log.readBlob);
  for (const event of log.events) {
    index.apply(event);
    const call = index.calls.at(-1);
    if (call?.seq === event.seq) layoutOf(index, call);
  }
  return index;
}

export function reportCall(index: SessionIndex, call: CallRecord) {
  const { response, exchange } = call;
  const layout = layoutOf(index, call);
  return {
    api: call.dialect.api,
    model: modelOf(index, call),
    status: exchange.status ?? null,
    lane: call.lane,
    usage: response.usage,
    estimate: layout.estimate,
    cost: priceOf(index, call)?.usd ?? null,
    text: response.text,
    toolCalls: response.toolCalls.map((tool) => ({ name: tool.name, arguments: tool.arguments })),
    finish: response.finish ?? null,
    error: response.error ?? exchange.end?.error ?? null,
    problems: [...layout.problems, ...response.problems],
    rows: rowsOf(index, call).map(({ kind, label, tokens, cached }) => ({ kind, label, tokens, cached })),
    cacheBreak: cacheBreakOf(index, call),
  };
}

/** One call to a line, made as it is printed: the rows of a long conversation grow with its square. */
export function* inspectionJson(index: SessionIndex): Generator<string> {
  yield index.created?.scripted ? '{"scripted":true,"calls":[' : '{"calls":[';
  for (const call of index.calls) yield `${call.number > 1 ? ',' : ''}\n${terminalJson(reportCall(index, call))}`;
  yield '\n]}\n';
}

function terminalJson(value: unknown): string {
  const escaped = (control: string) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(UNESCAPED_CONTROLS, escaped);
}
