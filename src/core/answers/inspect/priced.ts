/** What `whatif` answers, on the command line and over MCP. */
import { UserError } from '../../log/user-error.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { fixesOf } from '../what-if/fixes.ts';
import type { Changes, Fix, WhatIfView } from '../what-if/views.ts';
import { whatIfOf } from '../what-if/what-if.ts';

export interface PricedRun extends WhatIfView {
  /** Only where no change was asked for: what each would save alone, the most first. */
  fixes?: Fix[];
}

export function priceRun(index: SessionIndex, asked: Changes): PricedRun {
  const given = Object.entries(asked).filter(([, value]) => value !== undefined && value !== false);
  const view = whatIfOf(index, Object.fromEntries(given));
  if (view.runs.actual.calls === 0)
    throw new UserError('invalid', 'There is no model call that was answered, so there is nothing to price.');
  if (given.length > 0) return view;
  return { ...view, fixes: fixesOf(index).toSorted((a, b) => (b.saving ?? 0) - (a.saving ?? 0)) };
}
