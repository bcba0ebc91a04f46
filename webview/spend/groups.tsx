/** The totals by model, project and tool, and the findings that recur. */
import { useContext, useState } from 'preact/hooks';
import type { SpendFilter, SpendGroup, SpendReport } from '../../src/core/answers/spend/views.ts';
import { projectNamer } from '../../src/core/text/spend.ts';
import { formatCount, formatTokens, formatUsd, LinkButton, plural, stepAmongButtons } from '../ui/index.ts';
import { costText, Meter, Open, Section, seriesOf } from './parts.tsx';

const FIRST_ROWS = 6;
const MORE_ROWS = 50;

interface GroupsProps {
  report: SpendReport;
  filter: SpendFilter;
  onFilter: (change: SpendFilter) => void;
}

export function Groups({ report, filter, onFilter }: GroupsProps) {
  const open = useContext(Open);
  const nameOf = projectNamer(report.project.map(({ key }) => key));
  const filtering = (by: 'model' | 'project', key: string) => ({
    pressed: filter[by] === key,
    hint: filter[by] === key ? `Show every ${by}` : `Show only this ${by}`,
    onClick: () => onFilter({ [by]: filter[by] === key ? undefined : key }),
  });
  return (
    <div class="spend-columns">
      <Section title="By model">
        <Bars
          groups={report.model}
          lookOf={({ key }) => ({ name: key, series: seriesOf(report, key), ...filtering('model', key) })}
        />
      </Section>
      <Section title="By project">
        <Bars groups={report.project} lookOf={({ key }) => ({ name: nameOf(key), ...filtering('project', key) })} />
      </Section>
      <div data-kind="tool">
        <Section title="By tool" aside={`Estimates${coverageOf(report)}`}>
          <Bars
            groups={report.tool}
            lookOf={({ key, costliest }) => ({
              name: key,
              hint: costliest ? 'Open its costliest result' : '',
              onClick: costliest && (() => open(costliest.sessionId, costliest.selection)),
            })}
          />
          <p class="muted spend-small">
            {report.tool.length > 0
              ? 'Its results, in all the calls that carried them.'
              : noneOf(report, 'No call carried a tool’s result.')}
          </p>
        </Section>
      </div>
    </div>
  );
}

interface Look {
  name: string;
  hint: string;
  series?: number;
  pressed?: boolean;
  onClick?: () => void;
}

function Bars<Group extends SpendGroup>({ groups, lookOf }: { groups: Group[]; lookOf: (group: Group) => Look }) {
  const [limit, setLimit] = useState(FIRST_ROWS);
  return (
    <div class="spend-bars" onKeyDown={stepAmongButtons}>
      {groups.slice(0, limit).map((group) => {
        const { name, hint, series, pressed, onClick } = lookOf(group);
        return (
          <button
            key={group.key}
            type="button"
            class="spend-row hoverable"
            title={`${group.key}\n${plural(group.calls, 'call')}, ${formatTokens(group.input)} tokens in\n${hint}`}
            aria-pressed={pressed}
            disabled={!onClick}
            onClick={onClick}
          >
            <span class="clip">{name}</span>
            <Meter part={group.cost} whole={groups[0]?.cost ?? 0} series={series} />
            <span class="number">{costText(group)}</span>
          </button>
        );
      })}
      {groups.length > limit && (
        <LinkButton onClick={() => setLimit(limit + MORE_ROWS)}>{formatCount(groups.length - limit)} more</LinkButton>
      )}
    </div>
  );
}

export function Findings({ report }: { report: SpendReport }) {
  const open = useContext(Open);
  return (
    <Section title="Findings that recur" aside={`Estimates for whole sessions, which may overlap${coverageOf(report)}`}>
      <div class="spend-findings" onKeyDown={stepAmongButtons}>
        {report.findings.map(({ id, title, advice, sessions, tokens, cost, costliest }) => (
          <button
            key={id}
            type="button"
            class="spend-row hoverable"
            title={`Open the costliest place, at call ${costliest.call}`}
            onClick={() => open(costliest.sessionId, costliest.selection)}
          >
            <span class="spend-link">{title}</span>
            <span class="number muted">{plural(sessions, 'session')}</span>
            <span class="number">
              {cost ? formatUsd(cost, 2) : tokens > 0 ? `${formatTokens(tokens)} tokens` : '–'}
            </span>
            <span class="muted spend-small">{advice}</span>
          </button>
        ))}
      </div>
      {report.findings.length === 0 && <p class="muted spend-small">{noneOf(report, 'Nothing was found.')}</p>}
    </Section>
  );
}

function coverageOf({ takenApart: { sessions, of } }: SpendReport): string {
  return sessions < of ? `, from ${formatCount(sessions)} of ${plural(of, 'session')}` : '';
}

function noneOf({ takenApart }: SpendReport, words: string): string {
  return takenApart.sessions < takenApart.of ? 'Not worked out yet.' : words;
}
