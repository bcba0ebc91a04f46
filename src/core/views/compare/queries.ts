import { z } from 'zod';
import { divergenceOf } from '../../answers/compare/divergence.ts';
import { describeSide, orderOf, sideOf } from '../../answers/compare/side.ts';
import { defineQuery } from '../query.ts';

/** By default, the session's current one. */
const branch = z.string().max(200).optional();
const other = z.object({ sessionId: z.string().max(200), branch });

export const compareQueries = {
  'compare.side': defineQuery({ branch }, (index, params) => describeSide(sideOf(index, params.branch))),
  'compare.parting': defineQuery({ branch, other, withText: z.boolean().default(false) }, (index, params, open) =>
    divergenceOf(
      sideOf(index, params.branch),
      sideOf(open(params.other.sessionId), params.other.branch),
      params.withText,
    ),
  ),
  'compare.order': defineQuery({ branch, other }, (index, params, open) => ({
    order: orderOf(sideOf(index, params.branch), sideOf(open(params.other.sessionId), params.other.branch)),
  })),
};
