/** Every query about a session. A new panel adds its folder's queries here. */
import { bookQueries } from './book/queries.ts';
import { browserQueries } from './browser/queries.ts';
import { compareQueries } from './compare/queries.ts';
import { contextQueries } from './context/queries.ts';
import { explainQueries } from './explain/queries.ts';
import { filesQueries } from './files/queries.ts';
import { findingsQueries } from './findings/queries.ts';
import { graphQueries } from './graph/queries.ts';
import { jobsQueries } from './jobs/queries.ts';
import { ledgerQueries } from './ledger/queries.ts';
import { lifetimeQueries } from './lifetime/queries.ts';
import { memoryQueries } from './memory/queries.ts';
import { planQueries } from './plan/queries.ts';
import { searchQueries } from './search/queries.ts';
import { skillsQueries } from './skills/queries.ts';
import { statusQueries } from './status/queries.ts';
import { timelineQueries } from './timeline/queries.ts';
import { transcriptQueries } from './transcript/queries.ts';

export const sessionQueries = {
  ...statusQueries,
  ...contextQueries,
  ...transcriptQueries,
  ...timelineQueries,
  ...ledgerQueries,
  ...jobsQueries,
  ...planQueries,
  ...graphQueries,
  ...skillsQueries,
  ...memoryQueries,
  ...filesQueries,
  ...lifetimeQueries,
  ...findingsQueries,
  ...searchQueries,
  ...browserQueries,
  ...compareQueries,
  ...explainQueries,
  ...bookQueries,
};
