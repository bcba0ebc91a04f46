/**
 * Tells a new version of a stretch of the system prompt, or of a schema, from another agent's. Anywhere in a session,
 * texts that differ only in times, dates and ids are versions. Within one conversation, so is a text that takes the
 * place of a like one while the tools stay the same; a handoff changes those.
 */
import { LRUCache } from 'lru-cache';
import { fingerprintOf } from '../../calls/media.ts';
import { ALIKE, likeness } from '../rows/compare.ts';
import type { Row } from '../rows/rows.ts';

/** A lone digit may number an agent, and is kept. */
const NUMBER = /\b[a-z_]*\d[:./-]?\w[\w:.+/-]*/gi;
const CALENDAR =
  /\b(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?|[AP]M)\b(?: \d\b)?/g;
const UUID = /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi;
/** A conversation's head is kept for this many of the latest, since there may be thousands. */
const REMEMBERED_LANES = 64;

export class Versions<Family> {
  private readonly heads = new LRUCache<string, Row[]>({ max: REMEMBERED_LANES });
  private readonly byKey = new Map<string, Family>();
  private readonly byTimeless = new Map<string, Family>();

  /**
   * Takes the system rows and schemas of a lane's next call. The result takes a row that is new to the session, and gives
   * the family of its earlier versions; where it has none, it founds `own`.
   */
  advance(lane: string, head: Row[]): (row: Row, own: Family) => Family | undefined {
    const earlier = this.heads.get(lane) ?? [];
    this.heads.set(lane, head);
    return (row, own) => {
      if (row.kind !== 'system' && row.kind !== 'tool') return undefined;
      const text = timeless(row.text);
      const id = `${row.kind} ${row.label} ${fingerprintOf(text)} ${row.key.split('#')[1]}`;
      const known = this.byTimeless.get(id) ?? this.byKey.get(replacedBy(row, text, earlier, head)?.key ?? '');
      // Two rows of one request are never one row.
      const family = head.some(({ key }) => known && this.byKey.get(key) === known) ? undefined : known;
      this.byKey.set(row.key, family ?? own);
      if (!this.byTimeless.has(id)) this.byTimeless.set(id, family ?? own);
      return family;
    };
  }
}

function timeless(text: string): string {
  return text
    .replace(UUID, '#')
    .replace(CALENDAR, '#')
    .replace(NUMBER, '#')
    .replace(/#(?:[ ,]*#)+/g, '#');
}

function replacedBy(row: Row, text: string, earlier: Row[], head: Row[]): Row | undefined {
  const isPeer = ({ kind, label }: Row) => kind === row.kind && label === row.label;
  const old = earlier.filter(isPeer)[head.filter(isPeer).indexOf(row)];
  if (!old || row.kind === 'tool') return old;
  const toolsOf = (rows: Row[]) =>
    rows
      .flatMap(({ toolName }) => toolName ?? [])
      .sort()
      .join('\n');
  const before = timeless(old.text);
  const isAlike = Math.max(likeness(before, text), likeness(text, before)) >= ALIKE;
  return isAlike && toolsOf(earlier) === toolsOf(head) ? old : undefined;
}
