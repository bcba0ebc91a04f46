/** What a client says about a trial. It is apart from the queries, so that the actions' schemas load no tokenizer. */
import { z } from 'zod';
import { MOST_SENDS } from '../../text/trials.ts';

const MOST_CHARS = 32_000_000;
const key = z.string().max(4096);
const text = z.string().max(MOST_CHARS);

/** Changes to the recorded request, or to `json` where that is given. `off` names rows, and `texts` their fields. */
const edit = z
  .strictObject({
    json: text.optional(),
    off: z.array(key).max(100_000).default([]),
    texts: z.record(key, text).default({}),
    askForUsage: z.boolean().optional(),
  })
  .prefault({});
export type TrialEdit = z.output<typeof edit>;

export const editShape = { seq: z.int().positive(), edit };

export const orderShape = {
  ...editShape,
  model: z.string().trim().min(1).max(200).optional(),
  times: z.int().min(1).max(MOST_SENDS).default(1),
};

/** The queries that the daemon answers from the store. */
export const trialQueryParams = {
  'trials.list': z.object({ seq: z.int().positive().optional(), limit: z.int().min(1).max(1000).default(10) }),
  'trials.get': z.object({ id: key }),
};
export type TrialQueryParams<Name extends keyof typeof trialQueryParams> = z.output<(typeof trialQueryParams)[Name]>;
