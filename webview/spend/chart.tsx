import { useRef, useState } from 'preact/hooks';
import type { SpendFilter, SpendReport } from '../../src/core/answers/spend/views.ts';
import { ACROSS, formatUsd, plural, stepTo, useSize } from '../ui/index.ts';
import { type Period, periodsOf, rangeText } from './days.ts';
import { costText, Section, SERIES, seriesOf } from './parts.tsx';

const NARROWEST_BAR_PX = 4;
const DATE_PX = 110;
const TITLES: Record<number, string> = { 1: 'By day', 7: 'By week' };

interface ChartProps {
  report: SpendReport;
  since: string;
  until: string;
  onPick: (range: SpendFilter) => void;
}

export function Chart({ report, since, until, onPick }: ChartProps) {
  const plot = useRef<HTMLDivElement>(null);
  const { width } = useSize(plot);
  const [pointed, point] = useState<string>();
  const { span, periods } = periodsOf(report.day, since, until, Math.max(20, width / NARROWEST_BAR_PX));
  const most = Math.max(...periods.map(({ cost }) => cost));
  const current = periods.findIndex((period) => period.since === pointed);
  const datedEvery = Math.ceil(periods.length / Math.max(1, Math.floor(width / DATE_PX)));
  const hasRoomForDate = (at: number) => at === 0 || ((periods.length - at) * width) / periods.length > DATE_PX * 0.6;

  function step(event: KeyboardEvent): void {
    const bars = [...(plot.current?.querySelectorAll('button') ?? [])];
    bars[stepTo(event, bars.indexOf(event.target as HTMLButtonElement), bars.length, ACROSS) ?? -1]?.focus();
  }

  const shown = periods[current];
  return (
    <Section
      title={TITLES[span] ?? `By ${span} days`}
      aside={shown ? wordsOf(shown) : 'Pick a bar to narrow the range'}
    >
      <div class="spend-chart">
        <div class="spend-scale muted" aria-hidden="true">
          <span>{most > 0 && formatUsd(most)}</span>
          <span>$0</span>
        </div>
        <div
          ref={plot}
          class="spend-plot"
          role="toolbar"
          aria-label="Cost over time"
          onKeyDown={step}
          onPointerLeave={() => point(undefined)}
        >
          {periods.map((period, at) => (
            <button
              key={period.since}
              type="button"
              class="hoverable"
              aria-label={wordsOf(period)}
              tabIndex={at === (shown ? current : periods.length - 1) ? 0 : -1}
              onFocus={() => point(period.since)}
              onPointerEnter={() => point(period.since)}
              onClick={() => onPick({ since: period.since, until: period.until })}
            >
              {stackOf(report, period).map(
                (cost, series) =>
                  cost > 0 && <i key={series} data-series={series} style={{ height: `${(100 * cost) / most}%` }} />,
              )}
              {period.unpriced > 0 && <i class="spend-unknown" />}
              {at % datedEvery === 0 && hasRoomForDate(at) && <time class="muted">{period.since}</time>}
            </button>
          ))}
        </div>
      </div>
      <Legend report={report} period={shown} />
    </Section>
  );
}

/** It also reads out the bar that is pointed at, so that no figure has to be told by its colour. */
function Legend({ report, period }: { report: SpendReport; period: Period | undefined }) {
  const costs = period && stackOf(report, period);
  const bySeries = Map.groupBy(report.model, ({ key }) => seriesOf(report, key));
  const names = [...bySeries]
    .sort(([a], [b]) => a - b)
    .map(([series, [model, another]]) => ({ series, name: another ? 'other models' : model?.key }));
  return (
    <div class="legend spend-legend">
      {names.map(({ name, series }) => (
        <span key={series}>
          <i data-series={series} />
          <span class="clip">{name}</span>
          <b>{costs?.[series] ? formatUsd(costs[series], 2) : ''}</b>
        </span>
      ))}
      {report.totals.unpriced > 0 && (
        <span>
          <i class="spend-unknown" />
          has calls of unknown cost
        </span>
      )}
    </div>
  );
}

function stackOf(report: SpendReport, { models }: Period): number[] {
  const costs = Array.from({ length: SERIES + 1 }, () => 0);
  for (const [model, cost] of models) {
    const series = seriesOf(report, model);
    costs[series] = (costs[series] ?? 0) + cost;
  }
  return costs;
}

function wordsOf(period: Period): string {
  const isEmpty = period.calls + period.cost + period.unpriced === 0;
  const spent = isEmpty ? 'no calls' : `${costText(period)}, ${plural(period.calls, 'call')}`;
  return `${rangeText(period.since, period.until)}: ${spent}`;
}
