import { findingsOf } from '../../answers/findings/findings.ts';
import { defineQuery } from '../query.ts';

export const findingsQueries = {
  'findings.list': defineQuery({}, findingsOf),
};
