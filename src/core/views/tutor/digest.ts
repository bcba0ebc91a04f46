/**
 * What a model is told of a session: one JSON object to a line, so that no text from the log can begin a line or pass
 * for an instruction of ours. Sections are filled in order of importance, each up to its share of the budget, and the
 * events get whatever is left.
 */
import { chargesOf, sumCharges } from '../../accounting/bill/cost.ts';
import { rowsOf } from '../../accounting/rows/rows.ts';
import { countTokens } from '../../accounting/tokens/count.ts';
import { findingsOf } from '../../answers/findings/findings.ts';
import { laneLabel } from '../../session/lanes.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { type Entry, entriesOf } from '../events/entries.ts';
import { contentOf, kindOf, summaryOf } from '../events/rows.ts';
import { explainEntry } from './entries.ts';
import { pickEntries } from './pick-entries.ts';
import { hookRuns } from './topics.ts';
import type { Digest } from './views.ts';

/** In o200k tokens. */
export const DIGEST_TOKENS = 6000;
const SHARES = { session: 400, subject: 1600, finding: 800, tool: 300, middleware: 200, context: 400 };
const CLOSING_TOKENS = 40;
const TEXT_CHARS = 160;
const LONG_TEXT_CHARS = 700;
/** Lines that do not fit are skipped, since a shorter one may, but only this many in a section. */
const MAX_MISSES = 3;

type Fact = { about?: Entry; longText?: boolean } & Record<string, unknown>;

class Lines {
  readonly kept: { text: string; order: number }[] = [];
  readonly links: Digest['links'] = {};
  private readonly index: SessionIndex;
  private leftTokens = DIGEST_TOKENS - CLOSING_TOKENS;

  constructor(index: SessionIndex) {
    this.index = index;
  }

  /** Returns how many of the facts it kept. */
  fill(type: string, facts: Iterable<Fact>, shareTokens = this.leftTokens): number {
    const floor = Math.max(0, this.leftTokens - shareTokens);
    const before = this.kept.length;
    let misses = 0;
    for (const { about, longText, ...fields } of facts) {
      const selection = about && entriesOf(this.index).selectionOf(about);
      // One event can make several rows, which their positions tell apart.
      const address = selection && `event:${selection.seq}${selection.row ? `.${about.position}` : ''}`;
      const text = lineOf({ type, link: address, ...fields }, longText ? LONG_TEXT_CHARS : TEXT_CHARS);
      const tokens = countTokens(`${text}\n`);
      if (this.leftTokens - tokens < floor) {
        if (++misses === MAX_MISSES) break;
        continue;
      }
      this.leftTokens -= tokens;
      this.kept.push({ text, order: type === 'event' && about ? about.position : -1 });
      if (address) this.links[address] = selection;
    }
    return this.kept.length - before;
  }
}

function lineOf(fields: object, maxChars: number): string {
  return JSON.stringify(fields, (_, value: unknown) => {
    if (typeof value === 'number') return Number.isInteger(value) ? value : Number(value.toPrecision(3));
    if (typeof value !== 'string') return value;
    return value.length > maxChars ? `${value.slice(0, maxChars)}…` : value || undefined;
  }).replaceAll('<', '\\u003c');
}

export function digestOf(index: SessionIndex, question: string, selection?: Selection): Digest {
  const entries = entriesOf(index);
  const subject = selection && entries.find(selection);
  const lines = new Lines(index);
  lines.fill('session', [sessionFact(index)], SHARES.session);
  if (subject) lines.fill('subject', subjectFacts(index, subject), SHARES.subject);
  lines.fill('finding', findingFacts(index), SHARES.finding);
  lines.fill('tool', toolFacts(index), SHARES.tool);
  const hooks = hookRuns(index).map(([node, runs]) => ({
    about: entries.find({ seq: runs[0]?.seq ?? 0 }),
    node,
    runs: runs.length,
  }));
  lines.fill('middleware', hooks, SHARES.middleware);
  lines.fill('context', contextFacts(index, subject), SHARES.context);
  const shown = lines.fill('event', eventFacts(index, pickEntries(index, question, subject)));

  const closing = lineOf({ type: 'end', eventsShown: shown, eventsLeftOut: entries.all.length - shown }, TEXT_CHARS);
  const texts = lines.kept.toSorted((a, b) => a.order - b.order).map(({ text }) => text);
  return { text: [...texts, closing].join('\n'), links: lines.links };
}

function sessionFact(index: SessionIndex): Fact {
  const charges = chargesOf(index);
  const { usd, partial, input, cacheRead, output } = sumCharges(charges);
  return {
    source: index.created?.source,
    scripted: index.created?.scripted,
    models: [...new Set(charges.map(({ model }) => model))].slice(0, 4),
    turns: index.turns.size,
    modelCalls: index.calls.length,
    toolCalls: index.tools.length,
    subagents: [...index.lanes.values()].filter(({ parent }) => parent).length,
    gates: index.gates.size,
    tokens: { input, cacheRead, output },
    [partial ? 'usdAtLeast' : 'usd']: usd,
    partsOn: index.config && Object.entries(index.config.parts).flatMap(([part, isOn]) => (isOn ? [part] : [])),
  };
}

function* subjectFacts(index: SessionIndex, entry: Entry): Iterable<Fact> {
  yield eventFact(index, entry);
  for (const explained of explainEntry(index, entry).paragraphs) yield { explained, longText: true };
  for (const { title, text } of contentOf(index, entry).sections) yield { title, text, longText: true };
}

function findingFacts(index: SessionIndex): Fact[] {
  return findingsOf(index).findings.map(({ title, detail, advice, tokens, usd, evidence: [first] }) => ({
    about: first && entriesOf(index).find(first.selection),
    longText: true,
    title,
    detail,
    advice,
    estimatedTokens: tokens,
    usd,
  }));
}

function toolFacts(index: SessionIndex): Fact[] {
  const byName = [...Map.groupBy(index.tools, ({ name }) => name)];
  return byName.map(([name, uses]) => ({ name, calls: uses.length })).sort((a, b) => b.calls - a.calls);
}

/** The largest parts of the subject's request, or of the latest one. */
function contextFacts(index: SessionIndex, subject: Entry | undefined): Fact[] {
  const call = (subject && index.callAt(subject.seq)) ?? index.calls.findLast((each) => index.branches.includes(each));
  if (!call) return [];
  return rowsOf(index, call)
    .toSorted((a, b) => b.tokens - a.tokens)
    .map(({ kind, label, tokens }) => ({ call: call.number, kind, label, estimatedTokens: tokens }));
}

function* eventFacts(index: SessionIndex, entries: Iterable<Entry>): Iterable<Fact> {
  for (const entry of entries) yield eventFact(index, entry);
}

function eventFact(index: SessionIndex, entry: Entry): Fact {
  const { label, text, figure, mark } = summaryOf(index, entry);
  const [flowIn, flowOut] = entry.type === 'lane' ? ['tokensSpent', 'tokensReturned'] : ['tokensIn', 'tokensOut'];
  const figures =
    typeof figure !== 'object'
      ? { status: figure }
      : figure.unit === 'flow'
        ? { [flowIn]: figure.from, [flowOut]: figure.to }
        : { [figure.unit === 'spent' ? flowIn : figure.unit]: figure.amount };
  return {
    about: entry,
    kind: kindOf(entry),
    lane: laneLabel(index, entry.lane),
    label,
    text,
    ...figures,
    mark: mark?.text,
    abandonedBranch: index.branches.includes(entry) ? undefined : true,
  };
}
