/** Counts what a rewriting did and could not do. A text that is sent again with every call counts once. */
import { fingerprintOf } from '../calls/media.ts';
import type { StruckKind, UnsearchableKind } from '../log/events.ts';
import type { Span } from './matches.ts';

/** Why a text that matched had to stay. */
export type Need = 'model' | 'address' | 'structure';

export type Match = NonNullable<Span['match']>;

export class Tally {
  readonly struck: Partial<Record<StruckKind, number>> = {};
  /** How many different texts stood in those places. */
  readonly distinct: Partial<Record<StruckKind, number>> = {};
  readonly unsearched: Partial<Record<UnsearchableKind, number>> = {};
  readonly leftOut: Partial<Record<UnsearchableKind, number>> = {};
  readonly kept: Partial<Record<Need, number>> = {};
  /** The names that a copy with no content still has. */
  readonly names = { models: new Set<string>(), labels: new Set<string>() };
  private readonly seen = new Set<string>();
  private readonly onMatch: ((match: Match) => void) | undefined;

  constructor(onMatch?: (match: Match) => void) {
    this.onMatch = onMatch;
  }

  addSpans(text: string, spans: Span[]): void {
    if (!spans[0]?.match || !this.isNew('struck', text)) return;
    for (const match of new Set(spans.flatMap((span) => span.match ?? []))) {
      const { kind, source, start, end } = match;
      this.struck[kind] = (this.struck[kind] ?? 0) + 1;
      const isFirst = kind !== 'text' && this.isNew('distinct', source.slice(start, end).toLowerCase());
      if (isFirst) this.distinct[kind] = (this.distinct[kind] ?? 0) + 1;
      this.onMatch?.(match);
    }
  }

  addUnsearchable(kind: UnsearchableKind, content: string, isLeftOut: boolean): void {
    const counts = isLeftOut ? this.leftOut : this.unsearched;
    if (this.isNew('unsearchable', content)) counts[kind] = (counts[kind] ?? 0) + 1;
  }

  addKept(need: Need, text: string): void {
    if (this.isNew(need, text)) this.kept[need] = (this.kept[need] ?? 0) + 1;
  }

  private isNew(group: string, text: string): boolean {
    return this.seen.size < this.seen.add(`${group} ${fingerprintOf(text)}`).size;
  }
}
