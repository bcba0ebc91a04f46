import { z } from 'zod';
import { STRUCK_KINDS } from '../log/events.ts';

/** What to take out of an export. See docs/reference/sharing.md. */
export const strikeOptions = z.object({
  redact: z.array(z.string()).optional(),
  redactTexts: z.array(z.object({ text: z.string().min(1), kind: z.enum(STRUCK_KINDS).default('text') })).optional(),
  redactFound: z.boolean().optional(),
  dropUnsearchable: z.boolean().optional(),
  noContent: z.boolean().optional(),
});
export type StrikeOptions = z.output<typeof strikeOptions>;
