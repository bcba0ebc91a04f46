import type { ComponentType } from 'preact';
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
import { Plan } from '../panels/plan/plan.tsx';
import type { PanelProps } from '../panels/props.ts';
import { Search } from '../panels/search/search.tsx';
import { Skills } from '../panels/skills/skills.tsx';
import { WhatIf } from '../panels/what-if/what-if.tsx';

/** One tab of the X-ray panel. Its component fills a flex column, and scrolls by itself. */
export interface PanelTab {
  /** The value of `Focus.tab` that shows it. */
  id: string;
  title: string;
  /** A codicon. */
  icon: string;
  component: ComponentType<PanelProps>;
  /** It shows what no log or trace holds, so it is not offered for one. */
  firstHand?: true;
}

export const eventsTab: PanelTab = { id: 'events', title: 'Events', icon: 'list-flat', component: Events };

/** Every tab beside Events, in order. */
export const tabs: PanelTab[] = [
  { id: 'context', title: 'Context', icon: 'layers', component: Context },
  { id: 'plan', title: 'Plan', icon: 'checklist', component: Plan },
  { id: 'files', title: 'Files', icon: 'files', component: Files, firstHand: true },
  { id: 'graph', title: 'Graph', icon: 'circuit-board', component: Graph, firstHand: true },
  { id: 'skills', title: 'Skills', icon: 'book', component: Skills, firstHand: true },
  { id: 'memory', title: 'Memory', icon: 'database', component: Memory, firstHand: true },
  { id: 'ledger', title: 'Ledger', icon: 'credit-card', component: Ledger },
  { id: 'costs', title: 'Costs', icon: 'pie-chart', component: Costs },
  { id: 'findings', title: 'Findings', icon: 'lightbulb', component: Findings },
  { id: 'whatif', title: 'What if', icon: 'beaker', component: WhatIf },
  { id: 'search', title: 'Search', icon: 'search', component: Search },
  { id: 'compare', title: 'Compare', icon: 'git-compare', component: Compare },
  { id: 'jobs', title: 'Jobs', icon: 'list-tree', component: Jobs },
];
