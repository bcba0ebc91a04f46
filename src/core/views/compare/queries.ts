import { z } from 'zod';
import { divergenceOf } from '../../answers/compare/divergence.ts';
import { describeSide, sideOf } from '../../answers/compare/side.ts';
import { defineQuery } from '../query.ts';

/** By default, the session's current one. */
const branch = z.string().max(200).optional();

export const compareQueries = {
  'compare.side': defineQuery({ branch }, (index, params) => describeSide(sideOf(index, params.branch))),
  'compare.parting': defineQuery(
    { branch, other: z.object({ sessionId: z.string().max(200), branch }), withText: z.boolean().default(false) },
    (index, { other, ...params }, open) =>
      divergenceOf(sideOf(index, params.branch), sideOf(open(other.sessionId), other.branch), params.withText),
  ),
};
