/** What the sections of the Spend page share. */
import { type ComponentChildren, createContext } from 'preact';
import type { SpendReport } from '../../src/core/answers/spend/views.ts';
import type { Selection } from '../../src/core/session/selection.ts';
import { costOf } from '../../src/core/text/spend.ts';
import { formatCost } from '../ui/index.ts';

/** Shows a session in the X-ray panel, at one call or row if there is a selection. */
export const Open = createContext<(sessionId: string, selection?: Selection) => void>(() => {});

/** In cents, so that a column lines up. */
export function costText(sum: { cost: number; unpriced: number }): string {
  return formatCost(costOf(sum), 2);
}

/** The costliest models of all time have a colour each, and the rest share one. */
export const SERIES = 5;

export function seriesOf({ allModels }: SpendReport, model: string): number {
  const rank = allModels.slice(0, SERIES).indexOf(model);
  return rank < 0 ? SERIES : rank;
}

export function Meter({ part, whole, series }: { part: number; whole: number; series?: number }) {
  return (
    <span class="spend-meter" aria-hidden="true">
      {part > 0 && <span data-series={series} style={{ width: `${(100 * part) / whole}%` }} />}
    </span>
  );
}

export function Section(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="spend-section" aria-label={props.title}>
      <header>
        <h2 class="caption">{props.title}</h2>
        {props.aside && <span class="muted">{props.aside}</span>}
      </header>
      {props.children}
    </section>
  );
}
