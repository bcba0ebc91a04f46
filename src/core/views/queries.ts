/** Every query about a session. A new panel adds its folder's queries here. */
import { browserQueries } from './browser/queries.ts';
import { chatQueries } from './chat/queries.ts';
import { compareQueries } from './compare/queries.ts';
import { contextQueries } from './context/queries.ts';
import { costsQueries } from './costs/queries.ts';
import { eventsQueries } from './events/queries.ts';
import { filesQueries } from './files/queries.ts';
import { findingsQueries } from './findings/queries.ts';
import { graphQueries } from './graph/queries.ts';
import { jobsQueries } from './jobs/queries.ts';
import { ledgerQueries } from './ledger/queries.ts';
import { memoryQueries } from './memory/queries.ts';
import { overviewQueries } from './overview/queries.ts';
import { planQueries } from './plan/queries.ts';
import { searchQueries } from './search/queries.ts';
import { shareQueries } from './share/queries.ts';
import { skillsQueries } from './skills/queries.ts';
import { spendQueries } from './spend/queries.ts';
import { statusQueries } from './status/queries.ts';
import { trialQueries } from './trials/queries.ts';
import { tutorQueries } from './tutor/queries.ts';
import { whatIfQueries } from './what-if/queries.ts';

export const sessionQueries = {
  ...statusQueries,
  ...overviewQueries,
  ...contextQueries,
  ...chatQueries,
  ...eventsQueries,
  ...ledgerQueries,
  ...jobsQueries,
  ...planQueries,
  ...graphQueries,
  ...skillsQueries,
  ...memoryQueries,
  ...filesQueries,
  ...costsQueries,
  ...findingsQueries,
  ...whatIfQueries,
  ...searchQueries,
  ...browserQueries,
  ...compareQueries,
  ...tutorQueries,
  ...spendQueries,
  ...trialQueries,
  ...shareQueries,
};
