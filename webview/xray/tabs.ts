/** Every tab beside Events. A new panel exports a `PanelTab` from its folder and adds it here. */
import { compareTab } from '../panels/compare/compare.tsx';
import { contextTab } from '../panels/context/context.tsx';
import { costsTab } from '../panels/costs/costs.tsx';
import { filesTab } from '../panels/files/files.tsx';
import { findingsTab } from '../panels/findings/findings.tsx';
import { graphTab } from '../panels/graph/graph.tsx';
import { jobsTab } from '../panels/jobs/jobs.tsx';
import { ledgerTab } from '../panels/ledger/ledger.tsx';
import { memoryTab } from '../panels/memory/memory.tsx';
import { planTab } from '../panels/plan/plan.tsx';
import { searchTab } from '../panels/search/search.tsx';
import { skillsTab } from '../panels/skills/skills.tsx';

export const tabs = [
  contextTab,
  ledgerTab,
  jobsTab,
  planTab,
  graphTab,
  skillsTab,
  memoryTab,
  filesTab,
  costsTab,
  findingsTab,
  searchTab,
  compareTab,
];
