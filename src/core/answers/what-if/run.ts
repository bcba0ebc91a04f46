/** A session's billed calls as requests to simulate. Each is read once, so that trying another change is quick. */
import { lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { cacheRules } from '../../accounting/cache/cache-rules.ts';
import { modelOf, priceCall, priceOf } from '../../accounting/prices/prices.ts';
import { layoutOf, unseenHeldOf } from '../../accounting/rows/layouts.ts';
import { type Row, rowsOf } from '../../accounting/rows/rows.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { Usage } from '../../calls/billing.ts';
import { Memo } from '../../session/memo.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { sideCallOf } from '../../session/side-calls.ts';
import { seenMarks } from './marks.ts';
import { madeUpPart, PartTable } from './parts.ts';
import type { Item, Request } from './request.ts';

/** Two conversations on one model are taken to have the same unseen head where its sizes are this close. */
const SAME_HEAD_SHARE = 0.03;

const runs = new Memo<SessionIndex, Run>();

export function runOf(index: SessionIndex): Run {
  return runs.get(index, () => new Run(index)).catchUp();
}

class Run {
  private readonly index: SessionIndex;
  private readonly byCall = new Map<CallRecord, Request>();
  /** How many of the session's billed calls have been looked at. */
  private looked = 0;
  private readonly table = new PartTable();
  private readonly headsByModel = new Map<string, Item[]>();
  private readonly headsByLane = new Map<string, Item>();

  constructor(index: SessionIndex) {
    this.index = index;
  }

  get size(): number {
    return this.byCall.size;
  }

  /** In the order in which they were sent. Only a later call may show that one was a summarizer's. */
  get requests(): Request[] {
    const isSummarizer = (call: CallRecord) => call.reader.compacts || sideCallOf(this.index, call) === 'summary';
    return [...this.byCall.values()]
      .map((request): Request => (isSummarizer(request.call) ? { ...request, role: 'summarizer' } : request))
      .sort((a, b) => a.call.number - b.call.number);
  }

  catchUp(): this {
    const { calls } = lifetimesOf(this.index);
    for (const call of calls.slice(this.looked)) {
      const { usage } = call.response;
      if (usage && usage.input > 0 && call.reader.api !== 'embeddings') this.byCall.set(call, this.read(call, usage));
    }
    this.looked = calls.length;
    return this;
  }

  private read(call: CallRecord, usage: Usage): Request {
    const { index } = this;
    const layout = layoutOf(index, call);
    const model = modelOf(index, call);
    let { previous } = call;
    while (previous && !this.byCall.has(previous)) previous = previous.previous;

    const rows = rowsOf(index, call);
    const rules = cacheRules(model, layout);
    const sent = rows.filter(isInPrefix);
    const firstMessage = sent.find(({ kind }) => kind === 'message');
    const unseenHead = sumOf(rows.slice(0, firstMessage ? rows.indexOf(firstMessage) : undefined), (row) =>
      isUnseen(row) ? row.tokens : 0,
    );
    const head = this.headOf(call.lane, model, unseenHead);
    const parts = this.table.partsOf(call, sent);
    const placed = head.tokens + sumOf(sent, ({ tokens }) => tokens);
    const last = sent.at(-1);
    const closing = Math.min(
      usage.input - placed,
      sumOf(rows.slice(last ? rows.indexOf(last) + 1 : 0), ({ tokens }) => tokens),
    );
    return {
      call,
      previous,
      role: 'step',
      model,
      url: call.exchange.url,
      settings: JSON.stringify(rules.settings.map((name) => layout.settings[name] ?? null)),
      rules,
      parts: [head.part, ...parts],
      tokens: Float32Array.from([head.tokens, ...sent.map(({ tokens }) => tokens)]),
      unplaced: usage.input - placed - closing,
      closing,
      output: usage.output,
      priceRatio: statedRatio(index, call, model),
      marks: seenMarks(call, layout, sent, rules),
      billed: isHidden(index, call) ? usage : undefined,
    };
  }

  /** What a conversation's unseen part grows by is most often added to its messages, so the head keeps its least size. */
  private headOf(lane: string, model: string, tokens: number): Item {
    const own = this.headsByLane.get(`${lane}\n${model}`);
    const known = this.headsByModel.get(model) ?? [];
    const same = own ?? known.find((head) => Math.abs(head.tokens - tokens) <= tokens * SAME_HEAD_SHARE);
    const head = {
      part: same?.part ?? madeUpPart('unseen', 'unseen'),
      tokens: Math.min(tokens, own?.tokens ?? tokens),
    };
    if (!same) this.headsByModel.set(model, [...known, head]);
    this.headsByLane.set(`${lane}\n${model}`, head);
    return head;
  }
}

function isUnseen({ kind, label }: Row): boolean {
  return kind === 'unseen' || (kind === 'overhead' && label === 'unexplained');
}

/** Reasoning that the provider has dropped no longer stands in the prompt, and that breaks the prefix. */
function isInPrefix(row: Row): boolean {
  if (isUnseen(row) || row.deferred) return false;
  return row.label === 'reasoning' ? row.tokens > 0 : row.kind !== 'overhead' || row.label !== 'framing';
}

/** Its history is with the provider, or its bill is the sum of several passes. */
function isHidden(index: SessionIndex, call: CallRecord): boolean {
  const { seen, response } = call;
  const isUnreadable = layoutOf(index, call).problems.length > 0;
  if (seen === 'counts' || isUnreadable || response.ranHostedTools || response.lastPassInput) return true;
  const held = unseenHeldOf(index, call);
  return held !== undefined && held.type !== 'unlogged-head';
}

function statedRatio(index: SessionIndex, call: CallRecord, model: string): number {
  const { response, exchange, at } = call;
  if (response.statedUsd === undefined) return 1;
  const listed = priceCall({ ...response, statedUsd: undefined, url: exchange.url, model, at }, index.prices)?.usd;
  return listed ? (priceOf(index, call)?.usd ?? listed) / listed : 1;
}
