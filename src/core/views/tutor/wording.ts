/** The pieces that explanations are put together from. */
import type { Totals } from '../../accounting/bill/cost.ts';
import type { CallRecord, ToolRecord } from '../../session/records.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatCost, formatCount, listed, oneLine, plural } from '../../text/format.ts';
import { entriesOf } from '../events/entries.ts';
import { CHAPTERS, type ChapterId } from './chapters.ts';
import type { Explanation } from './views.ts';

const LISTED_NAMES = 6;

/** A sentence or link that applies only sometimes is falsy when it does not. */
type Maybe<Value> = Value | false | '' | 0 | null | undefined;
type Link = Explanation['links'][number];

export function explanation(chapter: ChapterId, paragraphs: Maybe<string>[], links: Maybe<Link>[] = []): Explanation {
  return {
    paragraphs: paragraphs.flatMap((paragraph) => paragraph || []),
    links: links.flatMap((each) => each || []),
    chapter: CHAPTERS.find(({ id }) => id === chapter) ?? CHAPTERS[0],
  };
}

export function sentences(...parts: Maybe<string>[]): string {
  return parts.filter(Boolean).join(' ');
}

export function quote(text: string): string {
  const line = oneLine(text.slice(0, 2000));
  return `“${line.length > 120 ? `${line.slice(0, 119).trimEnd()}…` : line}”`.toWellFormed();
}

/** "a, b and 3 more" */
export function listOf(names: string[]): string {
  const rest = names.length - LISTED_NAMES;
  return listed([
    ...names.slice(0, LISTED_NAMES).map((name) => oneLine(name)),
    ...(rest > 0 ? [`${formatCount(rest)} more`] : []),
  ]);
}

/** "3 model calls, 1,200 tokens in and 80 out, at a cost of $0.01" */
export function billOf(totals: Totals): string {
  const calls = plural(totals.calls, 'model call');
  if (totals.input + totals.output === 0) return totals.calls === 0 ? calls : `${calls}, with no usage reported`;
  const cost = totals.usd === null ? 'at an unknown cost' : `priced at ${formatCost(totals)}`;
  return `${calls}, with ${formatCount(totals.input)} tokens in and ${formatCount(totals.output)} out, ${cost}`;
}

export function link(label: string, selection: Selection): Link {
  return { label: oneLine(label), selection };
}

export function callLink(call: CallRecord, role: string): Link {
  return link(`Call ${call.number}, ${role}`, { seq: call.seq });
}

export function toolLink(index: SessionIndex, tool: ToolRecord, label: string): Link {
  return link(label, entriesOf(index).selectionOfTool(tool));
}
