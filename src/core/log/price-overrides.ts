/** Apart from `config.ts`, which the editor and the command line load at their start, where zod would slow them. */
import { z } from 'zod';

const usdPerMillion = z.number().nonnegative().optional();

/** By model id. A field that is left out keeps the price table's value. */
export const priceOverridesSchema = z.record(
  z.string(),
  z.strictObject({
    input: usdPerMillion,
    cacheRead: usdPerMillion,
    cacheWrite: usdPerMillion,
    output: usdPerMillion,
    window: z.number().int().positive().optional(),
  }),
);

export type PriceOverrides = z.infer<typeof priceOverridesSchema>;
