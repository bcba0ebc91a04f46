import { z } from 'zod';
import { momentParams } from '../moment.ts';
import { defineQuery } from '../query.ts';
import { EXERCISES } from './chapters.ts';
import { type SpotId, spots } from './spots.ts';
import { judge } from './verdicts.ts';

export const bookQueries = {
  'book.spot': defineQuery(
    { spot: z.enum(Object.keys(spots) as SpotId[]) },
    (index, { spot }) => spots[spot](index) ?? null,
  ),
  'book.check': defineQuery({ exercise: z.enum(EXERCISES.map(({ id }) => id)), ...momentParams }, (index, params) =>
    judge(index, params.exercise, params.selection),
  ),
};
