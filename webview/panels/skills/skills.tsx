import './skills.css';
import type { SkillsView, SkillView } from '../../../src/core/views/skills/queries.ts';
import { useFocus, useQuery } from '../../bridge/index.ts';
import { Badge, Empty, formatCount, Icon, LinkButton, Loaded, Note, plural, Stats, type Tone } from '../../ui/index.ts';
import { AsOf, ChooseParts, jumpTo, Part } from '../parts/frame.tsx';
import type { PanelProps } from '../props.ts';

const STATUSES: Record<SkillView['status'], { text: string; tone: Tone; title: string }> = {
  read: { text: 'read', tone: 'good', title: 'The model opened its file' },
  loaded: { text: 'loaded', tone: 'neutral', title: 'Only its name and description are in the prompt' },
  unlisted: { text: 'not loaded yet', tone: 'warning', title: 'The list of skills is made when a turn starts' },
  malformed: { text: 'malformed', tone: 'error', title: 'It cannot be offered to the model' },
};

const about = (tokens: number | null | undefined) => (tokens == null ? 'unknown' : `~${formatCount(tokens)}`);

export function Skills({ sessionId }: PanelProps) {
  const query = useQuery('skills.view', { sessionId, selection: useFocus().selection });
  return (
    <Loaded query={query}>
      {(view) => {
        const isEmpty = view.skills.length === 0 || (view.state === 'off' && !view.call);
        return (
          <>
            {isEmpty ? <NoSkills state={view.state} /> : <SkillList view={view} busy={query.busy} />}
            <AsOf moment={view.moment} />
          </>
        );
      }}
    </Loaded>
  );
}

function NoSkills({ state }: Pick<SkillsView, 'state'>) {
  if (state === 'off') {
    return (
      <Empty icon="book" title="Skills are switched off" actions={<ChooseParts />}>
        No skill is named in this session's prompt, so the model knows of none.
      </Empty>
    );
  }
  return (
    <Empty icon="book" title="No skills loaded yet">
      When a turn starts, the name and description of each SKILL.md go into the prompt.
    </Empty>
  );
}

function SkillList({ view, busy }: { view: SkillsView; busy: boolean }) {
  const { skills, call, session } = view;
  const largest = Math.max(
    1,
    ...skills.map(({ wholeTokens = 0, listedTokens = 0 }) => Math.max(wholeTokens, listedTokens)),
  );
  const stats = [
    { name: 'Loaded', value: formatCount(skills.filter(({ listedTokens }) => listedTokens).length) },
    { name: 'Read', value: formatCount(skills.filter(({ totalReads }) => totalReads > 0).length) },
  ];
  if (call) {
    stats.push(
      { name: 'Tokens to list them', value: about(call.listedTokens) },
      { name: `Saved in call ${call.number}`, value: about(call.savedTokens) },
      { name: `Saved over ${plural(session.calls, 'call')}`, value: about(session.savedTokens) },
    );
  }
  const readAt = ({ reads }: SkillView) => reads.at(-1)?.selection.seq ?? 0;
  const [lastRead] = skills.filter(readAt).sort((a, b) => readAt(b) - readAt(a));
  return (
    <Part tab="skills" busy={busy} target="[data-last-read='true']">
      <div class="part-summary">
        <Stats stats={stats} />
        {call && (
          <Note>
            {session.savedTokens === null
              ? 'A skill that is not read never crosses the wire, so its size, and what leaving it out saved, cannot be known.'
              : 'Estimates, in tokens. A call saves the whole text of each skill that it lists but does not carry.'}
          </Note>
        )}
        {view.state === 'off' && <Note>Skills are now switched off, so later turns list none.</Note>}
      </div>
      <ul aria-label="Skills" data-kind="skill">
        {skills.map((skill) => (
          <Skill key={skill.path ?? skill.name} skill={skill} largest={largest} isLastRead={skill === lastRead} />
        ))}
      </ul>
    </Part>
  );
}

function Skill({ skill, largest, isLastRead }: { skill: SkillView; largest: number; isLastRead: boolean }) {
  const { status, reads, totalReads } = skill;
  const { text, tone, title } = STATUSES[status];
  return (
    <li class="skill stack" data-status={status} data-last-read={isLastRead} aria-label={skill.name}>
      <div class="skill-heading row">
        <Icon name="book" class="muted" />
        <span class="clip title" title={skill.path}>
          {skill.name}
        </span>
        <span class="muted clip spacer">{skill.author && `written by ${skill.author}`}</span>
        <Badge tone={tone} title={title}>
          {text}
        </Badge>
      </div>
      <p class="skill-description">{status === 'malformed' ? <code>{skill.path}</code> : skill.description}</p>
      {skill.problems.map((problem) => (
        <Note key={problem} tone={status === 'malformed' ? 'error' : 'warning'}>
          {problem}
        </Note>
      ))}
      {status !== 'malformed' && <Weight skill={skill} largest={largest} />}
      {reads.length > 0 && (
        <div class="skill-reads">
          <span class="muted">{totalReads > reads.length ? `Read ${totalReads} times, lately in` : 'Read in'}</span>
          {reads.map(({ selection, call, lane }, position) => (
            <LinkButton key={position} onClick={() => jumpTo(selection)}>
              {call ? `call ${call}` : 'a tool call'}
              {lane && ` (${lane})`}
            </LinkButton>
          ))}
          {skill.outOfContext && <span class="muted">· its text is not in this call's context</span>}
        </div>
      )}
    </li>
  );
}

/** The whole file in outline, filled as far as the model is being sent it. */
function Weight({ skill, largest }: { skill: SkillView; largest: number }) {
  const { listedTokens = 0, wholeTokens, status, outOfContext } = skill;
  const sent = status === 'read' && !outOfContext ? (wholeTokens ?? listedTokens) : listedTokens;
  const whole = Math.max(1, wholeTokens ?? 0, sent);
  return (
    <div class="skill-weight">
      <div class="skill-track" aria-hidden="true">
        <div style={{ width: `${(whole / largest) * 100}%` }}>
          <div style={{ width: `${(sent / whole) * 100}%` }} />
        </div>
      </div>
      <span class="number muted">
        {listedTokens > 0 && `${about(listedTokens)} listed · `}
        {wholeTokens === undefined ? 'size unknown' : `${about(wholeTokens)} in full`}
      </span>
    </div>
  );
}
