import { useLayoutEffect, useRef } from 'preact/hooks';
import type { SpendFilter } from '../../src/core/answers/spend/views.ts';
import { projectName } from '../../src/core/text/spend.ts';
import { dayOf } from '../../src/core/text/days.ts';
import { Icon } from '../ui/index.ts';
import { addDays } from './days.ts';

const PRESETS = [
  { name: 'Today', days: 1 },
  { name: '7 days', days: 7 },
  { name: '30 days', days: 30 },
  { name: '90 days', days: 90 },
  { name: 'All time' },
];
/** A date field reports each digit of a year as it is typed, and takes years that no query does. */
const [FIRST_DAY, LAST_DAY] = ['1970-01-01', '9999-12-31'];

export function Filters({ filter, onFilter }: { filter: SpendFilter; onFilter: (change: SpendFilter) => void }) {
  const chip = (by: 'model' | 'project', name: string) => (
    <button
      type="button"
      class="tool-button spend-chip"
      title={`${filter[by]}\nShow every ${by}`}
      aria-label={`Clear the filter on the ${by} ${name}`}
      onClick={() => onFilter({ [by]: undefined })}
    >
      <span class="clip">
        {by}: {name}
      </span>
      <Icon name="close" />
    </button>
  );
  return (
    <>
      <div class="spend-presets" role="group" aria-label="Date range">
        {PRESETS.map(({ name, days }) => {
          const since = days === undefined ? undefined : addDays(dayOf(Date.now()), 1 - days);
          return (
            <button
              key={name}
              type="button"
              class="tool-button"
              aria-pressed={filter.since === since && filter.until === undefined}
              onClick={() => onFilter({ since, until: undefined })}
            >
              {name}
            </button>
          );
        })}
      </div>
      <div class="row muted">
        <DateField label="First day" day={filter.since} onDay={(since) => onFilter({ since })} />
        to
        <DateField label="Last day" day={filter.until} onDay={(until) => onFilter({ until })} />
      </div>
      {filter.model !== undefined && chip('model', filter.model)}
      {filter.project !== undefined && chip('project', projectName(filter.project))}
    </>
  );
}

function DateField({ label, day = '', onDay }: { label: string; day?: string; onDay: (day?: string) => void }) {
  // With a `value`, any redraw would undo a date that is half typed.
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current && field.current.value !== day) field.current.value = day;
  }, [day]);
  return (
    <input
      ref={field}
      class="field"
      type="date"
      aria-label={label}
      min={FIRST_DAY}
      max={LAST_DAY}
      onChange={({ currentTarget: { value, validity } }) => validity.valid && onDay(value || undefined)}
    />
  );
}
