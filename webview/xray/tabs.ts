import type { ComponentType } from 'preact';
import type { Has } from '../../src/core/views/status/has.ts';
import { Breakdown } from '../panels/breakdown/breakdown.tsx';
import { Compare } from '../panels/compare/compare.tsx';
import { Context } from '../panels/context/context.tsx';
import { Costs } from '../panels/costs/costs.tsx';
import { Events } from '../panels/events/events.tsx';
import { Files } from '../panels/files/files.tsx';
import { Findings } from '../panels/findings/findings.tsx';
import { Graph } from '../panels/graph/graph.tsx';
import { Jobs } from '../panels/jobs/jobs.tsx';
import { Ledger } from '../panels/ledger/ledger.tsx';
import { Memory } from '../panels/memory/memory.tsx';
import { Overview } from '../panels/overview/overview.tsx';
import { Plan } from '../panels/plan/plan.tsx';
import type { PanelProps } from '../panels/props.ts';
import { Search } from '../panels/search/search.tsx';
import { Skills } from '../panels/skills/skills.tsx';
import { WhatIf } from '../panels/what-if/what-if.tsx';

/** Its component fills a flex column, and scrolls by itself. */
export interface View {
  /** The value of `Focus.tab` that shows it. Released ones are kept for good. */
  id: string;
  title: string;
  component: ComponentType<PanelProps>;
  /** It is offered only to a session that has this. */
  needs?: keyof Has;
}

/** A tab of the X-ray panel, with one view or a choice of them. */
export interface Tab {
  id: string;
  title: string;
  views: View[];
}

const alone = (view: View): Tab => ({ id: view.id, title: view.title, views: [view] });

export const eventsView: View = { id: 'events', title: 'Events', component: Events };

const TABS: Tab[] = [
  alone({ id: 'overview', title: 'Overview', component: Overview }),
  alone(eventsView),
  alone({ id: 'context', title: 'Context', component: Context }),
  {
    id: 'cost',
    title: 'Cost',
    views: [
      { id: 'breakdown', title: 'Breakdown', component: Breakdown },
      { id: 'costs', title: 'Treemap', component: Costs },
      { id: 'ledger', title: 'Ledger', component: Ledger },
      { id: 'findings', title: 'Findings', component: Findings },
      { id: 'whatif', title: 'What if', component: WhatIf },
    ],
  },
  {
    id: 'agent',
    title: 'Agent',
    views: [
      { id: 'plan', title: 'Plan', component: Plan, needs: 'plan' },
      { id: 'files', title: 'Files', component: Files, needs: 'files' },
      { id: 'graph', title: 'Graph', component: Graph, needs: 'graph' },
      { id: 'skills', title: 'Skills', component: Skills, needs: 'skills' },
      { id: 'memory', title: 'Memory', component: Memory, needs: 'memory' },
      { id: 'jobs', title: 'Jobs', component: Jobs },
    ],
  },
  alone({ id: 'search', title: 'Search', component: Search }),
  alone({ id: 'compare', title: 'Compare', component: Compare }),
];

/** The tabs for a session. Events is one of them only where it has no column of its own. */
export function tabsFor(has: Has, withEvents: boolean): Tab[] {
  return TABS.filter(({ id }) => withEvents || id !== eventsView.id).map((tab) => ({
    ...tab,
    views: tab.views.filter(({ needs }) => !needs || has[needs]),
  }));
}

/** The id of the tab that is named, or that holds the named view, whether or not that is offered. */
export function tabIdOf(name: string): string | undefined {
  return TABS.find(({ id, views }) => id === name || views.some((view) => view.id === name))?.id;
}
