/** Looks through a log by the same walk that strikes it, so that what is shown is what would be struck. */
import type { LogWriter, Struck } from '../log/events.ts';
import { STRUCK_KINDS } from '../log/events.ts';
import type { SessionIndex } from '../session/session-index.ts';
import { struckOf } from '../session/struck.ts';
import { clipAtWord, clipStartAtWord } from '../text/excerpts.ts';
import { detached } from '../text/format.ts';
import type { Rule } from './matches.ts';
import { MARK, strikingPen } from './pen.ts';
import { rewriteLog } from './rewrite-log.ts';
import { Rewriter } from './rewriter.ts';
import { exactRules, type ExactText } from './rules.ts';
import { SECRET_RULES } from './secret-shapes.ts';
import { type Match, Tally } from './tally.ts';

const CONTEXT_CHARS = 28;
const READ_CHARS = 4 * CONTEXT_CHARS;
const NOWHERE: LogWriter = { putBlob: () => ({ hash: '', sizeBytes: 0 }), append() {} };

export interface Found extends ExactText {
  /** A text that is sent again with every call counts once. */
  places: number;
  /** The words on each side of its first place. */
  before: string;
  after: string;
}

export interface Scan {
  found: Found[];
  unsearched: Struck['unsearched'];
}

function scan(index: SessionIndex, title: string, rules: Rule[]): Scan {
  const found = new Map<string, Found>();
  const tally = new Tally(({ kind, source, start, end }: Match) => {
    const text = detached(source.slice(start, end));
    const [lead, rest] = [source.slice(Math.max(0, start - READ_CHARS), start), source.slice(end, end + READ_CHARS)];
    const before = detached(clipStartAtWord(lead, CONTEXT_CHARS) + (/\S\s+$/.test(lead) ? ' ' : ''));
    const after = detached((/^\s+\S/.test(rest) ? ' ' : '') + clipAtWord(rest, CONTEXT_CHARS));
    const known = found.get(text.toLowerCase()) ?? { kind, text, places: 0, before, after };
    known.places++;
    found.set(text.toLowerCase(), known);
  });
  const rewriter = new Rewriter({ pen: strikingPen(rules), tally });
  rewriteLog(index, rewriter, NOWHERE);
  rewriter.text(title);
  const rank = ({ kind }: Found) => STRUCK_KINDS.indexOf(kind);
  return {
    found: [...found.values()].sort((a, b) => rank(a) - rank(b) || b.places - a.places),
    unsearched: tally.unsearched,
  };
}

/** What looks secret or personal, the gravest kinds first. */
export function findSecrets(index: SessionIndex, title: string): Scan {
  return scan(index, title, SECRET_RULES);
}

/** As `findSecrets`, but a password is also counted where nothing beside it says that it is one. */
export function previewSecrets(index: SessionIndex, title: string): Scan {
  const first = findSecrets(index, title);
  const named = first.found.filter(({ kind }) => kind === 'password' || kind === 'token');
  const everywhere = named.length > 0 ? scan(index, title, exactRules(named)).found : [];
  const counts = new Map(everywhere.map(({ text, places }) => [text, places]));
  return {
    ...first,
    found: first.found.map((each) => ({ ...each, places: Math.max(each.places, counts.get(each.text) ?? 0) })),
  };
}

export function countText(index: SessionIndex, title: string, text: string): Found | undefined {
  return scan(index, title, exactRules([{ kind: 'text', text }])).found[0];
}

/** The marks that a log has from an earlier striking, without their brackets. */
export function marksIn(index: SessionIndex, title: string): Set<string> {
  const marks = new Set<string>();
  if (struckOf(index).length === 0) return marks;
  function accepts(mark: string): boolean {
    marks.add(detached(mark.replace(/[[\]]/g, '')));
    return false;
  }
  scan(index, title, [{ kind: 'text', pattern: MARK, accepts }]);
  return marks;
}
