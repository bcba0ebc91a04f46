import { sumOf } from '../../accounting/tokens/apportion.ts';
import { countTokens } from '../../accounting/tokens/count.ts';
import { MAIN_LANE } from '../../log/events.ts';
import { laneLabel } from '../../session/lanes.ts';
import type { CallRecord, ToolRecord } from '../../session/records.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { entriesOf } from '../events/entries.ts';
import { skillOf } from '../events/tool-rows.ts';
import { authorOf, historiesAt } from '../files/files.ts';
import { textOfVersion } from '../files/versions.ts';
import { type MomentView, momentOf, momentParams, type PartState, partStateOf } from '../moment.ts';
import { defineQuery } from '../query.ts';
import { tookEffect } from '../tool-effects.ts';
import { folderOf, type Gap, gapOf, type SkillSources, tokensOfVersion } from './gap.ts';

const LISTED_READS = 12;

/** Every count of tokens here is an estimate. */
export interface SkillView {
  name: string;
  path?: string;
  description: string;
  /** `unlisted` is a sound file that the prompt does not name yet. */
  status: 'read' | 'loaded' | 'unlisted' | 'malformed';
  /** It was read before the call shown, which no longer holds its text, or never did. */
  outOfContext: boolean;
  /** Why it is malformed, or what should be mended. */
  problems: string[];
  /** Set where it was written in this session. */
  author?: string;
  listedTokens?: number;
  wholeTokens?: number;
  totalReads: number;
  /** The latest few. */
  reads: { selection: Selection; call?: number; lane?: string }[];
}

export interface SkillsView {
  state: PartState;
  moment: MomentView;
  skills: SkillView[];
  /** The last call by the moment that listed any skill. */
  call?: { number: number; listedTokens: number; savedTokens: number | null };
  /** Over every such call. */
  session: { calls: number; savedTokens: number | null };
}

type Described = Pick<SkillView, 'name' | 'path' | 'description' | 'status' | 'problems' | 'author' | 'wholeTokens'>;

function describeFiles(index: SessionIndex, { histories }: SkillSources): Described[] {
  return [...histories].flatMap(([path, history]): Described[] => {
    const version = history.at(-1);
    if (!version?.content || !index.checks?.isSkillFile(path)) return [];
    const check = index.checks.checkSkill(path, textOfVersion(index, version));
    const author = version.layer === 'session' ? authorOf(index, version) : undefined;
    const file = { path, author, wholeTokens: tokensOfVersion(index, version) };
    if (check.ok) return [{ ...check.skill, ...file, status: 'unlisted', problems: check.warnings }];
    return [{ ...file, name: folderOf(path), description: '', status: 'malformed', problems: [check.cause] }];
  });
}

function tokensRead(index: SessionIndex, read: ToolRecord | undefined): number | undefined {
  const text = read && index.resultOf(read);
  return text === undefined ? undefined : countTokens(text);
}

/** Joins the files, the prompt's listing and the reads. On the wire there are no files, and may be no listing. */
function listSkills(index: SessionIndex, sources: SkillSources, shown?: { call: CallRecord; gap: Gap }): SkillView[] {
  const described = new Map(describeFiles(index, sources).map((skill) => [skill.path, skill]));
  const listed = new Map(shown?.gap.listed.map((skill) => [skill.path, skill]));
  for (const { name, path, description } of listed.values()) {
    const file = described.get(path);
    if (file?.status !== 'malformed')
      described.set(path, { problems: [], ...file, name, path, description, status: 'loaded' });
  }
  const folders = new Set([...described.keys()].map((path = '') => folderOf(path)));
  const onlyRead = [...sources.reads.keys()]
    .filter((name) => !folders.has(name))
    .map((name): Described => ({ name, description: '', status: 'read', problems: [] }));

  const skills = [...described.values(), ...onlyRead].map((skill): SkillView => {
    const { path = '' } = skill;
    const reads = sources.reads.get(skill.path ? folderOf(path) : skill.name) ?? [];
    const wasReadBefore = shown !== undefined && reads.length > 0 && reads.every(({ seq }) => seq < shown.call.seq);
    return {
      ...skill,
      status: reads.length > 0 && skill.status !== 'malformed' ? 'read' : skill.status,
      outOfContext: wasReadBefore && listed.has(path) && !shown.gap.held.has(path),
      listedTokens: listed.get(path)?.estimatedTokens,
      wholeTokens: skill.wholeTokens ?? tokensRead(index, reads.at(-1)),
      totalReads: reads.length,
      reads: reads.slice(-LISTED_READS).map((tool) => ({
        selection: entriesOf(index).selectionOfTool(tool),
        call: tool.call?.number,
        lane: laneLabel(index, tool.lane),
      })),
    };
  });
  return skills.toSorted((a, b) => a.name.localeCompare(b.name));
}

function skillsView(index: SessionIndex, { selection }: { selection?: Selection | null }): SkillsView {
  const moment = momentOf(index, selection);
  const reads = index.tools.filter((tool) => skillOf(tool) && moment.includes(tool) && tookEffect(tool));
  const sources = {
    histories: historiesAt(index, moment.view.selected ? moment.seq : undefined),
    reads: Map.groupBy(reads, (tool) => skillOf(tool) ?? ''),
  };
  const calls = index.calls
    .filter((call) => moment.includes(call) && (call.exchange.http?.status ?? 200) < 300)
    .map((call) => ({ call, gap: gapOf(index, call, sources) }))
    .filter(({ gap }) => gap.listed.length > 0);
  const lane = (moment.view.selected && index.callAt(moment.seq)?.lane) || MAIN_LANE;
  const shown = calls.findLast(({ call }) => call.lane === lane) ?? calls.at(-1);
  const savings = calls.map(({ gap }) => gap.savedTokens);
  return {
    state: partStateOf(index, 'skills'),
    moment: moment.view,
    skills: listSkills(index, sources, shown),
    call: shown && {
      number: shown.call.number,
      listedTokens: sumOf(shown.gap.listed, ({ estimatedTokens }) => estimatedTokens),
      savedTokens: shown.gap.savedTokens,
    },
    session: {
      calls: calls.length,
      savedTokens: savings.includes(null) ? null : sumOf(savings, (saved) => saved ?? 0),
    },
  };
}

export const skillsQueries = {
  'skills.view': defineQuery(momentParams, skillsView),
};
