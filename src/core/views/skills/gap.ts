/**
 * A skill costs its name and description in every call, and its whole text only once it is read. What that saves in a
 * call is, for each listed skill whose text is not in the request, the whole file less its lines in the prompt.
 */
import { layoutOf } from '../../accounting/rows/layouts.ts';
import type { Piece } from '../../accounting/rows/pieces.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import { countTokens } from '../../accounting/tokens/count.ts';
import { Memo } from '../../session/memo.ts';
import type { CallRecord, ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { type FileVersion, textOfVersion } from '../files/versions.ts';

export interface SkillSources {
  /** The versions of each file, by path. */
  histories: Map<string, FileVersion[]>;
  /** The reads that succeeded, by the skill's folder. */
  reads: Map<string, ToolRecord[]>;
}

export interface Gap {
  listed: ListedSkill[];
  /** The paths of the listed skills whose text the request holds. */
  held: Set<string>;
  /** Null where the size of an unread skill is not known, as on the wire. */
  savedTokens: number | null;
}

export function folderOf(path: string): string {
  return path.split(/[\\/]/).at(-2) ?? path;
}

const sizes = new Memo<object, number>();

export function tokensOfVersion(index: SessionIndex, version: FileVersion | undefined): number | undefined {
  return version?.content ? sizes.get(version.content, () => countTokens(textOfVersion(index, version))) : undefined;
}

/** A compaction takes a read out again, and a subagent's read never enters its parent's requests. */
function holdsRead(index: SessionIndex, call: CallRecord, read: ToolRecord): boolean {
  if (read.lane !== call.lane || read.seq > call.seq) return false;
  return layoutOf(index, call).slots.some(({ piece }) => piece.band === 'results' && piece.toolCallId === read.id);
}

const gaps = new Memo<CallRecord, Gap>();

/** It depends only on what came before the call, so it is worked out once. */
export function gapOf(index: SessionIndex, call: CallRecord, sources: SkillSources): Gap {
  return gaps.get(call, () => findGap(index, call, sources));
}

function findGap(index: SessionIndex, call: CallRecord, { histories, reads }: SkillSources): Gap {
  const listed = listingOf(index, call);
  const isHeld = ({ path }: ListedSkill) => reads.get(folderOf(path))?.some((read) => holdsRead(index, call, read));
  const held = new Set(listed.filter(isHeld).map(({ path }) => path));
  const savings = listed
    .filter(({ path }) => !held.has(path))
    .map(({ path, estimatedTokens }) => {
      const version = histories.get(path)?.findLast(({ seq, content }) => seq <= call.seq && content);
      const whole = tokensOfVersion(index, version);
      return whole === undefined ? null : Math.max(0, whole - estimatedTokens);
    });
  return { listed, held, savedTokens: savings.includes(null) ? null : sumOf(savings, (saved) => saved ?? 0) };
}

/** The skills that a request names in its system prompt, read from the wire as Deep Agents writes them. */
export interface ListedSkill {
  name: string;
  description: string;
  path: string;
  /** Of its lines in the prompt. */
  estimatedTokens: number;
}

const HEADING = /^\*\*([^*\n]+)\*\*: (.*)/;
const POINTER = /^ +(?:→|->) Read `([^`\n]+)`.*/m;

function readListing(text: string): ListedSkill[] {
  return text.split(/^- (?=\*\*)/m).flatMap((entry) => {
    const [, name, description] = HEADING.exec(entry) ?? [];
    const pointer = POINTER.exec(entry);
    if (name === undefined || description === undefined || !pointer?.[1]) return [];
    const lines = `- ${entry.slice(0, pointer.index + pointer[0].length)}`;
    return [{ name, description, path: pointer[1], estimatedTokens: countTokens(lines) }];
  });
}

const pointing = new Memo<CallRecord, boolean>();

/** Asked before anything is drawn, so it counts no tokens. */
export function listsSkills(index: SessionIndex, call: CallRecord): boolean {
  return pointing.get(call, () => index.requestOf(call).system.some(({ text }) => POINTER.test(text)));
}

const listings = new Memo<Piece, ListedSkill[]>();

function listingOf(index: SessionIndex, call: CallRecord): ListedSkill[] {
  const piece = layoutOf(index, call).slots.find(
    (slot) => slot.piece.kind === 'system' && slot.piece.label === 'skills',
  )?.piece;
  return piece ? listings.get(piece, () => readListing(piece.text)) : [];
}
