import { listedModels } from '../../accounting/prices/price-table.ts';
import { findingsOf } from '../../answers/findings/findings.ts';
import { changesShape } from '../../answers/what-if/changes-shape.ts';
import { fixesOf, fixOf } from '../../answers/what-if/fixes.ts';
import type { Fix } from '../../answers/what-if/views.ts';
import { whatIfOf } from '../../answers/what-if/what-if.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { defineQuery } from '../query.ts';

/** By the finding's id. */
function fixesOfFindings(index: SessionIndex): Record<string, Fix> {
  const fixes = findingsOf(index).findings.flatMap((finding) => {
    const fix = fixOf(index, finding);
    return fix ? [[finding.id, { changes: fix, saving: whatIfOf(index, fix).saving }] as const] : [];
  });
  return Object.fromEntries(fixes);
}

export const whatIfQueries = {
  'whatif.price': defineQuery(changesShape, whatIfOf),
  'whatif.fixes': defineQuery({}, fixesOf),
  'whatif.models': defineQuery({}, (index) => [...new Set([...Object.keys(index.prices), ...listedModels()])]),
  'whatif.findings': defineQuery({}, fixesOfFindings),
};
