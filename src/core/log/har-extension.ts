import { z } from 'zod';

const MAX_DURATION_MS = 365 * 24 * 3600 * 1000;

export const duration = z.number().min(0).max(MAX_DURATION_MS);

/** What our own export adds to an entry, for which HAR has no field. */
export const harExtension = z.object({
  outcome: z.enum(['complete', 'aborted', 'failed']).optional(),
  chunks: z.array(z.tuple([duration, z.int().nonnegative()])).optional(),
  purpose: z.enum(['summary', 'tool']).optional(),
  replayed: z.boolean().optional(),
});

export type HarExtension = z.infer<typeof harExtension>;
