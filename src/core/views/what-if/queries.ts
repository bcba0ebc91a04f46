import { z } from 'zod';
import { listedModels } from '../../accounting/prices/price-table.ts';
import { findingsOf } from '../../answers/findings/findings.ts';
import { fixesOf, fixOf } from '../../answers/what-if/fixes.ts';
import type { Fix } from '../../answers/what-if/views.ts';
import { whatIfOf } from '../../answers/what-if/what-if.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { defineQuery } from '../query.ts';

const tokens = z.int().positive().optional();

const changes = {
  model: z.string().trim().min(1).max(256).optional(),
  cache: z.enum(['best', 'none']).optional(),
  dropUnusedTools: z.boolean().optional(),
  capResults: tokens,
  compactAt: tokens,
  dropRepeats: z.boolean().optional(),
};

/** By the finding's id. */
function fixesOfFindings(index: SessionIndex): Record<string, Fix> {
  const fixes = findingsOf(index).findings.flatMap((finding) => {
    const fix = fixOf(index, finding);
    return fix ? [[finding.id, { changes: fix, saving: whatIfOf(index, fix).saving }] as const] : [];
  });
  return Object.fromEntries(fixes);
}

export const whatIfQueries = {
  'whatif.price': defineQuery(changes, whatIfOf),
  'whatif.fixes': defineQuery({}, fixesOf),
  'whatif.models': defineQuery({}, (index) => [...new Set([...Object.keys(index.prices), ...listedModels()])]),
  'whatif.findings': defineQuery({}, fixesOfFindings),
};
