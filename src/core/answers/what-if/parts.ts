/** A part is a row without its text: all that a simulation needs to tell whether two requests begin alike. */
import { Versions } from '../../accounting/bill/versions.ts';
import { likeness } from '../../accounting/rows/compare.ts';
import type { Row } from '../../accounting/rows/rows.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { CallRecord } from '../../session/records.ts';

/** Where two texts part is known to within this. */
const PRINT_CHARS = 64;
/** A shorter start of a message is not worth a block of its own. */
const LEAST_START_PRINTS = 16;

export interface Part extends Pick<Row, 'textKey' | 'kind' | 'band' | 'label' | 'toolName' | 'toolCallId'> {
  /** Empty where no request showed it. */
  pieceKey: string;
  /** A hash for each stretch of its text. */
  prints: Int32Array;
  /** It is a later version of that part, as a prompt with a clock is, and this share of it is what varies. */
  version?: { of: Part; varyingShare: number };
  /** It is a first message that begins as another conversation's does, for this share of it. */
  start?: { part: Part; share: number };
}

/** A part that no request showed, such as a summary that was never written. */
export function madeUpPart(kind: Part['kind'], band: Part['band']): Part {
  return { pieceKey: '', textKey: '', kind, band, label: '', prints: new Int32Array() };
}

/** The share of a part that it has in common with another from their start. */
export function sharedStart({ prints, kind }: Part, other: Part): number {
  let same = 0;
  while (same < prints.length && prints[same] === other.prints[same]) same++;
  return same === 0 || kind !== other.kind ? 0 : same / prints.length;
}

export class PartTable {
  private readonly byKey = new Map<string, Part>();
  private readonly versions = new Versions<{ part: Part; text: string }>();

  private lastOpening?: Part;

  partsOf({ lane, wire }: CallRecord, rows: Row[]): Part[] {
    const first = rows.findIndex(({ kind }) => kind === 'message');
    // Some programs fill in the first message afresh for each request, as they do the prompt.
    const head = (first < 0 ? rows : rows.slice(0, first + 1)).map(
      (row): Row => (row.kind === 'message' ? { ...row, kind: 'system' } : row),
    );
    const familyOf = this.versions.advance(lane, head);
    return rows.map((row, at) => {
      const known = this.byKey.get(row.key);
      if (known) return known;
      const { key, textKey, kind, label, toolName, toolCallId, text } = row;
      const band = wire?.summary !== undefined && text.includes(wire.summary) ? 'summary' : row.band;
      const [pieceKey = key] = key.split('#');
      const part: Part = { pieceKey, textKey, kind, band, label, toolName, toolCallId, prints: printsOf(text) };
      const earlier = head[at] && familyOf(head[at], { part, text });
      if (earlier && band !== 'summary')
        part.version = { of: earlier.part, varyingShare: varyingShare(earlier.text, text) };
      else if (at === first) this.findStart(part);
      this.byKey.set(key, part);
      return part;
    });
  }

  private findStart(part: Part): void {
    const earlier = this.lastOpening;
    this.lastOpening = part;
    const same = earlier ? Math.round(sharedStart(part, earlier) * part.prints.length) : 0;
    if (!earlier || same < LEAST_START_PRINTS) return;
    const known = earlier.start?.part;
    // Two questions may begin alike too, and a text may end anywhere within a stretch.
    const start =
      known && known.prints.length <= same + 1
        ? known
        : { ...madeUpPart('message', part.band), prints: part.prints.slice(0, same) };
    for (const each of [earlier, part])
      each.start ??= { part: start, share: Math.min(1, start.prints.length / each.prints.length) };
  }
}

/** By its two ends, or by its lines where it differs in several places. */
function varyingShare(before: string, after: string): number {
  const lines = new Set(before.split('\n'));
  const kept = sumOf(after.split('\n'), (line) => (lines.has(line) ? line.length + 1 : 0));
  return 1 - Math.max(likeness(before, after), kept / (after.length + 1));
}

function printsOf(text: string): Int32Array {
  const prints = new Int32Array(Math.ceil(text.length / PRINT_CHARS));
  for (let at = 0; at < prints.length; at++) {
    let hash = 0;
    const end = Math.min(text.length, (at + 1) * PRINT_CHARS);
    for (let unit = at * PRINT_CHARS; unit < end; unit++)
      hash = (Math.imul(hash, 16_777_619) + text.charCodeAt(unit)) | 0;
    prints[at] = hash;
  }
  return prints;
}
